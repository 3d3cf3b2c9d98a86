"""Every route is tried as a stranger and as another listener. The list comes from the URL configuration.

The sockets are tried in `live/test_server.py`.
"""

import json
import re
from urllib.parse import urlencode, urlsplit
from uuid import UUID

import pytest
from django.apps import apps
from django.contrib.admindocs.views import extract_views_from_urlpatterns
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, resolve

from accounts.models import User
from accounts.services import issue_token
from recommender.models import Song
from recommender.services import training
from tests.app.uploading import upload
from tests.importers.exports import unzipped
from tests.outside.helpers import connect

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
BODY = {"rated_at": "2020-01-01T00:00:00Z"}  # for the one view that reads its body before its look-up
LINK = "a-link-that-nobody-was-given"
# All that a stranger gets more from than a refusal.
PUBLIC = {
    *("/", "/api/docs/", "/api/schema/", "/health/", "/manifest.webmanifest", "/service-worker.js"),
    *("/account/sign-in/", "/account/sign-out/", "/admin/login/", "/admin/logout/"),
    *("/api/v1/tokens/", "/api/v1/sign-up/", "/api/v1/password/reset/", "/1/validate-token"),
}
# A stranger gets 404 from these only because there is nothing: no such link, or the feature is off.
ABSENT = {
    *(f"/account/{page}/{LINK}/" for page in ("join", "password")),
    *("/account/forgotten/", "/api/v1/password/forgotten/", "/demo/", "/api/v1/", "/1/unknown"),
}
SECRETS = ("owner", "Pacific/Fiji", "partying", "2021-03-04", "secret-friend", "secret-account")
SECRETS += ("secret-device", "secret-mix", "secret-file", "secret@example.org")
POLICY = {"default-src 'self'", "img-src 'self' data:", "object-src 'none'", "base-uri 'none'"}
POLICY |= {"form-action 'self'", "frame-ancestors 'none'"}


def every_path(shared, personal):
    """For each route an address, and whether it names something of the owner's.

    An id is looked up by the word before it, so a route to a new kind of thing fails until there is one.
    """
    for view, route, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns):
        path = "/" + re.sub(r"\(\?P(<\w+>).*?\)", r"\1", route).replace(".*", "unknown")
        path = re.sub(r"\[/\]\*|/\?|[\^$+]", "", path)
        kinds = re.findall(r"(\w+)/<", path)
        if path.startswith("/admin/"):  # which refuses before any look-up
            path = re.sub("<.*?>", "1", path.replace("<app_label>", "accounts"))
        else:
            path = re.sub(r"(\w+)/<.*?>", lambda part: f"{part[1]}/{(shared | personal)[part[1]]}", path)
            assert resolve(path).func is view, route
        yield path, not path.startswith("/admin/") and bool(personal.keys() & kinds)


@pytest.fixture
def site(listener, subsonic):
    """An owner with something of every kind, and the addresses that might give it away."""
    owner, friend = listener("owner", time_zone="Pacific/Fiji"), listener("secret-friend")
    User.objects.filter(pk=owner.user.pk).update(email="secret@example.org")
    owner.user.tokens.update(name="secret-device")
    rating = owner.rate("A", 5, activity="partying")
    owner.listen("A", "2021-03-04T10:00:00Z")
    owner.send("context", {"activity": "partying"})
    connect(owner, "subsonic")
    owner.user.connection_set.update(username="secret-account")
    personal = {
        "user": "owner",
        "ratings": rating["id"],
        **dict.fromkeys(["listens", "history"], owner.user.listen_set.get().pk),
        "tokens": owner.user.tokens.get().pk,
        "blocks": owner.send("blocks", {"song": rating["song"]["id"]})["id"],
        "mixes": owner.send("mixes", {"name": "secret-mix"})["id"],
        "imports": upload(owner, "artist,title,rating\nB,B,4", name="secret-file")["id"],
        "friends": owner.send("friends", {"code": friend.send("friends/invitations", {})["code"]})["id"],
    }
    personal["playlist"] = UUID(int=personal["mixes"])
    song = Song.objects.get(title="A")
    shared = {"songs": song.pk, "artists": song.artist_id, "players": "subsonic"}
    shared |= dict.fromkeys(["join", "password", "confirm", "accept"], LINK)
    training.train()
    return dict(every_path(shared, personal))


