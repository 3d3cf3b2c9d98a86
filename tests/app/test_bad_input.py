"""Bad input gets a 4xx that names the field and what is allowed, and stores nothing."""

import pytest
from django.test import Client

from recommender.models import ContextStatement, Listen, Rating, Song
from recommender.selectors import recommendations
from tests.fixtures import song

A = song("A")


@pytest.mark.parametrize(
    ("path", "body", "field", "allowed"),
    [
        *[
            ("ratings", A | {"stars": stars}, "stars", "1 to 5")
            for stars in (0, 6, 3.5, "many", None, True, [4])
        ],
        ("ratings", A, "stars", "1 to 5"),
        ("ratings", A | {"stars": 4, "context": {"colour": "red"}}, "context.colour", "activity, mood"),
        ("ratings", A | {"stars": 4, "context": {"mood": "livid"}}, "context.mood", "happy, calm"),
        ("ratings", A | {"stars": 4, "context": "sad"}, "context", "dictionary"),
        ("ratings", A | {"stars": 4, "mood": "sad"}, "mood", "context"),
        ("ratings", {"song": 999, "stars": 4}, "song", "No song has id 999"),
        ("ratings", {"song": 10**30, "stars": 4}, "song", "whole number"),
        ("ratings", {"artist": "A", "stars": 4}, "song", "artist and its title"),
        ("ratings", {"artist": "\x00", "title": "T", "stars": 4}, "artist", "blank"),
        ("ratings", {"artist": "A", "title": "T" * 501, "stars": 4}, "title", "500"),
        ("ratings", 5, "body", "dictionary"),
        ("listens", [A, {"song": 999}], "1.song", "No song has id 999"),
        ("listens", [A, A | {"listened_at": "last week"}], "1.listened_at", "2025-12-03T19:30:00Z"),
        ("listens", A | {"listened_at": 1e300}, "listened_at", "seconds since 1970"),
        ("listens", A | {"listened_at": "0001-01-01T00:00:00+14:00"}, "listened_at", "seconds since 1970"),
        ("listens", A | {"listened_at": "2025-01-01T00:00:00+18:00"}, "listened_at", "seconds since 1970"),
        ("listens", [A, None], "1", "null"),
        ("listens", [A] * 1001, "body", "1000"),
        ("context", {"mood": "livid"}, "mood", "happy, calm"),
        ("context", {"colour": "red"}, "colour", "activity, mood"),
        ("context", {"readings": {"decibels": 3}}, "readings.decibels", "speed_mps"),
        ("context", {"readings": {"humidity_pct": 140}}, "readings.humidity_pct", "100"),
        ("context", {"readings": {"lux": "nan"}}, "readings.lux", "number"),
        ("predictions", {"songs": [A, 999]}, "songs.1", "No song has id 999"),
        ("predictions", {}, "songs", "required"),
        ("songs", {"artist": "A"}, "title", "required"),
        ("songs", {"artist": "A", "title": 1979}, "title", "in quotes"),
        ("ratings", A | {"stars": "4"}, "stars", "no quotes"),
        ("listens", [A | {"skipped": "no"}], "0.skipped", "boolean"),
        ("showings", {"songs": ["1"]}, "songs", "whole number"),
    ],
)
def test_a_bad_body_is_refused(owner, path, body, field, allowed):
    reply = owner.post(f"/api/v1/{path}/", body)
    assert reply.status_code == 400
    assert allowed in reply.json()["fields"][field]
    assert field in reply.json()["detail"]
    assert not any(model.objects.exists() for model in (Song, Rating, Listen, ContextStatement))


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("n", 0, "1 to 500"),
        ("n", 501, "1 to 500"),
        ("mode", "loud", "mix, discover, familiar"),
        ("algorithm", "magic", "context-knn, profile, top-rated, umender, iexpand"),
        ("per_artist", -1, "0 to 500"),
        ("at", "soon", "2025-12-03T19:30:00Z"),
        ("at", "2025-13-45T00:00:00Z", "2025-12-03T19:30:00Z"),
        ("activity", "flying", "relaxing, working"),
        ("colour", "red", "activity, mood"),
    ],
)
def test_a_bad_parameter_is_refused(owner, name, value, allowed):
    reply = owner.get("/api/v1/recommendations/", {name: value})
    assert reply.status_code == 400
    assert allowed in reply.json()["fields"][name]


