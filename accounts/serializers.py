"""What the API's serializers share."""

from collections.abc import Mapping
from typing import Any

from django.forms import BaseForm
from django.http import QueryDict
from rest_framework import exceptions, serializers

from .throttling import TooManyAttemptsError

_JSON_TYPES: dict[Any, tuple[type, ...]] = {
    serializers.CharField: (str,),
    serializers.IntegerField: (int, float),  # 4.0 is whole, and the field refuses 4.5
    serializers.FloatField: (int, float),
    serializers.BooleanField: (bool,),
}


class JSONObject(dict[str, Any]):
    """Parsed from a request's body. Unlike in a query string, its values have types."""


def _fault(field: Any, value: Any) -> str:
    """What DRF would let pass, though the schema does not."""
    if isinstance(field, serializers.ListField) and isinstance(value, list):
        return next(filter(None, (_fault(field.child, item) for item in value)), "")
    allowed = next((_JSON_TYPES[kind] for kind in type(field).__mro__ if kind in _JSON_TYPES), None)
    if allowed is None or value is None:
        return ""
    if type(value) not in allowed:
        advice = " Put it in quotes." if str in allowed else " Use no quotes." * isinstance(value, str)
        return f"{field.error_messages['invalid']}{advice}"
    if isinstance(value, str) and field.max_length and len(value) > field.max_length:  # before trimming
        return f"Use at most {field.max_length} characters."
    return ""


class Exact(serializers.Serializer[Any]):
    """Refuses a JSON value of another type, and an empty parameter, which DRF would take for none."""

    def to_internal_value(self, data: Any) -> Any:
        fields, faults = self.fields.fields, {}
        if isinstance(data, JSONObject):
            faults = {name: _fault(fields.get(name), value) for name, value in data.items()}
        elif isinstance(data, QueryDict):
            needed = (name for name, field in fields.items() if not getattr(field, "allow_blank", False))
            faults = {name: "Give it a value, or leave it out." for name in needed if data.get(name) == ""}
        if any(faults.values()):
            raise serializers.ValidationError({name: [fault] for name, fault in faults.items() if fault})
        return super().to_internal_value(data)


class Strict(Exact):
    """Also refuses unknown fields: a misspelt one must not be dropped in silence."""

    noun = "field"

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            message = f"Unknown {self.noun}. Use one of: {', '.join(self.fields)}."
            raise serializers.ValidationError({name: [message] for name in unknown})
        return super().to_internal_value(data)


def check(form: BaseForm, **names: str) -> None:
    """Holds a call to the rules of a page's form. `names` gives the API's name for a field of the form."""
    errors = form.errors.as_data()
    for error in (error for found in errors.values() for error in found):
        if isinstance(error, TooManyAttemptsError):
            raise error
    if errors:
        raise exceptions.ValidationError(
            {names.get(field, field): list(map(str, form.errors[field])) for field in errors}
        )
