"""Duplicate submissions, reloads and stale pages, at the HTTP level."""

import json
import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.utils import timezone

from accounts import services as accounts
from accounts.models import Link, Token, User
from recommender.models import FriendInvitation, Job, Mix, Rating, Song
from recommender.services import friends, jobs
from tests.fixtures import PASSWORD, song
from tests.forms import Browser, Form

pytestmark = pytest.mark.django_db


@pytest.fixture
def browser(owner):
    return Browser(owner.user)


@pytest.fixture
def song_url(owner):
    return f"/songs/{owner.send('songs', song('One'))['id']}/"


def find_rating_form(browser, song_url):
    return browser.find_form("/search/?q=one", f"{song_url}rate/")


def find_token_form(browser):
    return browser.find_form("/account/", "/account/tokens/").fill(name="script")


def find_secret(response):
    match = re.search(r'class="secret"[^>]*>([^<]+)<', response.text)
    return match and match[1]


def get_event(response):
    return json.loads(response["HX-Trigger"])["changed"]


def fill_sign_up(browser, link):
    return browser.find_form(link).fill(username="ann", password1=PASSWORD, password2=PASSWORD)


def advance_clock(monkeypatch, **duration):
    later = timezone.now() + timedelta(**duration)
    monkeypatch.setattr(timezone, "now", lambda: later)


@pytest.mark.parametrize("first_response_arrived", [False, True])
def test_duplicate_sign_up_signs_in(first_response_arrived):
    browser = Browser()
    form = fill_sign_up(browser, accounts.issue_link(Link.Purpose.INVITATION))
    (browser if first_response_arrived else browser.clone()).submit(form)
    response = browser.submit(form)
    assert response.redirect_chain == [("/start/", 302)]
    assert response.wsgi_request.user == User.objects.get()


def test_used_link_reports_success_only_in_the_browser_that_used_it():
    browser, link = Browser(), accounts.issue_link(Link.Purpose.INVITATION)
    browser.submit(fill_sign_up(browser, link))
    assert "Your account is ready" in browser.get(link).text
    assert Browser().get(link).status_code == 404


def test_duplicate_acceptance_of_a_friend_link_succeeds(browser, outsider):
    link = f"/friends/accept/{friends.invite(user=outsider.user)}/"
    form = browser.find_form(link)
    browser.clone().submit(form)
    assert "You and outsider are now friends" in browser.submit(form).text
    assert "You accepted this invitation" in browser.get(link).text


def test_undo_after_a_duplicate_rating_removes_it(browser, song_url):
    form = find_rating_form(browser, song_url).fill(stars=4)
    browser.submit(form)
    undo = get_event(browser.submit(form))["undo"]
    assert (
        get_event(browser.submit(Form(undo["url"], undo["values"], form.headers)))["notice"]
        == "Rating undone"
    )
    assert not Rating.objects.exists()


@pytest.mark.parametrize("second_sender", ["same page", "other tab", "other device"])
def test_action_is_repeated_after_another_action(browser, owner, song_url, second_sender):
    form = find_rating_form(browser, song_url)
    other = Browser(owner.user) if second_sender == "other device" else browser
    other_form = form if second_sender == "same page" else find_rating_form(other, song_url)
    for sender, submitted, stars in [(browser, form, 4), (other, other_form, 5), (browser, form, 4)]:
        sender.submit(submitted.fill(stars=stars))
        assert Rating.objects.get().stars == stars


def test_action_is_repeated_after_the_replay_window(browser, song_url, monkeypatch):
    form = find_rating_form(browser, song_url).fill(stars=4)
    browser.submit(form)
    Rating.objects.all().delete()
    advance_clock(monkeypatch, seconds=6)
    browser.submit(form)
    assert Rating.objects.get().stars == 4


@pytest.mark.parametrize(
    ("page_url", "action", "model"),
    [
        ("/account/", "/account/tokens/", Token),
        ("/account/", "/account/invite/", Link),
        ("/friends/", "/friends/", FriendInvitation),
    ],
)
def test_secret_is_shown_once_at_the_page_url(listener, page_url, action, model):
    browser = Browser(listener("admin", is_superuser=True).user)
    initial_count, secrets = model.objects.count(), set()
    for created_count in (1, 2):  # a newly loaded page makes another
        form = browser.find_form(page_url, action).fill(name="script")
        responses = [browser.submit(form), browser.submit(form)]
        assert [(each.wsgi_request.method, each.wsgi_request.path) for each in responses] == [
            ("GET", page_url)
        ] * 2
        assert "no-store" in responses[0]["Cache-Control"]
        secrets |= set(map(find_secret, responses))
        assert len(secrets - {None}) == len(secrets) == model.objects.count() - initial_count == created_count
        assert find_secret(browser.get(page_url)) is None


