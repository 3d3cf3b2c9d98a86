"""The dashboard in Chromium, against the processes that an admin would run."""

import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.fixtures import song
from tests.importers.exports import dumped, stream
from tests.live.steps import follow, go, go_home, rate, sign_up, titles
from tests.servers import eventually


def test_a_rating_in_one_tab_changes_the_list_in_another(instance, browser):
    rows = [
        f"{camp}{n},Artist of {camp} {k},{camp} {k},5"
        for camp, fans in (("Jazz", 4), ("Punk", 3))
        for n in range(fans)
        for k in "AB"
    ]
    (instance.folder / "fans.csv").write_text("\n".join(["user,artist,title,rating", *rows]))
    assert instance.manage("import_data", "fans.csv").returncode == 0
    instance.serve()

    rating_tab, watching_tab = browser.new_page(), browser.new_page()
    sign_up(rating_tab, instance.admin_link(), "ann")
    go_home(rating_tab)
    causes = []
    watching_tab.on(
        "websocket",
        lambda socket: socket.on(
            "framereceived", lambda frame: "pong" in frame or causes.append(json.loads(frame)["changed"])
        ),
    )
    watching_tab.goto(f"{instance.url}/?mode=discover")
    expect(watching_tab.locator("body")).to_have_attribute("data-live", "on")
    expect(titles(watching_tab).first).to_contain_text("Jazz")
    watching_tab.evaluate("window.neverReloaded = true")

    rate(rating_tab, "Punk A", 5)
    expect(titles(watching_tab).first).to_have_text("Punk B")
    expect(titles(watching_tab)).to_have_count(3)
    eventually(
        lambda: watching_tab.wait_for_timeout(50) or ("history" in causes and causes[-1] == "training")
    )

    # A neighbour's rating reaches this list only through a worker's new snapshot.
    for fan in ("Punk0", "Punk1", "Punk2"):
        instance.api(instance.token(fan), "ratings", song("Punk C") | {"stars": 5})
    expect(watching_tab.locator("#list .track", has_text="Punk C")).to_contain_text("Goes with Punk A")
    assert [cause for cause in causes if cause != "training"] == ["history"]
    assert watching_tab.evaluate("window.neverReloaded")


def test_a_newcomers_whole_way(instance, browser):
    instance.serve()
    page = browser.new_page()
    sign_up(page, instance.admin_link(), "ann")
    page.get_by_role("button", name="Add the starter catalogue").click()
    follow(page.get_by_role("link", name="Import your history"))
    plays = [stream(300 * n, title="Halo", artist="Beyoncé") for n in range(5)]
    export = {"name": "history.json", "mimeType": "application/json", "buffer": dumped(plays)}
    page.locator("#files").set_input_files(export)
    expect(page.locator(".import")).to_contain_text("5 stored")
    page.get_by_role("link", name="See what to play").click()
    expect(titles(page)).to_have_count(20)
    expect(titles(page).first).to_have_text("Halo")

    page.get_by_role("button", name="commuting").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("commute")
    rate(page, "Halo", 1)
    page.get_by_role("button", name="Undo").hover()  # so that the notice stays, however slow the machine
    expect(titles(page).first).not_to_have_text("Halo")
    page.get_by_role("button", name="Undo").click()
    expect(titles(page).first).to_have_text("Halo")

    # By keyboard alone: five stars, then "not now", after which another song has the focus.
    titles(page).first.focus()
    for key in ["Tab", "Tab", *["ArrowRight"] * 4, "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#list [aria-current]")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(":popover-open")).to_contain_text("You rated it 5 stars")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(titles(page).first).not_to_have_text("Halo")
    expect(page.locator("#list .more:focus")).to_have_count(1)
    page.keyboard.press("Control+z")
    expect(titles(page).first).to_have_text("Halo")

    page.get_by_role("link", name="Save as a mix").click()
    expect(page.get_by_label("Name")).to_have_value("When commuting")
    page.get_by_label("Name").fill("Train")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("when commuting")
    page.get_by_label("More about Halo").click()
    page.get_by_role("button", name="Block artist").click()
    expect(page.locator("#songs")).not_to_contain_text("Halo")

    go(page, "Search")
    page.get_by_role("searchbox").fill("beyonce halo")
    page.get_by_role("link", name="Halo", exact=True).click()
    expect(page.get_by_role("listitem").filter(has_text="Remove")).to_contain_text("When commuting")
    page.once("dialog", lambda dialog: dialog.accept())
    rate(page.get_by_role("listitem").filter(has_text="For all contexts"), "Halo", 4)
    expect(page.get_by_role("listitem").filter(has_text="Remove")).to_contain_text("All contexts")
    page.get_by_role("link", name="Beyoncé").first.click()
    page.get_by_role("button", name="Unblock artist").click()
    expect(page.locator("#block-artist")).to_have_text("Block artist")

    go(page, "Search")
    page.get_by_role("searchbox").fill("unreleased tape")
    page.get_by_role("link", name="Add a song").click()
    page.get_by_label("Artist").fill("The Basement")
    page.get_by_label("Title").fill("Unreleased Tape")
    page.get_by_role("button", name="Add song").click()
    expect(page.get_by_role("heading", name="Unreleased Tape")).to_be_visible()

    go(page, "Settings")
    page.get_by_role("button", name="Make an invitation link").click()
    browser.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#toast")).to_have_text("Copied", use_inner_text=True)
    invitation = page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("button", name="Sign out", exact=True).click()
    sign_up(page, invitation, "bob")
    page.get_by_role("link", name="Skip for now").click()
    expect(titles(page)).to_have_count(20)
    expect(page.get_by_role("link", name="Get started")).to_be_visible()


