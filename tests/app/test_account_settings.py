"""Looking after an account, by page and by API: passwords, mail, browsers and tokens."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from rest_framework.test import APIClient

from accounts import mail, services, throttling, usage
from accounts.models import Link, SignUpPolicy, Token, User
from tests.fixtures import PASSWORD, Api

pytestmark = pytest.mark.django_db

NEW = "another good 1 to keep"
ADDRESS = "owner@example.org"


def browser_of(user):
    (browser := Client()).force_login(user)
    return browser


def signed_in(*clients):
    return [client.get("/api/v1/me/").status_code == 200 for client in clients]


def post(path, **body):
    return APIClient().post(f"/api/v1/{path}/", body)


def holder_of(reply):
    assert reply.status_code == 201, reply.content
    return APIClient(HTTP_AUTHORIZATION=f"Token {reply.json()['token']}")


class TestSigningUpByApi:
    def test_takes_an_invitation_which_survives_a_mistake(self, listener, owner):
        assert owner.post("/api/v1/invitations/").status_code == 403
        link = listener("admin", is_superuser=True).send("invitations", None)["url"]
        ann = {"username": "ann", "password": PASSWORD, "time_zone": "Europe/Paris"}
        assert post("sign-up", **ann).json()["code"] == "invitation_only"
        for field, value in {"username": "OWNER", "password": "password", "time_zone": "Mars"}.items():
            assert list(post("sign-up", **ann | {field: value}, invitation=link).json()["fields"]) == [field]
        phone = holder_of(post("sign-up", **ann, invitation=link))
        assert phone.get("/api/v1/me/").json() == {"name": "ann", "time_zone": "Europe/Paris"}
        again = post("sign-up", username="bob", password=PASSWORD, invitation=link)
        assert "has been used" in again.json()["fields"]["invitation"]
        assert not User.objects.get(username="ann").is_superuser

    def test_needs_none_when_sign_up_is_open(self):
        SignUpPolicy.objects.create(is_open=True)
        assert signed_in(holder_of(post("sign-up", username="ann", password=PASSWORD))) == [True]


class TestChangingThePassword:
    @pytest.mark.parametrize("revoke", [True, False])
    def test_on_the_page_signs_out_all_but_that_browser(self, owner, outsider, revoke):
        here, there = browser_of(owner.user), browser_of(owner.user)
        earlier_link = services.issue_link(Link.Purpose.SET_PASSWORD, user=owner.user)
        form = {"password": PASSWORD, "new_password1": NEW, "new_password2": NEW, "revoke_tokens": revoke}
        assert "not your password" in here.post("/account/password/", form | {"password": NEW}).text
        assert here.post("/account/password/", form).status_code == 302
        assert signed_in(here, there, owner, outsider) == [True, False, not revoke, True]
        assert Client().get(earlier_link).status_code == 404
        assert post("tokens", username="owner", password=NEW).status_code == 201

    def test_by_api_signs_out_all_but_that_token(self, owner):
        browser, tablet = browser_of(owner.user), Api(owner.user)
        weak = owner.post("/api/v1/me/password/", {"password": PASSWORD, "new_password": "12345678"})
        assert list(weak.json()["fields"]) == ["new_password"]
        assert signed_in(browser, tablet) == [True, True]
        owner.post("/api/v1/me/password/", {"password": PASSWORD, "new_password": NEW})
        assert signed_in(owner, browser, tablet) == [True, False, False]

    def test_is_no_way_round_the_limit_on_guessing(self, owner):
        for _ in range(throttling.FAILURES_PER_NAME):
            owner.post("/api/v1/me/password/", {"password": "guess", "new_password": NEW})
        reply = owner.post("/api/v1/me/password/", {"password": PASSWORD, "new_password": NEW})
        assert (reply.status_code, reply.json()["code"], reply["Retry-After"]) == (429, "throttled", "900")

    def test_by_a_link_signs_out_everything_else(self, owner):
        browser = browser_of(owner.user)
        link = services.issue_link(Link.Purpose.SET_PASSWORD, user=owner.user)
        phone = holder_of(post("password/reset", link=link, password=NEW))
        assert signed_in(phone, owner, browser) == [True, False, False]
        assert post("password/reset", link=link, password=NEW).status_code == 400


class TestMail:
    @pytest.fixture
    def mailed(self, settings, mailoutbox, django_capture_on_commit_callbacks):
        """Makes a request, and gives its reply and the path in each mail that it caused, by address."""
        settings.SENDS_MAIL, settings.PUBLIC_URL = True, "https://music.example.org"

        def run(request, *args, **options):
            mailoutbox.clear()
            with django_capture_on_commit_callbacks(execute=True):
                reply = request(*args, **options)
            mail._postman.submit(int).result()
            link = re.compile(r"^https://music\.example\.org(/\S+)$", re.M)
            return reply, {message.to[0]: link.search(message.body)[1] for message in mailoutbox}

        return run

    def test_without_it_the_sign_in_page_points_to_an_admin(self, client):
        assert "An admin can give you a link" in client.get("/account/sign-in/").text
        assert client.get("/account/forgotten/").status_code == 404
        assert "admin" in post("password/forgotten", name="ann").json()["detail"]

    def test_an_address_counts_once_its_own_listener_confirms_it(self, mailed, owner, outsider):
        browser, form = browser_of(owner.user), {"email": ADDRESS, "password": PASSWORD}
        assert mailed(browser.post, "/account/email/", form | {"password": "guess"})[1] == {}
        link = mailed(browser.post, "/account/email/", form)[1][ADDRESS]
        assert browser_of(outsider.user).post(link).status_code == 404
        assert outsider.post("/api/v1/me/email/confirm/", {"link": link}).status_code == 400
        assert ADDRESS in browser.get(link).text
        assert owner.read("me/email") == {"email": "", "unconfirmed": ADDRESS}
        assert mailed(post, "password/forgotten", name="owner")[1] == {}
        browser.post(link)
        assert owner.read("me/email") == {"email": ADDRESS, "unconfirmed": ""}

    def test_removing_the_address_ends_the_links_that_went_there(self, mailed, owner):
        link = mailed(owner.put, "/api/v1/me/email/", {"email": ADDRESS, "password": PASSWORD})[1][ADDRESS]
        owner.send("me/email/confirm", {"link": link})
        reset = mailed(post, "password/forgotten", name="owner")[1][ADDRESS]
        assert Client().get(reset).status_code == 200
        owner.delete("/api/v1/me/email/")
        assert Client().get(reset).status_code == 404

    @pytest.mark.parametrize("name", ["Owner", ADDRESS.upper()])
    def test_a_link_lasts_an_hour_and_leaves_the_admins_alone(self, mailed, listener, client, name):
        user = listener("owner", email=ADDRESS).user
        admins = services.issue_link(Link.Purpose.SET_PASSWORD, user=user)
        assert "/account/forgotten/" in client.get("/account/sign-in/").text
        link = mailed(client.post, "/account/forgotten/", {"name": name}, HTTP_HOST="localhost")[1][ADDRESS]
        assert Link.objects.get(email=ADDRESS).expires_at <= timezone.now() + timedelta(hours=1)
        assert client.get(admins).status_code == 200
        assert client.post(link, {"new_password1": NEW, "new_password2": NEW}).status_code == 302
        assert client.get(admins).status_code == 404

    def test_neither_the_answer_nor_the_limit_tells_who_has_an_account(self, mailed, listener):
        listener("owner", email=ADDRESS)
        listener("retired", email="retired@example.org", is_active=False)

        def ask(name):
            tries = [mailed(post, "password/forgotten", name=name) for _ in range(5)]
            return [(reply.status_code, reply.content) for reply, _ in tries], sum(len(to) for _, to in tries)

        answers, mails = ask("owner")
        assert ([status for status, _ in answers], mails) == ([202, 202, 202, 429, 429], 3)
        assert ask("nobody") == ask("retired") == (answers, 0)
        assert post("tokens", username="owner", password=PASSWORD).status_code == 201


def test_other_browsers_can_be_signed_out_from_a_browser_or_an_app(owner, outsider):
    here, there, anothers = browser_of(owner.user), browser_of(owner.user), browser_of(outsider.user)
    here.post("/account/browsers/sign-out/")
    assert signed_in(here, there, owner, anothers) == [True, False, True, True]
    owner.delete("/api/v1/me/browsers/")
    assert signed_in(here, owner) == [False, True]


def test_an_app_knows_its_own_token_and_can_sign_out(owner):
    tablet = Api(owner.user)
    assert [token["current"] for token in owner.read("tokens")["results"]] == [False, True]
    assert owner.delete("/api/v1/tokens/current/").status_code == 204
    assert signed_in(owner, tablet) == [False, True]


def test_the_use_of_a_token_is_written_apart_from_the_request_and_seldom(owner):
    def last_used():
        owner.read("me")
        before = Token.objects.get().last_used_at
        usage.save()
        return before, Token.objects.get().last_used_at

    never, first = last_used()
    assert (never, last_used()) == (None, (first, first))
    assert "In use" in browser_of(owner.user).get("/account/").text
    Token.objects.update(last_used_at=first - timedelta(days=2))
    assert "Last used 2\xa0days ago" in browser_of(owner.user).get("/account/").text
    assert last_used()[1] > first


def test_the_time_zone_changes_by_page_and_by_api(owner):
    browser = browser_of(owner.user)
    browser.post("/account/", {"time_zone": "Asia/Tokyo"})
    assert "errorlist" in browser.post("/account/", {"time_zone": "Mars"}).text
    assert owner.read("me")["time_zone"] == "Asia/Tokyo"
    owner.patch("/api/v1/me/", {"time_zone": "Europe/Paris"})
    assert '"Europe/Paris" selected' in browser.get("/account/").text


def test_more_tokens_take_no_more_queries(owner):
    browser = browser_of(owner.user)

    def queries():
        with CaptureQueriesContext(connection) as made:
            browser.get("/account/")
            owner.read("tokens")
        return len(made)

    few = queries()
    for _ in range(5):
        browser.post("/account/tokens/", {"name": "<script>"})
    assert queries() == few
    assert browser.get("/account/").text.count("&lt;script&gt;") == 10
