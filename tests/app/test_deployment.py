"""Settings for a public site: mail, and HTTPS through a proxy."""

import traceback

import pytest
from django.core.exceptions import ImproperlyConfigured

from musicrec import environment

SITE = "https://music.example.org"


@pytest.mark.parametrize(
    ("given", "server"),
    [
        (
            "smtp://mail.example.org",
            ("mail.example.org", 587, "", "", False, True, "musicrec@music.example.org"),
        ),
        (
            "smtps://me%40example.org:p%2Fw@mail.example.org",
            ("mail.example.org", 465, "me@example.org", "p/w", True, False, "me@example.org"),
        ),
        (
            "smtp://nas:25?tls=false&from=a+b@example.org",
            ("nas", 25, "", "", False, False, "a+b@example.org"),
        ),
    ],
)
def test_one_address_sets_mail_up(monkeypatch, given, server):
    monkeypatch.setenv("MUSICREC_MAIL_URL", given)
    assert environment.mail_server("MUSICREC_MAIL_URL", public_url=SITE) == server
    with pytest.raises(ImproperlyConfigured, match="needs MUSICREC_URL"):
        environment.mail_server("MUSICREC_MAIL_URL", public_url="")


@pytest.mark.parametrize(
    "given", ["me:hunter2@host", "smtp://me:hunter2/x@host", "smtp://me:hunter2@host?form=a@example.org"]
)
def test_an_unusable_one_is_refused_without_showing_its_password(monkeypatch, given):
    monkeypatch.setenv("MUSICREC_MAIL_URL", given)
    with pytest.raises(ImproperlyConfigured, match="MUSICREC_MAIL_URL") as refusal:
        environment.mail_server("MUSICREC_MAIL_URL", public_url=SITE)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("given", ["redis://:hunter2/x@host", "redis://:2?hunter2@host", "redis://:hunter2"])
def test_so_is_an_unusable_address_of_redis(monkeypatch, given):
    monkeypatch.setenv("REDIS_URL", given)
    with pytest.raises(ImproperlyConfigured, match="REDIS_URL") as refusal:
        environment.redis_url("REDIS_URL")
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))
