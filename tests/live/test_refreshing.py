"""A page may fetch its parts again at any moment. Here it does so at the worst ones. One server is shared."""

import pytest
from playwright.sync_api import expect

from tests.live import chromium
from tests.live.steps import go_home, sign_up, titles
from tests.servers import Instance

pytestmark = pytest.mark.slow

# Ends when nothing is being fetched, whether or not the page took what came.
REFRESH = """() => new Promise((resolve, reject) => {
  setTimeout(reject, 30_000, "nothing was fetched");
  const done = () => (document.querySelector(".htmx-request") ? setTimeout(done, 5) : resolve());
  document.addEventListener("htmx:beforeOnLoad", () => setTimeout(done), { once: true });
  htmx.trigger(document.body, "changed");
})"""
FOCUSED = "[document.activeElement.closest('li')?.id, document.activeElement.outerHTML]"


@pytest.fixture(scope="module")
def page(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with (
        Instance(folder, request.config.postgres, MUSICREC_AUTO_TRAIN="false") as site,
        chromium.profile(site, timezone_id="America/Chicago") as profile,
    ):
        sign_up(page := profile.new_page(), site.serve().admin_link(), "ann")
        plays = [
            f"{row},2020-01-0{day}T12:00Z" for day, row in enumerate(["A,One", "A,Two", "B,Three"] * 2, 1)
        ]
        (folder / "plays.csv").write_text("\n".join(["artist,title,timestamp", *plays]))
        assert site.manage("import_data", "plays.csv", "--user", "ann").returncode == 0
        page.site = site.url
        yield page


@pytest.mark.parametrize(
    ("path", "controls"),
    [
        ("/", "#list :is(.track:last-child, .list-tools) :is(a, button)"),
        ("/history/", "#found ol:last-of-type :is(a, button)"),
        ("/search/?q=a", ".track:last-child :is(a, button)"),
        ("/imports/", "#imports :is(a, button)"),
    ],
)
def test_every_control_keeps_the_focus(page, path, controls):
    page.goto(page.site + path)
    shown = page.locator(controls).filter(visible=True).all()
    assert shown
    for control in shown:
        control.focus()
        old, before = page.evaluate_handle("document.activeElement"), page.evaluate(FOCUSED)
        page.evaluate(REFRESH)
        assert not old.evaluate("(control) => control.isConnected")
        assert page.evaluate(FOCUSED) == before


def test_no_key_goes_astray(page):
    page.goto(page.site)
    title = titles(page).first.inner_text()
    titles(page).first.focus()
    for key in ["Tab", "Tab", *["ArrowRight"] * 4, "Enter"]:
        page.evaluate(REFRESH)
        page.keyboard.press(key)
    expect(page.get_by_label(f"Rate {title}").locator("[aria-current][value='5']")).to_be_focused()
    for key in ("ArrowLeft", "Tab"):  # the stars are one stop, from whichever has the focus
        page.evaluate(REFRESH)
        page.keyboard.press(key)
    expect(page.get_by_label(f"More about {title}")).to_be_focused()


@pytest.mark.parametrize("hand", ["mouse", "keyboard"])
def test_a_press_is_not_lost_before_its_release(page, hand):
    go_home(page)
    chip = page.locator("#chip-mood-calm")
    chip.hover()
    chip.focus()
    page.mouse.down() if hand == "mouse" else page.keyboard.down("Space")
    page.evaluate(REFRESH)
    page.mouse.up() if hand == "mouse" else page.keyboard.up("Space")
    expect(chip).to_have_attribute("aria-pressed", "true")

    page.locator("#drop-mood").press("Enter")
    expect(page.locator("#drop-mood")).to_have_count(0)
    expect(page.get_by_role("link", name="Save as a mix")).to_be_focused()  # its neighbour


def test_the_next_song_takes_the_focus_of_one_that_leaves(page):
    page.goto(page.site)
    page.locator("#list .more").first.press("Enter")
    page.get_by_role("button", name="Not now").press("Enter")
    expect(titles(page)).to_have_count(2)
    expect(page.locator("#list .more").first).to_be_focused()
    page.keyboard.press("Control+z")
    expect(titles(page)).to_have_count(3)