def rows():
    return {
        (model.__name__, repr(row))
        for model in apps.get_models(include_auto_created=True)
        for row in model._base_manager.values_list()
    }


def replies(client, path, user=None):
    """To each method. A listener sends a cookie and a token, and signs in again if a request ends either."""
    is_json = path.startswith(("/api/", "/1/"))
    kind, body = ("json", json.dumps(BODY)) if is_json else ("x-www-form-urlencoded", urlencode(BODY))
    for method in METHODS[:2] if path.startswith("/admin/") else METHODS:
        if user and (not client.defaults or re.search("sign-out|logout|browsers|current", client.last_path)):
            user.refresh_from_db()
            client.force_login(user)
            client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(user=user, name='test')[1]}"
        client.last_path = path
        yield client.generic(method, path, body * (method != "GET"), f"application/{kind}")


def secrets_in(reply):
    if reply.request["PATH_INFO"] in ("/api/schema/", "/api/docs/"):
        return set()
    text = "".join(unzipped(reply).values()) if reply.streaming else reply.text
    # Pages offer every zone and activity to choose from; what matters there is which is chosen.
    text = re.sub(r'<option value="[^"]*">.*?<|<button id="chip[^>]*"false".*?<', "", text, flags=re.S)
    return {secret for secret in SECRETS if secret in text}


def is_sent_to_sign_in(reply):
    target = urlsplit(reply.get("Location", ""))
    return target.path in ("/account/sign-in/", "/admin/login/") and target.query.startswith("next=")


def has_strict_policy(reply):
    return set(reply.get("Content-Security-Policy", "").split("; ")) == POLICY


def test_a_stranger_reaches_only_the_public_pages(site, client):
    before, reached = rows(), set()
    for path in site:
        for reply in replies(client, path):
            refusals = (401, 403, 405, 404) if path in ABSENT else (401, 403, 405)
            if not (reply.status_code in refusals or is_sent_to_sign_in(reply)):
                reached.add(path)
            assert not secrets_in(reply), path
            assert has_strict_policy(reply), path
    assert reached == PUBLIC
    assert rows() == before


def test_another_listener_reads_and_changes_nothing_of_theirs(site, listener, client):
    before, outsider = rows(), listener("outsider").user
    for path, is_personal in site.items():
        for reply in replies(client, path, outsider):
            if path.startswith("/admin/"):
                assert is_sent_to_sign_in(reply) or path in PUBLIC, path
            else:
                assert not is_sent_to_sign_in(reply), path
                assert reply.status_code != 401, path
            assert reply.status_code in (403, 404, 405) or not is_personal, path
            assert not secrets_in(reply), path
            assert has_strict_policy(reply), path
    assert before - rows() == set()


def test_the_owner_reaches_all_that_the_others_cannot(site, client):
    """Or the two tests above would pass on addresses that lead nowhere."""
    owner, seen = User.objects.get(username="owner"), set()
    for path in (path for path in site if not path.startswith("/admin/")):
        reply = next(answers := replies(client, path, owner))
        seen |= secrets_in(reply)
        if site[path] and reply.status_code not in (200, 204):
            with transaction.atomic():
                assert {other.status_code for other in answers} - {403, 404, 405}, path
                transaction.set_rollback(True)
    assert seen == set(SECRETS)


def test_the_policy_covers_the_admin_files_and_errors(admin_client):
    for path in ("/admin/", "/admin/accounts/user/add/", "/static/icon.svg", "/nothing/"):
        assert has_strict_policy(admin_client.get(path)), path
    assert has_strict_policy(admin_client.get("/", HTTP_HOST="other.example.org"))


def test_a_listener_cannot_invite_or_promote_themselves(owner, client):
    client.force_login(owner.user)
    assert client.post("/account/invite/").status_code == 403
    owner.patch("/api/v1/me/", {"is_staff": True, "name": "admin"})
    assert User.objects.values_list("username", "is_staff").get() == ("owner", False)


def test_another_site_cannot_post_with_a_listeners_cookie(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner.user)
    assert browser.post("/context/", {"dimension": "mood", "value": "sad"}).status_code == 403
    assert (
        browser.post("/api/v1/context/", {"mood": "sad"}, content_type="application/json").status_code == 403
    )
