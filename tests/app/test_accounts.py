"""Getting in: links, sign-up, sign-in and tokens."""

import io
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from accounts import services, throttling
from accounts.models import Link, SignInAttempt, SignUpPolicy, Token, User
from tests.fixtures import PASSWORD

pytestmark = pytest.mark.django_db


def sign_up(path, name, zone="Asia/Calcutta"):
    return Client().post(
        path, {"username": name, "password1": PASSWORD, "password2": PASSWORD, "time_zone": zone}
    )


def link_in(response):
    return re.search(r"/account/(?:join|password)/[\w-]+/", response.content.decode())[0]


def me(secret):
    return APIClient().get("/api/v1/me/", HTTP_AUTHORIZATION=f"Token {secret}")


def test_sign_up_is_closed_until_the_admin_opens_it():
    assert sign_up("/account/sign-up/", "ann").status_code == 403
    SignUpPolicy.objects.create(is_open=True)
    assert sign_up("/account/sign-up/", "ann").status_code == 302
    ann = User.objects.get()
    assert (ann.time_zone, ann.is_staff) == ("Asia/Calcutta", False)


def test_the_first_admin_link_works_once_and_only_the_latest():
    earlier, link = (services.issue_link(Link.Purpose.FIRST_ADMIN) for _ in range(2))
    assert sign_up(earlier, "mallory").status_code == 404
    assert sign_up(link, "ann").status_code == 302
    assert sign_up(link, "bob").status_code == 404
    assert User.objects.get().is_superuser


def test_only_the_first_admin_can_take_over_a_listener_that_an_import_added(owner):
    imported = services.ensure_listeners(["ann"])["ann"]
    first_admin = services.issue_link(Link.Purpose.FIRST_ADMIN)
    assert b"name is taken" in sign_up(services.issue_link(Link.Purpose.INVITATION), "ann").content
    assert b"name is taken" in sign_up(first_admin, "owner").content
    assert sign_up(first_admin, "Ann").status_code == 302
    assert User.objects.get(is_superuser=True).pk == imported.pk


def test_the_first_admin_link_dies_when_there_is_an_admin(admin_user):
    assert sign_up(services.issue_link(Link.Purpose.FIRST_ADMIN), "ann").status_code == 404


def test_it_stays_dead_when_an_admin_who_was_made_without_it_goes():
    link = services.issue_link(Link.Purpose.FIRST_ADMIN)
    User.objects.create_superuser("root").delete()
    assert sign_up(link, "ann").status_code == 404


@pytest.mark.parametrize("page", ["/account/invite/", "/admin/accounts/link/add/"])
def test_an_invitation_admits_one_listener_and_survives_a_mistake(admin_client, page):
    link = link_in(admin_client.post(page, follow=True))
    assert b"That name is taken" in sign_up(link, "ADMIN").content
    assert sign_up(link, "ann", zone="Mars/Olympus").status_code == 200
    assert sign_up(link, "ann").status_code == 302
    assert sign_up(link, "bob").status_code == 404
    assert not User.objects.get(username="ann").is_staff


def test_a_link_expires_and_serves_one_purpose(owner):
    invitation = services.issue_link(Link.Purpose.INVITATION)
    reset = services.issue_link(Link.Purpose.SET_PASSWORD, user=owner.user)
    assert sign_up(reset.replace("/password/", "/join/"), "ann").status_code == 404
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert sign_up(invitation, "ann").status_code == 404


def test_a_password_link_lets_an_imported_listener_in_and_revokes_their_tokens(admin_client, client):
    ann = services.ensure_listeners(["Ann Smith"])["Ann Smith"]
    _, secret = services.issue_token(user=ann, name="phone")
    action = {"action": "issue_password_links", "_selected_action": ann.pk}
    link = link_in(admin_client.post("/admin/accounts/user/", action, follow=True))
    assert Client().post(link, {"new_password1": PASSWORD, "new_password2": PASSWORD}).status_code == 302
    assert Client().get(link).status_code == 404
    assert (
        client.post("/account/sign-in/", {"username": "ann smith", "password": PASSWORD}).status_code == 302
    )
    assert me(secret).status_code == 401


def test_a_client_signs_in_and_its_token_is_stored_hashed_until_revoked(owner):
    phone = APIClient(HTTP_AUTHORIZATION="Token revoked-long-ago")
    token = phone.post("/api/v1/tokens/", {"username": "owner", "password": PASSWORD, "name": "Phone"}).json()
    assert me(token["token"]).json() == {"name": "owner", "time_zone": "UTC"}
    assert token["token"] not in str(list(Token.objects.values())) + str(owner.read("tokens"))
    assert owner.delete(f"/api/v1/tokens/{token['id']}/").status_code == 204
    assert me(token["token"]).status_code == 401


def test_a_deactivated_listeners_token_stops_working(owner):
    User.objects.update(is_active=False)
    assert owner.get("/api/v1/me/").status_code == 401


def test_guessing_is_throttled_across_every_way_in(owner, outsider):
    def through_api(name, password):
        return APIClient().post("/api/v1/tokens/", {"username": name, "password": password}).status_code

    assert {through_api("Owner", "guess") for _ in range(throttling.FAILURES_PER_NAME)} == {401}
    assert through_api("owner", PASSWORD) == 429
    for page in ("/account/sign-in/", "/admin/login/"):
        assert b"Too many failed" in Client().post(page, {"username": "owner", "password": PASSWORD}).content
    assert through_api("outsider", PASSWORD) == 201
    assert "127.0.0.1" not in str(list(SignInAttempt.objects.values()))
    SignInAttempt.objects.update(made_at=timezone.now() - throttling.WINDOW)
    assert through_api("owner", PASSWORD) == 201


def test_guessing_many_names_from_one_address_is_throttled(monkeypatch):
    monkeypatch.setattr(throttling, "FAILURES_PER_ADDRESS", 3)
    replies = [APIClient().post("/api/v1/tokens/", {"username": name, "password": "x"}) for name in "abcd"]
    assert [reply.status_code for reply in replies] == [401, 401, 401, 429]


def test_issue_token_prints_one_line_for_each_name_or_nothing(owner, outsider):
    out = io.StringIO()
    call_command("issue_token", "owner", "outsider", stdout=out)
    tokens = dict(line.split("\t") for line in out.getvalue().splitlines())
    assert {name: me(secret).json()["name"] for name, secret in tokens.items()} == {
        name: name for name in tokens
    }
    with pytest.raises(CommandError, match="nobody"):
        call_command("issue_token", "owner", "nobody")
    assert Token.objects.count() == 4
