"""Every page in Chromium, on a phone in the light and on a desktop in the dark."""

import csv
import re
from datetime import UTC, datetime, timedelta
from functools import cache
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.fixtures import PASSWORD
from tests.live.mailbox import Mailbox
from tests.live.steps import follow, sign_up
from tests.routes import FORMULA, MARKUP, addresses
from tests.servers import ROOT

SCREENS = (("light", 375, 700), ("dark", 1280, 800))
# To preload, axe would add styles of its own, which the content security policy refuses.
OPTIONS = {"resultTypes": ["violations"], "preload": False}
LONG = "Donaudampfschifffahrts" * 6


def faults(page):
    found = []
    for scheme, width, height in SCREENS:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("document.getAnimations().forEach((fade) => fade.cancel())")  # between the two schemes
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"{page.url} scrolls sideways at {width} px")
        for rule in Axe().run(page, options=OPTIONS).response["violations"]:
            if rule["impact"] in ("serious", "critical"):
                found.append(f"{page.url} in the {scheme}: {rule['id']}: {rule['nodes'][0]['html'][:200]}")
    return found


def write_history(path):
    with (ROOT / "recommender/demo/catalogue.csv").open(encoding="utf-8") as file:
        songs = [(row["artist"], row["title"], row["tags"]) for row in csv.DictReader(file)][::12]
    songs = [(name, name, name[:40]) for name in (MARKUP, FORMULA, LONG)] + songs
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["artist", "title", "tags", "rating", "timestamp", "activity"])
        for n, song in enumerate(songs):
            at = (datetime.now(UTC) - timedelta(hours=1 + 7 * n * n)).isoformat()
            table.writerows([[*song, 5 - n // 12, at, ""], [*song, "", at, "working" * (n % 2)]])


@pytest.mark.slow
def test_every_page_is_accessible_fits_a_phone_and_keeps_names_as_text(instance, browser):
    instance.serve()
    page, found = browser.new_page(), []
    page.on("dialog", lambda dialog: found.append(f"{page.url} ran a script") or dialog.dismiss())
    for address in ("/", "/account/sign-in/", "/admin/login/"):
        page.goto(instance.url + address)
        found += faults(page)
    page.goto(instance.admin_link())
    found += faults(page)
    sign_up(page, instance.admin_link(), "ann")
    found += faults(page)

    write_history(instance.folder / "history.csv")
    assert instance.manage("import_data", "history.csv", "--user", "ann").returncode == 0
    token = instance.token("ann")
    instance.api(token, "mixes", {"name": MARKUP})
    instance.api(token, "blocks", {"artist": instance.api(token, "artists", q="dona")["results"][0]["id"]})
    instance.api(token, "context", {"weather": "rain", "mood": "calm", "readings": {"speed_mps": 1}})
    hostile = {
        kind: instance.api(token, kind, q="script")["results"][0]["id"] for kind in ("songs", "artists")
    }
    first_id = cache(
        lambda kind: hostile.get(kind) or [*instance.api(token, kind)["results"], {"id": 0}][0]["id"]
    )

    # The admin's lists and forms share their templates, so a few stand for all.
    admin = ["", "recommender/song/", f"recommender/song/{hostile['songs']}/change/", "accounts/user/"]
    listed = [address for address in addresses(first_id) if not address.startswith(("/api/v1/", "/admin/"))]
    visited = []
    for address in [*listed, "/search/?q=script", *(f"/admin/{path}" for path in admin)]:
        reply = page.request.get(instance.url + address, max_redirects=0)
        if reply.status == 200 and reply.text().lstrip().lower().startswith("<!doctype"):
            page.goto(instance.url + address)
            found += faults(page)
            visited.append(address)

    page.goto(instance.url)
    page.get_by_text("Weather, sensors and more").click()
    page.locator("#list .more").first.click()
    assert found + faults(page) == []
    assert {"/", "/listening/", "/history/", "/account/", "/api/docs/", "/admin/"} <= set(visited)


@pytest.mark.slow
def test_so_are_the_pages_behind_a_link_a_refusal_or_an_admins_action(instance, browser):
    page, found = browser.new_page(), []
    page.on("dialog", lambda dialog: found.append(f"{page.url} ran a script") or dialog.dismiss())

    def visit(path, status=200):
        assert page.goto(instance.url + path).status == status, path
        found.extend(faults(page))
        browser.errors[:] = [error for error in browser.errors if f"status of {status}" not in error]

    def mailed_path():
        return re.search(r"http://127.0.0.1(/\S+)", mail.received.get(timeout=30).get_content())[1]

    with Mailbox() as mail:
        instance.env |= {"MUSICREC_MAIL_URL": mail.url, "MUSICREC_URL": "http://127.0.0.1"}
        instance.serve()
        sign_up(page, instance.url + urlsplit(instance.admin_link()).path, "ann")
        write_history(instance.folder / "history.csv")
        assert instance.manage("import_data", "history.csv", "--user", "bob").returncode == 0
        token = instance.token("ann")
        visit("/account/email/")
        page.get_by_label("Email").fill("ann@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        follow(page.locator("main form button"))
        visit(confirmation := mailed_path())
        instance.api(token, "me/email/confirm", {"link": confirmation})
        visit(f"/friends/accept/{instance.api(instance.token('bob'), 'friends/invitations', {})['code']}/")

        song = instance.api(token, "songs", q="script")["results"][0]["id"]
        visit(f"/admin/recommender/song/{song}/delete/")
        page.goto(f"{instance.url}/admin/recommender/song/?id__in={song},{song + 1},{song + 2}")
        page.locator("#action-toggle").check()
        page.locator("[name=action]").select_option("merge")
        follow(page.get_by_role("button", name="Run"))
        expect(page.get_by_label(MARKUP)).to_be_visible()
        found += faults(page)

        browser.clear_cookies()
        visit("/account/sign-up/", 403)
        visit("/account/password/lapsed/", 404)
        visit("/account/forgotten/")
        page.locator("main input[name=name]").fill("ann")
        follow(page.locator("main form button"))
        visit(mailed_path())
    assert found == []
