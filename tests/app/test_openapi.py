"""schemathesis tries every operation, with valid and invalid input, and holds each answer to the schema.

Each call is rolled back, so all of them meet the same rows.
"""

import io
import os
import re
import zlib
from datetime import timedelta

import hypothesis
import pytest
import schemathesis
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, connection, transaction
from django.utils import timezone
from hypothesis import strategies as st
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from accounts import services as accounts
from accounts.models import Link, SignUpPolicy
from recommender.models import OutsideService, Song
from recommender.services import friends, training, uploads
from tests.fixtures import PASSWORD, import_table
from tests.outside.helpers import connect

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "0"))  # for a longer run, with a new seed
MOST_BOUNDARIES = 40  # for each operation; a longer run tries them all
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
    checks.negative_data_rejection,
    checks.unsupported_method,
]
EVENING = "2025-12-02T19:00:00Z"


class World:
    """A listener with one of everything, who puts real values in the place of made-up ones."""

    def __init__(self, listener, subsonic):
        rows = [
            f"fan {fan},Artist of {title},{title},{1 + (fan + 2 * place) % 5},tag {place % 2}"
            for fan in range(4)
            for place, title in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
        ]
        import_table("\n".join(["user,artist,title,rating,tags", *rows]))
        SignUpPolicy.objects.create(is_open=True)
        owner = listener("fan 0")
        user = owner.user
        user.is_superuser = True
        user.set_password(PASSWORD)
        user.save()
        self.headers = {"Authorization": owner._credentials["HTTP_AUTHORIZATION"]}
        subsonic.add("A", "B")
        for kind in ("subsonic", "listenbrainz"):
            connect(owner, kind)
        for days in (1, 2, 400):
            owner.listen("A", (timezone.now() - timedelta(days)).isoformat(), context={"mood": "calm"})
        owner.send("friends/invitations", {})
        upload = uploads.submit(
            [SimpleUploadedFile("a.csv", b"artist,title,rating\nA,B,4\nA,C,9")], user=user
        )
        uploads.run_waiting()
        training.train()
        song, other = Song.objects.get(title="A"), Song.objects.get(title="Z")
        self.ids = {
            "artists": song.artist_id,
            "blocks": owner.send("blocks", {"song": other.pk})["id"],
            "friends": friends.accept(friends.invite(user=listener("fan 1").user), user=user).pk,
            "imports": upload.pk,
            "listens": owner.read("listens")["results"][0]["id"],
            "mixes": owner.send("mixes", {"name": "Calm", "context": {"mood": "calm"}})["id"],
            "ratings": owner.rate("A", 5, mood="calm")["id"],
            "songs": song.pk,
            "tokens": accounts.issue_token(user=user, name="Tablet")[0].pk,
        }
        self.numbers = dict.fromkeys(("song", "songs", "like", "passed"), song.pk)
        self.numbers |= {"artist": song.artist_id, "mix": self.ids["mixes"], "page": 1}
        self.words = dict.fromkeys(("password", "confirm"), PASSWORD) | {
            "new_password": PASSWORD[::-1],
            "time_zone": "Asia/Tokyo",
            "listened_at": EVENING,
            "shown_at": EVENING,
            "invitation": accounts.issue_link(Link.Purpose.INVITATION),
            "code": friends.invite(user=listener("fan 2").user),
        }
        email = {"user": user, "email": "fan@example.org"}
        self.words_by_path = {
            "tokens/": {"username": user.username},
            "password/reset/": {"link": accounts.issue_link(Link.Purpose.SET_PASSWORD, user=user)},
            "me/email/confirm/": {"link": accounts.issue_link(Link.Purpose.CONFIRM_EMAIL, **email)},
        }

    def make_real(self, case):
        """Only where the made-up value was of the right kind."""
        path = case.path.removeprefix("/api/v1/")
        words = self.words | self.words_by_path.get(path, {})

        def real(value, name):
            if isinstance(value, dict):
                return {key: real(inner, key) for key, inner in value.items()}
            if isinstance(value, list):
                return [real(item, name) for item in value]
            if name in self.numbers and type(value) is int and 0 < value < 10**9:
                return self.numbers[name]
            if name in self.numbers and isinstance(value, str) and re.fullmatch(r"[\d,]+", value):
                return re.sub(r"\b[1-9]\d{0,8}\b", str(self.numbers[name]), value)
            return words[name] if name in words and isinstance(value, str) and value else value

        if re.fullmatch(r"\d+", str(case.path_parameters.get("id"))):
            case.path_parameters["id"] = self.ids[path.partition("/")[0]]
        for part in ("query", "body") if case.media_type == "application/json" else ("query",):
            if (value := real(getattr(case, part), "")) != getattr(case, part):
                setattr(case, part, value)