@pytest.mark.parametrize(
    ("content", "kind", "status", "told"),
    [
        (b'{"stars": ', "application/json", 400, "line 1 column 11"),
        (b"\xff\xfe", "application/json", 400, "JSON"),
        (b"null", "application/json", 400, "body"),
        (b'{"\\ud800": 1}', "application/json", 400, "Unknown field"),
        (b"[" * 100_000, "application/json", 400, "nested"),
        (b" " * 6_000_000, "application/json", 413, "5 MB"),
        (b"stars=4", "application/x-www-form-urlencoded", 415, "application/json"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_usable_json_is_refused(owner, content, kind, status, told):
    reply = owner.post("/api/v1/ratings/", content, content_type=kind)
    assert reply.status_code == status
    assert told in reply.json()["detail"]


@pytest.mark.parametrize(
    "path", ["ratings", "nothing/", "songs/999/", f"songs/{10**30}/", f"ratings/{10**30}/"]
)
def test_an_unknown_path_is_a_404_in_the_same_shape(owner, path):
    reply = owner.get(f"/api/v1/{path}")
    assert (reply.status_code, reply.json()["code"]) == (404, "not_found")


@pytest.mark.parametrize("name", ["page", "page_size"])
@pytest.mark.parametrize("value", ["0", "many", ""])
def test_bad_paging_is_refused(owner, name, value):
    assert "from 1" in owner.get("/api/v1/mixes/", {name: value}).json()["fields"][name]


@pytest.mark.parametrize("call", ["listens/?before=", "ratings/?song=", "stats/?period="])
def test_an_empty_parameter_is_refused(owner, call):
    assert "leave it out" in owner.get(f"/api/v1/{call}").json()["detail"]


def test_every_error_has_the_one_shape(owner, monkeypatch):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner.user)
    monkeypatch.setattr(recommendations, "recommend", None)
    owner.raise_request_exception = False
    replies = {
        (400, "bad_request"): owner.get("/api/v1/me/", HTTP_HOST="other.example.org"),
        (401, "not_authenticated"): Client().get("/api/v1/me/"),
        (403, "permission_denied"): browser.delete("/api/v1/context/"),
        (404, "not_found"): owner.get("/api/v1/mixes/", {"page": 2}),
        (405, "method_not_allowed"): owner.put("/api/v1/me/"),
        (406, "not_acceptable"): owner.get("/api/v1/me/", HTTP_ACCEPT="text/csv"),
        (413, "too_large"): owner.post("/api/v1/context/", {"mood": " " * 6_000_000}),
        (415, "unsupported_media_type"): owner.post("/api/v1/context/", {}, format="multipart"),
        (500, "server_error"): owner.get("/api/v1/recommendations/"),
    }
    for expected, reply in replies.items():
        assert (reply.status_code, reply.json()["code"]) == expected
        assert list(reply.json()) == ["code", "detail", "fields"]


def test_a_page_explains_a_stale_form_and_a_fault(owner, monkeypatch):
    browser = Client(enforce_csrf_checks=True, raise_request_exception=False)
    browser.force_login(owner.user)
    assert "reload the page" in browser.post("/account/", {"time_zone": "UTC"}).text
    monkeypatch.setattr(recommendations, "recommend", None)
    assert "Something went wrong" in browser.get("/").text


def test_a_misspelt_change_to_the_account_is_refused(owner):
    assert (
        "time_zone" in owner.patch("/api/v1/me/", {"timezone": "Europe/Paris"}).json()["fields"]["timezone"]
    )


def test_a_bad_value_from_a_page_is_refused(client, owner):
    client.force_login(owner.user)
    pk = owner.send("songs", A)["id"]
    assert b"stars: " in client.post(f"/songs/{pk}/rate/", {"stars": 6}).content
    assert b"happy, calm" in client.post("/context/", {"dimension": "mood", "value": "livid"}).content
    assert client.post("/songs/999/rate/", {"stars": 3}).status_code == 404
    assert client.get("/", {"mode": "loud", "seed": "x"}).status_code == 200
    assert not Rating.objects.exists()
