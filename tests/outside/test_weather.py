import logging
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.core import serializers

from recommender.integrations import weather
from recommender.models import ContextStatement, OutsideService
from recommender.services import weather as service
from tests.outside.helpers import later
from tests.servers import eventually

BERLIN = {"place": {"latitude": 52.516274, "longitude": 13.377704}}
WET = {"weather": "rain", "temperature": "low", "humidity": "high", "light": "moderate"}


def sensed(api, body=BERLIN):
    return {name: value for name, value in api.send("context", body).items() if name in WET}


def problem(api):
    return api.read("context/sources")["weather_service"]["problem"]


def test_a_place_is_rounded_sent_once_and_not_kept(open_meteo, owner, outsider, caplog):
    caplog.set_level(logging.DEBUG)
    later(hours=1)
    assert sensed(owner, {"mood": "sad"}) == {}
    assert open_meteo.requests == []

    assert sensed(owner) == WET
    assert "weather" not in outsider.read("context")
    assert sensed(outsider, {"place": {"latitude": 52.49, "longitude": 13.42}}) == WET
    assert open_meteo.places() == [("52.5", "13.4")]
    rows = [*ContextStatement.objects.all(), *OutsideService.objects.all()]
    kept = serializers.serialize("json", rows, fields=["dimension", "value", "problem", "secret"])
    assert not [trace for trace in ("52.5", "13.4", "4.2") if trace in kept + caplog.text]


@pytest.mark.parametrize(
    ("current", "expected"),
    [
        ({"weather_code": 1, "cloud_cover": 20}, {"weather": "clear", "light": "bright"}),
        ({"weather_code": 45, "is_day": 0}, {"weather": "cloudy", "light": "dark"}),
        ({"weather_code": 86, "temperature_2m": 0}, {"weather": "snow", "temperature": "low"}),
        ({"weather_code": 4, "temperature_2m": None}, {"weather": None, "temperature": None}),
        ({"is_day": [], "relative_humidity_2m": "NaN"}, {"light": None, "humidity": None, "weather": "rain"}),
    ],
)
def test_what_an_answer_means(open_meteo, owner, current, expected):
    open_meteo.current |= current
    found = sensed(owner)
    assert {name: found.get(name) for name in expected} == expected


def test_daylight_stays_outdoors_and_own_sensors_come_first(open_meteo, owner):
    sensed(owner)
    assert "light" not in sensed(owner, BERLIN | {"location": "indoor"})
    assert "light" not in sensed(owner)
    own = sensed(owner, BERLIN | {"readings": {"lux": 50, "temperature_c": 21}})
    assert own == WET | {"light": "dim", "temperature": "moderate"}


def test_a_temperature_at_a_threshold_does_not_flap(open_meteo, owner):
    seen = []
    for degrees in (9.8, 10.3, 11.2, 9.6, 8.7):
        weather._answers().clear()
        open_meteo.current["temperature_2m"] = degrees
        seen.append(sensed(owner)["temperature"])
    assert seen == ["low", "low", "moderate", "moderate", "low"]


def test_a_failing_service_is_explained_and_left_alone(open_meteo, owner, fault, admin_client):
    told = fault(open_meteo)
    assert sensed(owner, BERLIN | {"mood": "sad"}) == sensed(owner) == {}
    assert (owner.read("context")["mood"], len(open_meteo.requests)) == ("sad", 1)
    assert told in problem(owner)
    assert told in admin_client.get("/admin/recommender/outsideservice/").text

    fault.repair(open_meteo)
    later(seconds=15)
    assert (sensed(owner), problem(owner)) == (WET, "")


def test_its_limit_is_respected(open_meteo, owner):
    open_meteo.fault = lambda request: (429, {"error": True, "reason": "Minutely limit exceeded"}, {})
    sensed(owner)
    later(minutes=4)
    sensed(owner)
    assert ("limit" in problem(owner), len(open_meteo.requests)) == (True, 1)


def test_a_slow_service_holds_only_a_few_threads(open_meteo, owner, monkeypatch):
    row, answer = OutsideService.objects.get(), Event()
    monkeypatch.setattr(service, "weather_service", lambda: row)  # other threads cannot see this database
    monkeypatch.setattr(service.outside, "_record", lambda called, **outcome: None)
    monkeypatch.setattr(weather, "TIMEOUT", 60)
    open_meteo.fault = lambda request: answer.wait() and open_meteo.answer(request)
    with ThreadPoolExecutor(6) as threads:
        calls = [threads.submit(service.conditions_at, weather.Place(n, n)) for n in range(6)]
        try:
            eventually(lambda: sum(call.done() for call in calls) == 2)
        finally:
            answer.set()
    assert sum(call.result() is not None for call in calls) == 4


def test_an_admin_switches_it_off(open_meteo, owner, pages, admin_client):
    delete = f"/admin/recommender/outsideservice/{OutsideService.objects.get().pk}/delete/"
    pages.post(delete, {"post": "yes"})
    assert sensed(owner) == WET
    admin_client.post(delete, {"post": "yes"})
    owner.send("context", {"withdraw": list(WET)})
    assert sensed(owner) == {}
    assert owner.read("context/sources")["weather_service"] is None


@pytest.mark.parametrize("latitude", [90.1, "nan", "inf", "north", None, [1]])
def test_a_place_off_the_earth_is_refused(open_meteo, owner, latitude):
    reply = owner.post("/api/v1/context/", {"mood": "sad", "place": {"latitude": latitude, "longitude": 0}})
    assert (reply.status_code, list(reply.json()["fields"])) == (400, ["place.latitude"])
    assert (open_meteo.requests, ContextStatement.objects.count()) == ([], 0)
