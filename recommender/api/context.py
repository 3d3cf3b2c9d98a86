"""The current context, chosen and sensed."""

from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from accounts.models import validate_time_zone
from accounts.serializers import Strict
from recommender import phrases
from recommender.engine.context import SCHEMA, SENSORS
from recommender.integrations.weather import Place
from recommender.selectors.context import Source, sources, stated_context, weather_service, whole_context
from recommender.services import context

from . import requests
from .fields import Choice

CURRENT_CONTEXT = {
    "type": "object",
    "additionalProperties": {"type": "string"},
    "example": {"time": "evening"},
}


class Coordinates(Strict):
    latitude = serializers.FloatField(min_value=-90, max_value=90)
    longitude = serializers.FloatField(min_value=-180, max_value=180)


class Readings(Strict):
    noun = "reading"

    def get_fields(self) -> dict[str, Any]:
        return {
            name: serializers.FloatField(
                min_value=sensor.lowest, max_value=sensor.highest, required=False, allow_null=True
            )
            for name, sensor in SENSORS.items()
        }

    def to_internal_value(self, data: Any) -> dict[str, float]:
        return {name: value for name, value in super().to_internal_value(data).items() if value is not None}


class SensedContext(requests.Dimensions):
    readings = Readings(required=False)
    place = Coordinates(
        required=False,
        help_text="For weather, temperature, humidity and daylight. "
        "It is rounded to 0.1°, sent to the weather service, and not kept.",
    )
    time_zone = serializers.CharField(
        required=False,
        max_length=64,
        validators=[validate_time_zone],
        help_text="The zone that you are travelling in, for time, day and month. Your account's stays.",
    )
    withdraw = serializers.ListField(
        child=Choice(SCHEMA.dimensions),
        required=False,
        max_length=len(SCHEMA.dimensions),
        help_text="Dimensions whose sensor was switched off. What you chose stays.",
    )


class DimensionSource(serializers.Serializer[Any]):
    value = serializers.CharField(allow_null=True, help_text="Null if cleared, unless the clock gives one.")
    source: Any = serializers.ChoiceField([source.value for source in Source])
    lapses_at = serializers.DateTimeField(allow_null=True, help_text="Null for the clock.")


class WeatherService(serializers.Serializer[Any]):
    problem = serializers.CharField(allow_blank=True, help_text="Why its last call failed; else blank.")


class Sources(serializers.Serializer[Any]):
    title = serializers.CharField(help_text="For a list at this moment, such as “Rainy Tuesday evening”.")
    dimensions = serializers.DictField(child=DimensionSource())
    weather_service = WeatherService(allow_null=True, help_text="Null if the admin has switched it off.")


class CurrentContext(APIView):
    @extend_schema(responses={200: CURRENT_CONTEXT})
    def get(self, request: Request) -> Response:
        """What you submitted in the last two hours, and the rest from your clock."""
        return Response(whole_context(listener_of(request), timezone.now()))

    @extend_schema(request=SensedContext, responses={200: CURRENT_CONTEXT})
    def post(self, request: Request) -> Response:
        """Set dimensions, by value or by sensor. The others stay as they are; null clears one.

        A value or a clearing beats later readings until it lapses. Null together with a reading hands the
        dimension back to the sensor. If a place gives no weather, `context/sources/` says why.
        """
        given = SensedContext().run_validation(request.data)
        context.state(
            user=listener_of(request),
            chosen={name: given[name] for name in SCHEMA.dimensions if name in given},
            readings=given.get("readings"),
            place=Place(**given["place"]) if "place" in given else None,
            zone=ZoneInfo(given["time_zone"]) if "time_zone" in given else None,
            withdrawn=given.get("withdraw", ()),
        )
        return self.get(request)

    @extend_schema(responses={200: CURRENT_CONTEXT})
    def delete(self, request: Request) -> Response:
        """Clear all that you submitted."""
        context.clear(user=listener_of(request))
        return self.get(request)


class ContextSources(APIView):
    @extend_schema(responses=Sources)
    def get(self, request: Request) -> Response:
        """Where each dimension of your current context came from, and how the weather service is doing."""
        user, now = listener_of(request), timezone.now()
        title = phrases.title(whole_context(user, now), stated_context(user, now), now.astimezone(user.zone))
        found = {"title": title, "dimensions": sources(user, now), "weather_service": weather_service()}
        return Response(Sources(found).data)
