"""What people do in several browser tests."""

from playwright.sync_api import expect

from tests.fixtures import PASSWORD


def sign_up(page, link, name):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    expect(page.get_by_label("Time zone")).to_have_value("America/Chicago")
    page.get_by_role("button", name="Sign up").click()
    page.wait_for_url("**/start/")


def follow(link):
    """To the next page, with its scripts: a test, unlike a person, can type before anything is shown."""
    link.click()
    link.page.wait_for_load_state()


def go(page, section):
    follow(page.get_by_role("navigation", name="Main").get_by_role("link", name=section))


def go_home(page):
    go(page, "Now")
    expect(page.locator("body")).to_have_attribute("data-live", "on")


def titles(page):
    return page.locator("#list .title")


def rate(scope, title, stars):
    scope.get_by_label(f"Rate {title}").get_by_label(f"{stars} of 5 stars").first.click()
