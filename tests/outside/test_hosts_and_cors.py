"""Clients that call the ListenBrainz protocol from another origin or under another host name."""

import os
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

from musicrec import environment
from recommender.services import listens
from tests.live.compose import SERVICES
from tests.outside.helpers import listen, scrobble
from tests.servers import ROOT

PREFLIGHT_HEADERS = {
    "Origin": "chrome-extension://abcdefghijklmnop",
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization,content-type",
}


@pytest.mark.parametrize("path", ["/1/submit-listens", "//1/validate-token", "/1/unknown"])
def test_preflight_succeeds_without_a_token(client, path):
    response = client.options("/", headers=PREFLIGHT_HEADERS, PATH_INFO=path)
    assert (response.status_code, response["Access-Control-Allow-Origin"]) == (204, "*")
    assert response["Access-Control-Allow-Headers"] == "Authorization, Content-Type"
    assert "Access-Control-Allow-Credentials" not in response


def test_error_responses_allow_any_origin(owner, client, monkeypatch):
    def raise_outage(*args, **kwargs):
        raise OperationalError

    monkeypatch.setattr(listens, "submit", raise_outage)
    owner.raise_request_exception = False
    responses = [client.post("/1/submit-listens"), client.get("/1/unknown"), scrobble(owner, listen("A"))]
    actual = [(response.status_code, response["Access-Control-Allow-Origin"]) for response in responses]
    assert actual == [(401, "*"), (404, "*"), (503, "*")]


@pytest.mark.parametrize("path", ["/", "/api/v1/me/", "/account/sign-in/"])
def test_paths_that_accept_cookies_allow_no_other_origin(db, client, path):
    assert "Access-Control-Allow-Origin" not in client.options(path, headers=PREFLIGHT_HEADERS)


def test_unknown_host_gets_a_protocol_error_that_names_the_setting(client):
    response = client.post("/1/submit-listens", headers={"Host": "nas:8000"})
    assert (response.status_code, response["Content-Type"]) == (400, "application/json")
    assert response.json()["code"] == 400
    assert "'nas:8000'" in response.json()["error"]
    assert "MUSICREC_EXTRA_HOSTS" in response.json()["error"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("", []),
        ("web,", ["web"]),
        ("Web:8000, 192.168.1.5 [fd00::1]:80", ["web", "192.168.1.5", "[fd00::1]"]),
    ],
)
def test_extra_hosts_are_parsed_without_ports(monkeypatch, value, expected):
    monkeypatch.setenv("MUSICREC_EXTRA_HOSTS", value)
    assert environment.read_host_names("MUSICREC_EXTRA_HOSTS") == expected


@pytest.mark.parametrize("value", ["http://web", "*", "web,my_host", "web/1/"])
def test_invalid_extra_host_is_rejected(monkeypatch, value):
    monkeypatch.setenv("MUSICREC_EXTRA_HOSTS", value)
    with pytest.raises(ImproperlyConfigured, match="MUSICREC_EXTRA_HOSTS"):
        environment.read_host_names("MUSICREC_EXTRA_HOSTS")


def test_compose_allows_its_service_name_beside_the_configured_hosts(tmp_path):
    template = SERVICES["web"]["environment"]["MUSICREC_EXTRA_HOSTS"]
    env = os.environ | {
        "MUSICREC_DATA_DIR": str(tmp_path),
        "MUSICREC_URL": "https://music.example.org",
        "MUSICREC_EXTRA_HOSTS": template.replace("${MUSICREC_EXTRA_HOSTS:-}", "nas"),
    }
    script = "from musicrec import settings; print(*settings.ALLOWED_HOSTS)"
    output = subprocess.check_output([sys.executable, "-c", script], env=env, cwd=ROOT, text=True)
    assert {"web", "nas", "music.example.org"} <= set(output.split())
