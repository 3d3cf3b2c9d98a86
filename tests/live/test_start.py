from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.live.steps import follow, sign_up, titles


def test_a_newcomer_on_an_empty_site_picks_artists_rates_their_songs_and_gets_a_list(instance, browser):
    page = browser.new_page()
    page.set_viewport_size({"width": 375, "height": 720})
    sign_up(page, instance.serve().admin_link(), "ann")
    follow(page.get_by_role("button", name="Add the starter catalogue"))

    page.get_by_label("Metallica").check()
    expect(page.get_by_label("System of a Down")).to_be_visible()
    for name in ("Slipknot", "Metallica"):  # one that the grid lacks, and one that it has
        page.get_by_label("Search for an artist").fill(name)
        page.locator("#found-artists").get_by_role("checkbox", name=name).click()
        expect(page.locator("#tiles").get_by_label(name)).to_be_checked()
    expect(page.get_by_text("2 picked")).to_be_visible()
    page.get_by_role("button", name="Continue").click()

    expect(page.locator("#asked")).to_contain_text("Slipknot")
    page.get_by_role("button", name="Not for me").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Love it")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#asked")).to_contain_text("Metallica")
    expect(page.get_by_text("1 of 8 rated")).to_be_visible()
    assert Axe().run(page).response["violations"] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    follow(page.get_by_role("link", name="See your list"))
    expect(titles(page).filter(has_text="Duality")).to_be_visible()
