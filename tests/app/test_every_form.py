"""Every form and button that any page renders is submitted repeatedly. The list comes from crawling."""

import json
import re
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlsplit

import pytest
from django.contrib import admin
from django.db import connection, transaction
from django.test.signals import template_rendered
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse

from accounts import services as accounts
from accounts.models import Link, SignUpPolicy, User
from recommender.models import Import, OutsideService
from recommender.services import connections, friends
from tests.fixtures import PASSWORD, import_table
from tests.forms import Browser, Form, parse_forms
from tests.routes import addresses, routes
from tests.servers import ROOT

NEW_PASSWORD = "another good 1 to keep"
# Values for the fields that a page leaves empty.
FIELD_VALUES = {
    "username": "owner",
    "password": PASSWORD,
    "confirm": PASSWORD,
    "name": "owner",
    "email": "new@example.org",
    "artist": "New artist",
    "title": "New title",
    "weather": "rain",
    "subsonic-username": "owner",
    "subsonic-secret": "secret",
    "listenbrainz-secret": "secret",
} | dict.fromkeys(("password1", "password2", "new_password1", "new_password2"), NEW_PASSWORD)
# POST-only routes that a script calls in the background. The server discards a report that it already has.
BACKGROUND_ROUTES = {"songs/<int:song_id>/heard/"}
API_PREFIXES = ("/api/", "/1/", "/health/")
POST_MARKUP = re.compile(r"""method=["']?post|hx-post""", re.IGNORECASE)
WRITE_STATEMENT = re.compile(r'\s*(?:INSERT|UPDATE|DELETE)\b(?![^"]*"accounts_idempotencyrecord")')


@pytest.fixture
def pages_by_browser(listener, settings, subsonic, listenbrainz):
    """Return (browser, page URLs) pairs whose pages render every form."""
    settings.SENDS_MAIL, settings.PUBLIC_URL = True, "http://testserver"
    SignUpPolicy.objects.create(is_open=True)
    owner = listener("owner", is_staff=True, is_superuser=True, email="owner@example.org")
    rows = [f"Artist {n},Title {n},{'4' * (n < 2)},2024-03-01T1{n}:00Z" for n in range(6)]
    import_table("\n".join(["artist,title,rating,timestamp", *rows]), owner.user)
    song_ids = sorted(row["id"] for row in owner.read("songs")["results"])
    owner.send("songs", {"artist": "Unplayed", "title": "Unplayed"})
    owner.send("blocks", {"song": song_ids[-1]})
    owner.send("mixes", {"name": "Mix"})
    owner.send("context", {"mood": "calm", "activity": "working"})
    owner.send("friends", {"code": friends.invite(user=listener("friend").user)})
    friends.invite(user=owner.user)
    connections.connect(
        user=owner.user, service=OutsideService.objects.get(kind="listenbrainz"), secret="secret"
    )
    assert Import.objects.exists()

    get_first_id = cache(lambda kind: min(row["id"] for row in owner.read(kind)["results"]))
    urls = [url for url in addresses(get_first_id) if not url.startswith(API_PREFIXES)]
    link_urls = [
        accounts.issue_link(Link.Purpose.CONFIRM_EMAIL, user=owner.user, email="new@example.org"),
        reverse("accept-friend", args=[friends.invite(user=listener("stranger").user)]),
    ]
    admin_urls = [
        reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=[row.pk])
        for model in admin.site._registry
        for row in model.objects.order_by("-pk")[:1]
        for view in ("change", "delete")
    ]
    anonymous_urls = [
        accounts.issue_link(Link.Purpose.INVITATION),
        accounts.issue_link(Link.Purpose.SET_PASSWORD, user=User.objects.get(username="friend")),
    ]
    return [(Browser(owner.user), urls + link_urls + admin_urls), (Browser(), urls + anonymous_urls)]


@contextmanager
def roll_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def get_route(url):
    return resolve(urlsplit(url).path).route


def submit_and_list_writes(browser, form):
    with CaptureQueriesContext(connection) as queries:
        response = browser.submit(form, follow=False)
    return response, [query["sql"] for query in queries if WRITE_STATEMENT.match(query["sql"])]