def test_validation_error_is_shown_at_the_page_url(browser):
    response = browser.submit(browser.find_form("/data/", "/data/delete/").fill(confirm="wrong"))
    assert "not your password" in response.text
    assert response.wsgi_request.path == "/data/"
    assert "not your password" not in browser.get("/data/").text


def test_sign_in_after_an_expired_session_returns_to_the_page(browser):
    form = find_token_form(browser)
    del browser.cookies[settings.SESSION_COOKIE_NAME]
    sign_in_url = browser.submit(form, follow=False).url
    response = browser.submit(browser.find_form(sign_in_url).fill(username="owner", password=PASSWORD))
    assert (response.status_code, response.wsgi_request.path) == (200, "/account/")


def test_response_is_not_replayed_to_the_next_user_of_the_browser(browser, outsider):
    form = find_token_form(browser)
    browser.submit(form, follow=False)
    browser.force_login(outsider.user)
    assert find_secret(browser.clone().get("/account/tokens/", follow=True)) is None
    secret = find_secret(browser.submit(form))
    assert secret is None or accounts.find_token(secret).user == outsider.user
    assert find_secret(Browser().submit(form)) is None


def test_records_hold_no_secret_and_expire(monkeypatch):
    browser, link = Browser(), accounts.issue_link(Link.Purpose.INVITATION)
    form = fill_sign_up(browser, link)
    browser.submit(form)
    secrets = [PASSWORD, link.split("/")[-2], form.fields["csrfmiddlewaretoken"]]
    secrets += [find_secret(browser.submit(find_token_form(browser))), browser.session.session_key]
    records = apps.get_model("accounts.IdempotencyRecord").objects
    assert records.count() == 2
    assert [secret for secret in secrets if secret in str(list(records.values()))] == []
    advance_clock(monkeypatch, minutes=3)
    browser.submit(find_token_form(browser))
    assert records.count() == 1


def test_request_is_retried_after_a_server_error(browser, monkeypatch):
    def fail(**arguments):
        raise OperationalError("database is locked")

    form, browser.raise_request_exception = find_token_form(browser), False
    with monkeypatch.context() as patch:
        patch.setattr(accounts, "issue_token", fail)
        assert browser.submit(form).status_code == 503
    assert find_secret(browser.submit(form))


def test_request_is_retried_after_its_process_died(browser, monkeypatch):
    def exit_process(**arguments):
        raise SystemExit

    form = find_token_form(browser)
    with monkeypatch.context() as patch:
        patch.setattr(accounts, "issue_token", exit_process)
        with pytest.raises(SystemExit):
            browser.submit(form)
    advance_clock(monkeypatch, seconds=61)
    assert find_secret(browser.submit(form))


def test_api_requests_are_never_deduplicated(browser, song_url):
    headers = find_rating_form(browser, song_url).headers | {"Accept": "*/*"}
    responses = [
        browser.post("/api/v1/friends/invitations/", {}, "application/json", headers=headers)
        for _ in range(2)
    ]
    assert len({response.json()["code"] for response in responses}) == 2
    assert browser.get("/api/v1/showings/", headers={"Accept": "text/html, */*"}).status_code == 405


def test_removing_a_friend_who_left_succeeds(browser, owner, outsider):
    friends.accept(friends.invite(user=outsider.user), user=owner.user)
    form = browser.find_form("/friends/", f"/friends/{outsider.user.pk}/end/")
    outsider.user.delete()
    response = browser.submit(form)
    assert (response.status_code, response.wsgi_request.path) == (200, "/friends/")


def test_action_on_a_deleted_row_refreshes_the_page(browser, owner):
    mix_url = f"/mixes/{owner.send('mixes', {'name': 'Mix'})['id']}/"
    remove_url = f"/ratings/{owner.rate('One', 4)['id']}/remove/"
    form, button = (
        browser.find_form(mix_url, f"{mix_url}refresh/"),
        browser.find_form("/ratings/", remove_url),
    )
    Mix.objects.all().delete()
    Rating.objects.all().delete()
    response = browser.submit(form)
    assert (response.wsgi_request.path, "no longer exists" in response.text) == ("/mixes/", True)
    assert "no longer exists" in get_event(browser.submit(button))["notice"]


def test_upload_is_a_duplicate_only_with_the_same_content(listener):
    browser = Browser(listener("admin", is_staff=True, is_superuser=True).user)
    form = browser.find_form("/admin/recommender/job/import/")
    for title in (b"One", b"One", b"Two"):
        browser.submit(form.fill(upload=SimpleUploadedFile("table.csv", b"artist,title\nA," + title)))
    assert Job.objects.count() == 2
    jobs.run_waiting()
    assert set(Song.objects.values_list("title", flat=True)) == {"One", "Two"}
