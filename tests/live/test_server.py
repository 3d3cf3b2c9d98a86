"""`serve` as a process: its defaults, its sockets, and what happens beside it."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import requests
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from musicrec.urls import socket_patterns
from tests.fixtures import PASSWORD, song
from tests.live import mailbox
from tests.servers import ROOT, Instance, eventually, find

PUBLIC = "https://music.example.org"
every_socket = pytest.mark.parametrize("path", [str(route.pattern) for route in socket_patterns])


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    folder, postgres = tmp_path_factory.mktemp("site"), request.config.postgres
    with (
        mailbox.Mailbox() as mail,
        Instance(folder, postgres, MUSICREC_URL=PUBLIC, MUSICREC_MAIL_URL=mail.url) as site,
    ):
        (site.folder / "two.csv").write_text("user,artist,title,rating\nann,A,One,5\nbob,A,One,5")
        site.manage("import_data", "two.csv")
        site.serve()
        site.sql("INSERT INTO accounts_signuppolicy (is_open) VALUES (true)")
        lines = site.manage("issue_token", "ann", "bob").stdout.splitlines()
        site.tokens, site.mail = dict(line.split("\t") for line in lines), mail
        site.tokens["cy"] = sign_up(site, "cy")
        site.sql(
            "UPDATE accounts_user SET password = (SELECT password FROM accounts_user WHERE username = 'cy')",
        )
        yield site


def call(site, method, path, token=None, **body):
    headers = {"Authorization": f"Token {token}"} if token else {}
    return site.http.request(method, f"{site.url}/api/v1/{path}/", json=body, headers=headers)


def sign_up(site, name):
    return call(site, "POST", "sign-up", username=name, password=PASSWORD).json()["token"]


def cookie_of(site, name):
    """The cookies are passed by hand, since they are marked for HTTPS."""
    page = f"{site.url}/account/sign-in/"
    csrf = site.http.get(page).cookies["csrftoken"]
    form = {"csrfmiddlewaretoken": csrf, "username": name, "password": PASSWORD}
    reply = site.http.post(page, form, headers={"Cookie": f"csrftoken={csrf}"}, allow_redirects=False)
    return {"Cookie": f"musicrec={reply.cookies['musicrec']}"}


def socket_with(site, headers, origin=None, path="ws/"):
    address = f"ws://127.0.0.1:{site.port}/{path}"
    return connect(address, origin=origin, additional_headers=headers, proxy=None)


def socket_of(site, name, origin, path="ws/"):
    return socket_with(site, cookie_of(site, name) if name else {}, origin, path)


def app_socket(site, token):
    return socket_with(site, {"Authorization": f"Token {token}"})


def news(socket):
    """The next message, apart from the training that may end at any time."""
    while (message := json.loads(socket.recv(30))) == {"changed": "training"}:
        pass
    return message


def test_it_is_healthy_and_answers_only_to_its_own_names(site):
    eventually(lambda: site.http.get(f"{site.url}/health/").json()["status"] == "ok")
    assert site.http.get(site.url, headers={"Host": "music.example.org"}).status_code == 200
    refused = site.http.get(site.url, headers={"Host": "other.example.org"})
    assert (refused.status_code, "MUSICREC_URL" in refused.text) == (400, True)
    assert "URLconf" not in site.http.get(f"{site.url}/nothing/").text
    assert site.admin_link().startswith(f"{PUBLIC}/account/join/")
    assert site.folder.joinpath("data").stat().st_mode & 0o077 == 0


@every_socket
@pytest.mark.parametrize(
    ("name", "origin"),
    [(None, PUBLIC), ("ann", None), ("ann", "http://other.example.org"), ("ann", "http://127.0.0.1:1")],
)
def test_a_socket_refuses_strangers_and_other_sites(site, path, name, origin):
    with pytest.raises(InvalidStatus, match="403"), socket_of(site, name, origin, path):
        pass


def test_a_socket_at_an_unknown_address_is_refused(site):
    with pytest.raises(InvalidStatus, match="403"), socket_of(site, "ann", PUBLIC, "nothing/"):
        pass


@every_socket
def test_a_socket_hears_only_of_its_own_listener(site, path):
    with socket_of(site, "ann", PUBLIC, path) as ann, socket_of(site, "bob", site.url, path) as bob:
        site.api(site.tokens["ann"], "context", {"mood": "sad"})
        assert news(ann) == {"changed": "context"}
        site.api(site.tokens["bob"], "ratings", song("B") | {"stars": 4})
        assert news(bob) == {"changed": "history"}
        assert json.loads(ann.recv(60)) == {"changed": "training"}


@every_socket
def test_an_app_opens_a_socket_with_its_token_in_a_header_only(site, path):
    token = site.tokens["cy"]
    for headers, query in [({"Authorization": "Token wrong"}, ""), ({}, f"?token={token}")]:
        with pytest.raises(InvalidStatus, match="403"), socket_with(site, headers, path=path + query):
            pass
    with app_socket(site, token) as phone:
        site.api(site.tokens["bob"], "context", {"mood": "sad"})
        site.api(token, "ratings", song("B") | {"stars": 4})
        assert news(phone) == {"changed": "history"}
    eventually(lambda: site.api(token, "tokens")["results"][0]["last_used_at"])


def test_a_socket_closes_when_its_sign_in_ends(site):
    tokens = {name: sign_up(site, name) for name in ("revoked", "deactivated", "deleted", "changed")}
    with ExitStack() as opened:
        staying = opened.enter_context(app_socket(site, tokens["changed"]))
        ending = [
            *(opened.enter_context(app_socket(site, tokens[name])) for name in list(tokens)[:3]),
            opened.enter_context(socket_of(site, "changed", PUBLIC)),
        ]
        call(site, "DELETE", "tokens/current", tokens["revoked"])
        site.sql("UPDATE accounts_user SET is_active = false WHERE username = 'deactivated'")
        call(site, "POST", "me/delete", tokens["deleted"], confirm=PASSWORD)
        call(site, "POST", "me/password", tokens["changed"], password=PASSWORD, new_password=PASSWORD[::-1])
        for socket in ending:
            with pytest.raises(ConnectionClosed, match="4401"):
                news(socket)
        site.api(tokens["changed"], "context", {"mood": "sad"})
        assert news(staying) == {"changed": "context"}


def test_the_commands_of_the_guide_for_clients_print_what_it_says(site):
    if not (find("curl") and find("jq")):
        pytest.skip("needs curl and jq")
    blocks = re.findall(r"```(sh|json)\n(.*?)```", (ROOT / "docs" / "mobile.md").read_text(), re.S)
    placeholders, *commands = (text for kind, text in blocks if kind == "sh")
    own = {"SITE": site.url, "NAME": "reader", "PASSWORD": PASSWORD}
    assert re.findall(r"(\w+)=", placeholders) == list(own)
    sign_up(site, "reader")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = ["bash", "-euo", "pipefail", "-c", "".join(commands)]
    done = subprocess.run(script, env=own | {"PATH": path}, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    printed = [line for line in done.stdout.splitlines() if line.startswith("{")]
    assert printed == "".join(text for kind, text in blocks if kind == "json").splitlines()
    assert "Blur – Song 2: " in done.stdout


def test_behind_a_proxy_it_keeps_to_https_and_passes_the_deployment_checks(site):
    def get(path, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["Authorization"] = f"Token {site.tokens['ann']}"
        return site.http.get(site.url + path, headers=headers, allow_redirects=False)

    host, songs = "music.example.org", "/api/v1/songs/?page_size=1"
    site.api(site.tokens["ann"], "songs", song("Second"))
    assert (
        get("/search/?q=a", Host=host, X_Forwarded_Proto="http").headers["Location"]
        == f"{PUBLIC}/search/?q=a"
    )
    for proxied in (get(songs, Host=host, X_Forwarded_Proto="https"), get(songs, Host=host)):
        assert proxied.headers["Strict-Transport-Security"] == "max-age=31536000"
        assert proxied.json()["next"].startswith(PUBLIC)
    assert get(songs).json()["next"].startswith(site.url)
    checked = site.manage("check", "--deploy", "--fail-level=WARNING")
    assert checked.returncode == 0, checked.stderr


def test_a_password_is_reset_by_mail_and_no_secret_reaches_the_log(site):
    def mailed_link():
        message = site.mail.received.get(timeout=30)
        assert (message["From"], message["To"]) == ("musicrec@music.example.org", "dee@example.org")
        return re.search(rf"{PUBLIC}(\S+)", message.get_content())[1]

    token = sign_up(site, "dee")
    for email in ("refused@example.org", "dee@example.org"):
        call(site, "PUT", "me/email", token, email=email, password=PASSWORD)
    confirmation = mailed_link()
    site.api(token, "me/email/confirm", {"link": confirmation})
    call(site, "POST", "password/forgotten", name="dee")
    reset, friend = mailed_link(), site.api(token, "friends/invitations", {})["code"]
    cookie = cookie_of(site, "dee")

    def try_each_secret():
        pages = [reset, confirmation, f"/friends/accept/{friend}/", f"/1/validate-token?token={token}"]
        replies = [
            site.http.get(site.url + page, headers=cookie | host)
            for page in pages
            for host in ({}, {"Host": "other.example.org"})
        ]
        replies.append(call(site, "POST", "tokens", token, username="dee", password=PASSWORD))
        with (
            suppress(InvalidStatus),
            socket_with(site, {"Authorization": f"Token {token}"}, None, f"ws/?t={token}"),
        ):
            pass
        return {reply.status_code for reply in replies}

    assert max(try_each_secret()) < 500
    site.sql("ALTER TABLE accounts_user RENAME TO mislaid")
    try:
        assert try_each_secret() & {500, 503}
    finally:
        site.sql("ALTER TABLE mislaid RENAME TO accounts_user")
    new = call(site, "POST", "password/reset", link=reset, password=PASSWORD[::-1]).json()["token"]
    assert [call(site, "GET", "me", one).status_code for one in (token, new)] == [401, 200]

    log = site.log.read_text()
    assert ": /account/password/[secret]/" in log
    assert "Could not send mail" in log
    links = [link.split("/")[-2] for link in (reset, confirmation)]
    secrets = [*links, friend, token, new, cookie["Cookie"][-32:], PASSWORD, PASSWORD[::-1], mailbox.PASSWORD]
    assert [secret for secret in secrets if secret in log] == []


def test_a_chunked_body_arrives_whole(site):
    headers = {"Authorization": f"Token {site.tokens['ann']}", "Content-Type": "application/json"}
    reply = site.http.post(f"{site.url}/api/v1/context/", iter([b'{"weather":', b'"snow"}']), headers=headers)
    assert reply.json()["weather"] == "snow"


def test_clients_that_send_the_same_plays_at_once_store_each_once(site):
    batch = [song(f"Race {n}") | {"listened_at": 1_700_000_000 + 200 * n} for n in range(50)]

    def send(name):
        headers = {"Authorization": f"Token {site.tokens[name]}"}
        with requests.Session() as http:
            http.trust_env = False
            return http.post(f"{site.url}/api/v1/listens/", json=batch, headers=headers).json()["stored"]

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(send, ["ann", "bob"] * 4)) == 100
    assert site.api(site.tokens["ann"], "songs", q="race")["count"] == 50


def test_the_schedule_trains_on_what_another_process_changed(site):
    (site.folder / "more.csv").write_text("user,artist,title,rating\ncat,A,One,5\ncat,C,Imported,5")
    site.manage("import_data", "more.csv")

    def stage():
        entries = site.api(site.tokens["ann"], "recommendations", n=200, algorithm="context-knn")["results"]
        return {entry["song"]["title"]: entry["stage"] for entry in entries}.get("Imported")

    eventually(lambda: stage() == "neighbours")


def test_a_taken_port_is_an_error(site):
    done = site.manage("serve", "--port", site.port)
    assert (done.returncode, "Try another --port" in done.stderr) == (1, True)


def test_a_write_survives_a_dead_broker_and_a_restart(instance):
    """In the embedded runtime, the broker dies with the server."""
    (instance.folder / "two.csv").write_text("user,artist,title,rating\nann,A,One,5\nbob,A,One,5")
    instance.manage("import_data", "two.csv")
    ann, bob = instance.token("ann"), instance.token("bob")
    instance.serve()
    if instance.redis:
        instance.redis.stop()
    instance.api(bob, "ratings", song("Two") | {"stars": 5})
    assert instance.api(bob, "recommendations", mode="familiar")["results"][1]["song"]["title"] == "Two"
    if instance.redis:
        assert instance.http.get(f"{instance.url}/health/").json()["broker"] == "down"
        instance.redis.start()
    else:
        instance.server.send_signal(signal.SIGINT)
        assert instance.server.wait(10) == 0
        instance.serve()
    eventually(
        lambda: instance.api(ann, "recommendations", mode="discover", algorithm="context-knn")["results"]
    )