class FormChecker:
    def __init__(self):
        self.failures, self.templates = [], set()
        template_rendered.connect(self.record_template)
        self.submitted_routes, self.writing_routes, self.seen = set(), set(), set()

    def record_template(self, template, **arguments):
        self.templates.add(template.name)

    def check_page(self, browser, response):
        for form in parse_forms(response):
            empty_names = [name for name, value in form.fields.items() if not value and name in FIELD_VALUES]
            filled = form.fill(**{name: FIELD_VALUES[name] for name in empty_names})
            if "password1" in form.fields and "username" in form.fields:
                filled = filled.fill(username="newcomer")
            for variant in (form, filled):
                signature = get_route(form.action), *(name for name, value in variant.fields.items() if value)
                if signature not in self.seen:
                    self.seen.add(signature)
                    with roll_back():
                        self.check_form(browser.clone(), variant)

    def check_form(self, browser, form):
        """The duplicate is sent with the cookies from before the first response, and with those after it."""
        route, browser_without_response = get_route(form.action), browser.clone()
        first, writes = submit_and_list_writes(browser, form)
        self.submitted_routes.add(route)
        if writes:
            self.writing_routes.add(route)
        for sender in (browser_without_response, browser):
            second, writes = submit_and_list_writes(sender, form)
            if writes:
                self.failures.append(f"{form.action}: the duplicate ran {writes[0][:60]}")
            outcomes = [
                (each.status_code, each.get("Location"), each.get("HX-Trigger")) for each in (first, second)
            ]
            if outcomes[0] != outcomes[1]:
                self.failures.append(f"{form.action}: the responses differ: {outcomes}")
        if form.headers:
            if undo := json.loads(first.get("HX-Trigger", "{}")).get("changed", {}).get("undo"):
                self.check_form(browser, Form(undo["url"], undo["values"], form.headers))
        elif "Location" not in first:
            self.failures.append(f"{form.action}: a reload would resubmit the form")
        else:
            page_url = browser.get(first["Location"], follow=True).wsgi_request.get_full_path()
            if (status_code := browser.get(page_url).status_code) != 200:
                self.failures.append(f"{form.action}: a reload of {page_url} returns {status_code}")


def test_every_form_is_safe_to_repeat(pages_by_browser, settings):
    checker, post_only_routes = FormChecker(), set()
    for browser, urls in pages_by_browser:
        for url in urls:
            if (response := browser.get(url)).status_code == 200 and not response.streaming:
                checker.check_page(browser, response)
    settings.DEMO = True
    checker.check_page(visitor := Browser(), visitor.get("/"))
    settings.DEMO = False
    owner_browser = pages_by_browser[0][0]
    song_list = owner_browser.find_form("/admin/recommender/song/")
    merge_page = owner_browser.submit(
        song_list.fill(action="merge", _selected_action=list_song_ids(owner_browser))
    )
    checker.check_page(owner_browser, merge_page)
    assert checker.failures == []

    # A form that the crawl does not reach fails here: add the state that renders it to `pages_by_browser`.
    for route in routes():
        url = re.sub(r"<[^>]+>", "1", route)
        if (
            not url.startswith(API_PREFIXES)
            and owner_browser.get(url, headers={"Accept": "*/*"}).status_code == 405
        ):
            post_only_routes.add(get_route(url))
            assert owner_browser.get(url, follow=True).status_code == 200, url
    assert post_only_routes - checker.submitted_routes == BACKGROUND_ROUTES
    templates = (ROOT / "templates").rglob("*.html")
    form_templates = {
        str(path.relative_to(ROOT / "templates"))
        for path in templates
        if POST_MARKUP.search(path.read_text())
    }
    assert form_templates - checker.templates == set()
    # A form that never passes validation would prove nothing: add its fields to FIELD_VALUES.
    assert {
        route for route in checker.submitted_routes - checker.writing_routes if not route.startswith("admin/")
    } == set()


def list_song_ids(browser):
    return [row["id"] for row in browser.get("/api/v1/songs/", headers={"Accept": "*/*"}).json()["results"]]
