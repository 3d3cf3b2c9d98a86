"""Asks for the weather during a request, since a queue would have to store the place."""

from threading import BoundedSemaphore

from django.utils import timezone

from recommender.integrations import weather
from recommender.integrations.weather import Conditions, Place
from recommender.selectors.context import weather_service

from . import outside

_callers = BoundedSemaphore(4)  # a slow service must leave threads for the pages


def conditions_at(place: Place) -> Conditions | None:
    """None if the service is switched off, busy, or has failed; its row then tells of the failure."""
    if not (service := weather_service()):
        return None
    found = weather.remembered(service.address, place)

    def ask() -> None:
        nonlocal found
        found = weather.fetch(service.address, place)

    if not found and service.retry_at <= timezone.now() and _callers.acquire(blocking=False):
        try:
            outside.attempt(service, None, ask)
        finally:
            _callers.release()
    return found