@pytest.fixture
def world(listener, subsonic, listenbrainz, open_meteo, settings):
    settings.SENDS_MAIL = True  # to pytest-django's outbox, were anything committed
    stand_ins = {server.address for server in (subsonic, listenbrainz, open_meteo)}
    assert set(OutsideService.objects.values_list("address", flat=True)) == stand_ins
    world = World(listener, subsonic)
    for signal in (request_started, request_finished):  # as Django's own test client does
        signal.disconnect(close_old_connections)
    yield world
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def cases_of(schema, operation):
    """Boundaries and kinds of mistake, and then random input."""
    modes, generation = list(schemathesis.GenerationMode), schema.config.generation
    cases = list(schema.iter_coverage_cases(operation, generation_modes=modes, generation_config=generation))
    if not EXAMPLES:
        cases = cases[:: 1 + len(cases) // MOST_BOUNDARIES]

    @hypothesis.given(st.one_of(operation.as_strategy(mode) for mode in modes))
    @hypothesis.settings(
        max_examples=EXAMPLES or 4,
        derandomize=not EXAMPLES,
        phases=["generate"],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    def collect(case):
        cases.append(case)

    collect()
    return cases


def test_every_answer_is_as_the_schema_says(world):
    schema = schemathesis.openapi.from_wsgi("/api/schema/?format=json", get_wsgi_application())
    schema.config.generation.update(with_security_parameters=False)
    problems = {}
    for operation in (found.ok() for found in schema.get_all_operations()):
        has_worked = False
        for case in cases_of(schema, operation):
            if not has_worked or zlib.crc32(ascii([case.query, case.body]).encode()) % 5:  # four in five
                world.make_real(case)
            with transaction.atomic():
                response = case.call(headers=world.headers)
                if case.method != "GET" and response.status_code < 300:
                    connection.check_constraints()  # those that only a commit would check
                transaction.set_rollback(True)
            has_worked |= response.status_code < 300
            try:
                case.validate_response(response, checks=CHECKS)
            except FailureGroup as failures:
                problems.setdefault((operation.label, failures.exceptions[0].title), failures.message)
        if not has_worked:
            problems[operation.label, "No call worked"] = "Give the World what it needs."
    assert not problems, "\n\n".join(f"{title}\n{text}" for title, text in problems.items())


def test_the_schema_is_valid_and_is_made_without_a_warning():
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())


def test_every_list_is_a_page(client):
    schema = client.get("/api/schema/", HTTP_ACCEPT="application/json").json()
    for path, operations in schema["paths"].items():
        for media in (
            operations.get("get", {}).get("responses", {}).get("200", {}).get("content", {}).values()
        ):
            name = media["schema"].get("$ref", "").rpartition("/")[2]
            shape = schema["components"]["schemas"].get(name, media["schema"])
            assert shape.get("type") != "array", path
            if "next" in shape.get("properties", {}):
                assert shape["required"] == ["count", "next", "previous", "results"], path


def test_the_reference_shows_every_call_and_its_links_lead_somewhere(client, db):
    paths = client.get("/api/schema/", {"format": "json"}).json()["paths"]
    page = client.get("/api/docs/").text
    shown = re.findall(r'class="method (\w+)">\w+</b> <code>(.*?)</code>', page)
    assert {(method, f"/api/v1/{path}") for method, path in shown} == {
        (method, path) for path in paths for method in paths[path]
    }
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(re.findall(r'id="(.*?)"', page))
