"""Double clicks, reloads and Back in Chromium, and concurrent duplicates. The tests share one server."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import requests
from playwright.sync_api import expect

from tests.fixtures import PASSWORD
from tests.live import chromium
from tests.live.steps import follow, sign_up
from tests.servers import Instance

user_numbers = count()


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    postgres = request.config.postgres
    with (
        Instance(tmp_path_factory.mktemp("site"), postgres, MUSICREC_AUTO_TRAIN="false") as site,
        chromium.profile(site, timezone_id="America/Chicago") as site.profile,
    ):
        site.serve("--workers", "2" if postgres else "1")
        sign_up(page := site.profile.new_page(), site.admin_link(), "admin")
        follow(page.get_by_role("button", name="Add the starter catalogue"))
        expect(page.get_by_label("Metallica")).to_be_visible()
        site.admin_cookies, site.admin_token = site.profile.cookies(), site.token("admin")
        page.close()
        yield site


@pytest.fixture
def page(site):
    site.profile.clear_cookies()
    site.profile.add_cookies(site.admin_cookies)
    with site.profile.new_page() as page:
        yield page


def double_click(control, interval_ms):
    """Click twice at one position, as a hand does, whatever is there by the second click."""
    control.scroll_into_view_if_needed()
    box, page = control.bounding_box(), control.page
    position = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(*position)
    page.wait_for_timeout(interval_ms)
    page.mouse.click(*position)


def freeze_page_clock(page):
    """Keep a second click within the double-click interval, however long a busy machine delays it."""
    page.evaluate("() => { const now = (window.realNow = Date.now)(); Date.now = () => now; }")


def count_rows(site, table):
    return site.sql(f"SELECT COUNT(*) FROM {table}")[0][0]


def open_sign_up(site, page):
    link = site.api(site.admin_token, "invitations", {})["url"]
    site.profile.clear_cookies()
    page.goto(link)
    page.get_by_label("Name").fill(f"user{next(user_numbers)}")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)


def click_twice_before_the_response(button):
    """The server handles the first POST, and the second click cancels it before its cookies arrive."""
    page, held_routes = button.page, []

    def hold_response(route):
        request = route.request
        with requests.Session() as session:
            session.trust_env = False
            cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
            session.post(request.url, request.post_data, headers=request.headers, cookies=cookies)
        held_routes.append(route)

    box = button.bounding_box()
    position = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.route(page.url, hold_response, times=1)
    page.mouse.click(*position)
    page.wait_for_timeout(600)  # longer than the page's own debounce interval
    while not held_routes:
        page.wait_for_timeout(50)
    page.mouse.click(*position)


@pytest.mark.parametrize(
    "click", [lambda button: double_click(button, 50), click_twice_before_the_response], ids=["fast", "slow"]
)
def test_double_click_on_sign_up_and_on_a_friend_link(site, page, click):
    open_sign_up(site, page)
    click(page.get_by_role("button", name="Sign up"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Let's find your sound")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Your account is ready")

    page.goto(f"{site.url}/friends/accept/{site.api(site.admin_token, 'friends/invitations', {})['code']}/")
    click(page.get_by_role("button", name="Accept"))
    expect(page.get_by_role("button", name="Remove admin")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("You accepted this invitation")


@pytest.mark.parametrize(("query", "interval_ms"), [("halo", 100), ("wonderwall", 800)])
def test_undo_after_a_double_click_on_a_star_removes_the_rating(site, page, query, interval_ms):
    initial_count = count_rows(site, "recommender_rating")
    page.goto(f"{site.url}/search/?q={query}")
    double_click(page.get_by_label("4 of 5 stars").first, interval_ms)
    page.wait_for_timeout(300)
    expect(page.locator(".htmx-request")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Rating undone")
    assert count_rows(site, "recommender_rating") == initial_count


def test_quick_changes_of_a_rating_all_count(site, page):
    page.goto(f"{site.url}/search/?q=duality")
    for stars in (4, 5, 4):
        with page.expect_response("**/rate/"):
            page.get_by_label(f"{stars} of 5 stars").first.click()
    assert site.api(site.admin_token, "ratings")["results"][0]["stars"] == 4


@pytest.mark.parametrize("device", ["mouse", "keyboard"])
def test_double_press_on_love_it_rates_one_song(site, page, device):
    initial_count = count_rows(site, "recommender_rating")
    page.goto(f"{site.url}/start/songs/")
    button = page.get_by_role("button", name="Love it")
    button.hover()
    button.focus()
    freeze_page_clock(page)
    # The second press follows as soon as the next question is shown.
    page.evaluate("""() => document.addEventListener("htmx:afterSettle", () => (window.isSwapped = true))""")
    for _ in range(2):
        if device == "mouse":
            page.mouse.down()
            page.mouse.up()
        else:
            page.keyboard.press("Enter")
        page.wait_for_function("() => window.isSwapped")
    page.wait_for_timeout(700)
    assert count_rows(site, "recommender_rating") == initial_count + 1
    page.evaluate("() => { Date.now = window.realNow; }")
    with page.expect_response("**/start/answer/"):
        button.click()
    assert count_rows(site, "recommender_rating") == initial_count + 2


def test_double_click_does_not_reverse_a_toggle(site, page):
    page.goto(f"{site.url}/data/")
    double_click(page.get_by_role("button", name="Keep my listening private"), 0)
    page.wait_for_timeout(700)
    page.reload()
    expect(page.get_by_role("button", name="Let my listening help others")).to_be_visible()

    page.goto(site.url)
    freeze_page_clock(page)
    double_click(chip := page.locator("#chip-mood-calm"), 300)
    page.wait_for_timeout(700)
    page.reload()
    expect(chip).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize(
    ("path", "button_name", "table"),
    [
        ("/account/", "Make a token", "accounts_token"),
        ("/account/", "Make an invitation link", "accounts_link"),
        ("/friends/", "Make a link", "recommender_friendinvitation"),
    ],
)
def test_reload_and_back_create_no_second_secret(site, page, path, button_name, table):
    initial_count = count_rows(site, table)
    page.goto(site.url + path)
    if button_name == "Make a token":
        page.get_by_label("Name of the app or device").fill("script")
    page.get_by_role("button", name=button_name).dblclick()
    expect(page.locator(".secret")).to_be_visible()
    assert page.url.partition("#")[0] == site.url + path
    page.goto(f"{site.url}/mixes/")
    page.go_back()
    expect(page.get_by_role("button", name=button_name)).to_be_visible()
    page.reload()
    expect(page.locator(".secret")).to_have_count(0)
    assert count_rows(site, table) == initial_count + 1


def test_reload_and_back_after_a_validation_error(site, page):
    page.goto(f"{site.url}/data/")
    page.get_by_label("Your password").fill("wrong")
    page.get_by_role("button", name="Delete my account").click()
    expect(page.get_by_text("That is not your password")).to_be_in_viewport()
    assert page.url == f"{site.url}/data/#delete"
    page.goto(f"{site.url}/mixes/")
    page.go_back()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Your data")


def test_back_in_start_restores_exactly_the_picked_artists(site, page):
    page.goto(f"{site.url}/start/")
    tiles = page.locator("#tiles input")
    for index in (0, 1, 9):  # each pick inserts related artists after it
        with page.expect_response("**/start/artists/*"):
            tiles.nth(index).check()
        expect(page.locator(".htmx-request")).to_have_count(0)
    list_picked = "(boxes) => boxes.filter((box) => box.checked).map((box) => box.value)"
    picked = tiles.evaluate_all(list_picked)
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("**/start/songs/*")
    page.go_back()
    expect(page.locator("#picked")).to_contain_text("picked")
    assert tiles.evaluate_all(list_picked) == picked


def test_concurrent_duplicates_run_once(site):
    cookies = {cookie["name"]: cookie["value"] for cookie in site.admin_cookies}
    html = site.http.get(f"{site.url}/account/", cookies=cookies).text
    form = {"csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', html)[1], "name": "script"}

    def submit(_):
        with requests.Session() as session:
            session.trust_env = False
            session.cookies.update(cookies)
            response = session.post(f"{site.url}/account/tokens/", form)
        return re.search(r'id="token">(\w+)', response.text)[1]

    initial_count = count_rows(site, "accounts_token")
    with ThreadPoolExecutor(8) as executor:
        assert len(set(executor.map(submit, range(8)))) == 1
    assert count_rows(site, "accounts_token") == initial_count + 1


def test_stars_are_touch_targets_on_a_phone(site, page):
    for width in (320, 375):
        page.set_viewport_size({"width": width, "height": 700})
        for path in ("/", "/search/?q=halo", "/songs/1/"):
            page.goto(site.url + path)
            boxes = [star.bounding_box() for star in page.locator(".stars button").all()[:10]]
            assert min(min(box["width"], box["height"]) for box in boxes) >= 44, path
            assert page.evaluate("document.documentElement.scrollWidth") == width, path


def test_tabs_fit_a_phone_with_large_text(site, page):
    page.set_viewport_size({"width": 320, "height": 700})
    for path in ("/listening/", "/history/", "/ratings/", "/taste/", "/"):
        page.goto(site.url + path)
        page.evaluate("document.documentElement.style.fontSize = '200%'")
        boxes = [tab.bounding_box() for tab in page.locator(".tabs :is(a, label)").all()]
        assert max(box["x"] + box["width"] for box in boxes) <= 320, path
        assert page.locator(".tabs").evaluate_all(
            "(all) => all.every((tabs) => tabs.scrollWidth <= tabs.clientWidth)"
        ), path