def test_the_demo_follows_the_context_and_leaves_the_real_instance_alone(instance, browser):
    instance.serve("--demo")
    page = browser.new_page()
    page.goto(instance.url)
    follow(page.get_by_role("button", name="Try the demo"))
    expect(page.locator("footer")).to_contain_text("simulated")

    lists = []
    for activity in ("exercising", "sleeping"):
        page.get_by_role("button", name=activity, exact=True).click()
        expect(page.locator("#list .why").first).to_contain_text(f"when {activity}")
        lists.append(set(titles(page).all_inner_texts()))
    assert len(lists[0]) == len(lists[1]) == 20
    assert not lists[0] & lists[1]

    page.get_by_role("button", name="Other songs").click()
    eventually(lambda: set(titles(page).all_inner_texts()) - lists[1])
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    # A rated song leaves Discover, but not while the hand is still among the stars.
    page.clock.install()
    page.goto(f"{instance.url}/?mode=discover")
    page.clock.pause_at(datetime.now(UTC) + timedelta(seconds=20))
    expect(page.locator("#options")).not_to_have_class("htmx-request")
    shown = titles(page).all_inner_texts()
    with page.expect_response("**/now/*"):
        rate(page, shown[0], 4)
        expect(page.locator("#list .lit")).to_have_count(4)
        page.clock.run_for(1_000)
    expect(page.locator("#options")).not_to_have_class("htmx-request")
    assert titles(page).all_inner_texts() == shown
    page.clock.resume()
    expect(titles(page).first).not_to_have_text(shown[0])

    # A tap beside a menu closes it, and presses nothing.
    page.locator("#list .more").first.click()
    chip = page.get_by_role("button", name="relaxing", exact=True)
    chip.click()
    expect(page.locator(":popover-open")).to_have_count(0)
    page.reload()
    expect(chip).to_have_attribute("aria-pressed", "false")

    go(page, "Listening")
    page.get_by_role("link", name="Taste").click()
    expect(page.locator(".network")).to_contain_text("You like it")
    finding = page.locator(".findings a").first
    statement = ": ".join(finding.inner_text().rsplit(maxsplit=1))
    finding.click()
    expect(page.locator(".verdict")).to_have_text(statement)
    follow(page.get_by_role("link", name="Hill climbing"))
    page.get_by_role("combobox", name="Tempo").select_option("slow")
    expect(page.locator(".verdict")).to_contain_text("Slow songs")
    page.reload()
    expect(page.get_by_role("combobox", name="Tempo")).to_have_value("slow")
    expect(page.locator("#answer .track:has(.outlet)")).to_have_count(8)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert [path.name for path in (instance.folder / "data").iterdir()] == ["demo"]
