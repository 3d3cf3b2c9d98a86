"""The admin in Chromium, with a real worker and beat."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.live.steps import follow, sign_up

ROWS = [f"u{user},A{n},<script>S{n}</script>,{1 + (user + n) % 5}" for user in range(5) for n in range(10)]
PAGES = ["job/import/", "rating/", "rating/add/", "song/1/change/", "evaluation/1/change/"]


def problems(page):
    # Preloading would have axe itself add styles, which the content security policy refuses.
    found = Axe().run(page, options={"preload": False, "resultTypes": ["violations"]}).response["violations"]
    serious = [violation["id"] for violation in found if violation["impact"] in ("serious", "critical")]
    return serious + ["scrolls sideways"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_an_admin_imports_trains_and_evaluates_from_the_front_page(instance, browser):
    instance.env["MUSICREC_AUTO_TRAIN"] = "false"
    sign_up(page := browser.new_page(), instance.serve().admin_link(), "ann")
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(f"{instance.url}/admin/")
    page.get_by_role("link", name="Import a data set").click()
    table = "\n".join(["user,artist,title,rating", *ROWS]).encode()
    page.get_by_label("Files").set_input_files({"name": "fans.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_role("button", name="Import in the background").click()
    expect(page.get_by_text("50 stored")).to_be_visible()
    page.get_by_role("button", name="Train now").click()
    expect(page.get_by_text("Up to date")).to_be_visible()
    follow(page.get_by_role("button", name="Evaluate now"))
    expect(page.get_by_role("rowheader", name="blend")).to_be_visible()
    expect(page.get_by_role("heading", name="All is running")).to_be_visible()

    assert problems(page) == []
    page.emulate_media(color_scheme="dark")
    for path in ("/admin/", *(f"/admin/recommender/{path}" for path in PAGES)):
        page.goto(instance.url + path)
        assert problems(page) == [], path
