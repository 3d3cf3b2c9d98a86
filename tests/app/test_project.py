import os

import numba
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection

from musicrec import compiled, environment


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_a_real_instance_has_no_demo_button(client, db):
    assert "Try the demo" not in client.get("/").text
    assert client.post("/demo/").status_code == 404


@pytest.mark.parametrize(
    ("given", "origin"),
    [("https://Music.example.org:443/", "https://music.example.org"), ("http://nas:8000", "http://nas:8000")],
)
def test_the_public_address_is_read_as_browsers_send_it(monkeypatch, given, origin):
    monkeypatch.setenv("MUSICREC_URL", given)
    assert environment.origin("MUSICREC_URL") == origin


@pytest.mark.parametrize("given", ["music.example.org", "https://example.org/music"])
def test_an_unusable_public_address_is_refused(monkeypatch, given):
    monkeypatch.setenv("MUSICREC_URL", given)
    with pytest.raises(ImproperlyConfigured, match="MUSICREC_URL"):
        environment.origin("MUSICREC_URL")


def test_the_secret_key_is_made_once_and_kept_private(tmp_path):
    assert environment.secret_key(tmp_path) == environment.secret_key(tmp_path)
    assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0]


def test_a_short_secret_key_is_refused(monkeypatch):
    monkeypatch.setenv("MUSICREC_SECRET_KEY", "change me")
    with pytest.raises(ImproperlyConfigured, match="50 random characters"):
        environment.long_secret("MUSICREC_SECRET_KEY")


def test_a_bucket_is_read_from_its_address(monkeypatch):
    monkeypatch.setenv(
        "MUSICREC_STORAGE_URL", "https://id:a%2Fb+c@s3.example.org:9000/music/rec/?region=eu-1"
    )
    assert environment.bucket("MUSICREC_STORAGE_URL") == {
        "endpoint_url": "https://s3.example.org:9000",
        "access_key": "id",
        "secret_key": "a/b+c",
        "bucket_name": "music",
        "location": "rec",
        "region_name": "eu-1",
    }


@pytest.mark.parametrize(
    "given",
    [
        "s3://id:hush@music",
        "https://s3.example.org/hush",
        "https://id:hush@s3.example.org",
        "https://id:hush/up@s3.example.org/music",
        "https://id:hush@s3.example.org/music?regoin=eu-1",
        "https://id:hush@s3.example.org/music/../rec",
        "https://id:hush@s3 example.org/music",
    ],
)
def test_an_unusable_bucket_is_refused_without_repeating_its_secret(monkeypatch, given):
    monkeypatch.setenv("MUSICREC_STORAGE_URL", given)
    with pytest.raises(ImproperlyConfigured, match="MUSICREC_STORAGE_URL") as refusal:
        environment.bucket("MUSICREC_STORAGE_URL")
    assert "hush" not in str(refusal.value)


def test_an_upgrade_never_runs_code_that_was_compiled_before_it(tmp_path):
    assert os.environ["NUMBA_CACHE_DIR"] == numba.config.CACHE_DIR
    (called := tmp_path / "signals" / "called.py").parent.mkdir()
    called.write_text("LIMIT = 1")
    before = compiled.cache_folder(tmp_path)
    assert compiled.cache_folder(tmp_path) == before
    called.write_text("LIMIT = 2")
    assert compiled.cache_folder(tmp_path) != before


def test_the_suite_runs_in_the_runtime_that_was_asked_for(request, settings):
    wanted = {"embedded": ("sqlite", False), "production": ("postgresql", True)}
    assert (connection.vendor, bool(settings.REDIS_URL)) == wanted[request.config.option.runtime]
