from playwright.sync_api import expect

from tests.live.steps import go, sign_up


def test_songs_are_found_while_typing_and_rated_where_they_stand(instance, browser):
    (instance.folder / "songs.csv").write_text(
        "artist,title\n" + "".join(f"Röyk,No {n}\n" for n in range(25))
    )
    assert instance.manage("import_data", "songs.csv").returncode == 0
    instance.serve()
    page = browser.new_page()
    sign_up(page, instance.admin_link(), "ann")
    go(page, "Search")

    page.get_by_role("searchbox").press_sequentially("roy")
    expect(page.get_by_role("search").locator("+ [role=status]")).to_have_text("25 songs and 1 artist")
    expect(page).to_have_url(f"{instance.url}/search/?q=roy")
    page.get_by_role("link", name="More songs").click()
    first_of_more = page.locator(".track").nth(20)
    expect(first_of_more.locator(".title")).to_be_focused()
    first_of_more.get_by_label("4 of 5 stars").click()
    expect(first_of_more.locator(".lit")).to_have_count(4)
    expect(page.locator(".track")).to_have_count(25)
