from typing import Any

from rest_framework import serializers

from accounts import services
from accounts.models import Link, validate_time_zone

DEAD_LINK = "This link has been used, has expired, or was not copied whole."


class Password(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, style={"input_type": "password"}, **options)


class DeviceName(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(max_length=100, default="API client", help_text="The app or device.")


class TimeZone(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(validators=[validate_time_zone], help_text="Such as `Europe/Paris`.", **options)


class OneTimeLink(serializers.CharField):
    """Gives the link itself, if it still works."""

    def __init__(self, *purposes: str, **options: Any) -> None:
        super().__init__(max_length=500, help_text="The whole link, or its last part.", **options)
        self.purposes = purposes

    def run_validation(self, data: Any = serializers.empty) -> Link:
        secret = super().run_validation(data).rstrip("/").rpartition("/")[2]
        if not (link := services.find_link(secret, *self.purposes)):
            raise serializers.ValidationError(DEAD_LINK)
        return link
