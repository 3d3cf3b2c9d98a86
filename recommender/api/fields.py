"""Single values that clients send. Every message names what is allowed."""

from collections.abc import Iterable
from datetime import MAXYEAR, MINYEAR, UTC, datetime, timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from accounts.models import User
from recommender.engine.context import SCHEMA, ContextError
from recommender.engine.networks.options import Learner
from recommender.importers.records import MAX_NAME_LENGTH
from recommender.importers.table.cells import clean

WIDEST_OFFSET = timedelta(hours=15)  # no zone has more, and PostgreSQL refuses 16


class Whole(serializers.IntegerField):
    def __init__(self, lowest: int, highest: int, **options: Any) -> None:
        messages = dict.fromkeys(
            ("invalid", "min_value", "max_value", "null", "required"),
            f"Use a whole number from {lowest} to {highest}.",
        )
        super().__init__(min_value=lowest, max_value=highest, error_messages=messages, **options)


class Choice(serializers.ChoiceField):
    def __init__(self, choices: Iterable[str], **options: Any) -> None:
        values = [str(choice) for choice in choices]
        super().__init__(
            values, error_messages={"invalid_choice": f"Use one of: {', '.join(values)}."}, **options
        )


class Dimension(Choice):
    def __init__(self, dimension: str) -> None:
        super().__init__(SCHEMA.values(dimension), required=False, allow_null=True, allow_blank=True)
        self.dimension = dimension

    def to_internal_value(self, data: Any) -> Any:
        try:
            return None if data == "" else SCHEMA.clean(self.dimension, str(data))
        except ContextError as error:
            raise serializers.ValidationError(str(error)) from None


class LearnerChoice(Choice):
    def __init__(self) -> None:
        super().__init__(Learner, required=False, help_text="Learn the taste profile in another way.")

    def to_internal_value(self, data: Any) -> Learner:
        return Learner(super().to_internal_value(data))


class Name(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_NAME_LENGTH, **options)

    def to_internal_value(self, data: Any) -> str:
        name = clean(super().to_internal_value(data))
        if not (name or self.allow_blank):
            self.fail("blank")
        return name


@extend_schema_field(
    {
        "anyOf": [
            {"type": "string", "format": "date-time"},
            {"type": "string", "pattern": r"^\d", "description": "ISO 8601 in your own zone, or seconds."},
            {"type": "number", "description": "Seconds since 1970."},
        ]
    }
)
class Time(serializers.DateTimeField):
    """Keeps the offset that was given, and leaves a time without one for the listener's zone."""

    default_error_messages = {"invalid": "Use a time such as 2025-12-03T19:30:00Z, or seconds since 1970."}

    def to_internal_value(self, value: Any) -> datetime:
        try:
            is_number = type(value) in (int, float) or (isinstance(value, str) and value.isdecimal())
            time = (
                datetime.fromtimestamp(float(value), UTC) if is_number else super().to_internal_value(value)
            )
        except OverflowError, OSError, ValueError:
            self.fail("invalid")
        if not MINYEAR < time.year < MAXYEAR:  # no room to change zone
            self.fail("invalid")
        if abs(time.utcoffset() or timedelta()) > WIDEST_OFFSET:
            self.fail("invalid")
        return time

    def enforce_timezone(self, value: datetime) -> datetime:
        return value


def aware(time: datetime | None, user: User) -> datetime:
    if time is None:
        return timezone.now()
    return time if time.tzinfo else time.replace(tzinfo=user.zone)
