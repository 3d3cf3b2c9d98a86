from playwright.sync_api import expect

from tests.fixtures import song
from tests.live.steps import follow, go, go_home, rate, sign_up


def test_a_play_is_found_corrected_and_deleted(instance, browser):
    instance.serve()
    page = browser.new_page()
    sign_up(page, instance.admin_link(), "ann")
    plays = enumerate(["Right", "Wrong one", "Wrong two", "Wrong three"], 1)
    listens = [song(title) | {"listened_at": f"2020-01-0{day}T18:00:00Z"} for day, title in plays]
    instance.api(instance.token("ann"), "listens", listens)
    go(page, "Listening")
    expect(page.get_by_text("from 12:00 to 13:00")).to_be_visible()  # in Chicago

    follow(page.get_by_role("link", name="History", exact=True))
    page.get_by_role("searchbox").fill("wro")
    expect(page.locator("#count")).to_contain_text("3 listens")
    follow(page.get_by_label("Correct the play of Wrong one"))
    page.get_by_role("searchbox").fill("rig")
    page.get_by_role("searchbox").press("Enter")
    page.get_by_role("radio", name="Right").check()
    page.get_by_role("searchbox").fill("")
    expect(page.get_by_text("Not among these?")).to_be_hidden()
    expect(page.get_by_role("radio", name="Right")).to_be_checked()
    follow(page.get_by_role("button", name="Save"))
    expect(page.locator("#found .title")).to_have_text(["Wrong three", "Wrong two"])

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Delete the play of Wrong three").press("Enter")
    expect(page.locator("#found .title")).to_have_text(["Wrong two"])
    expect(page.get_by_label("Delete the play of Wrong two")).to_be_focused()
    page.get_by_role("link", name="Show all").click()
    expect(page.locator("#found .title")).to_have_text(["Wrong two", "Right", "Right"])


def test_the_notice_of_a_rating_in_a_context_applies_it_to_every_context(instance, browser):
    instance.serve()
    page = browser.new_page()
    page.set_viewport_size({"width": 360, "height": 740})
    sign_up(page, instance.admin_link(), "ann")
    token = instance.token("ann")
    instance.api(token, "listens", song("One") | {"listened_at": "2020-01-01T18:00:00Z"})
    instance.api(token, "context", {"activity": "working"})
    go_home(page)
    rate(page, "One", 4)
    expect(page.locator("#toast")).to_contain_text("for this context (when working)")
    page.get_by_role("button", name="For every context").click()
    expect(page.locator("#toast")).to_contain_text("4 stars for all contexts")
    assert [rating["context"] for rating in instance.api(token, "ratings")["results"]] == [{}]
