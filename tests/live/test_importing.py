"""Importing and leaving, in Chromium and across a crash, against the processes that an admin would run."""

import os
import signal

import pytest
from playwright.sync_api import expect

from benchmarks.importing import generate
from tests.fixtures import PASSWORD
from tests.importers.data_sets import zipped
from tests.importers.exports import dumped, stream
from tests.live.steps import follow, go_home, sign_up, titles
from tests.servers import eventually

DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "download"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.mark.slow
def test_a_listener_drops_an_export_undoes_it_reads_their_own_back_and_leaves(instance, browser):
    page = browser.new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    sign_up(page, instance.serve().admin_link(), "ann")
    go_home(page)
    page.evaluate(DROP, dumped([stream(), stream(), stream(ts="")]).decode())
    report = page.locator(".import")
    expect(report).to_contain_text("1 stored 1 already here 3 read")
    report.get_by_text("1 skipped: no date").click()
    expect(report.get_by_text("row 3: The time is empty")).to_be_visible()

    page.goto(f"{instance.url}/data/")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    follow(page.get_by_role("link", name="Import", exact=True))
    page.get_by_role("button", name="Undo").click()
    expect(report).to_have_count(0)
    page.locator("#files").set_input_files(download.value.path())
    expect(report).to_contain_text("1 stored")
    page.get_by_role("link", name="See what to play").click()
    expect(titles(page)).to_have_text(["Jóga"])

    page.goto(f"{instance.url}/data/")
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("button", name="Delete my account").click()
    expect(page.get_by_text("Your account and your listening are deleted.")).to_be_visible()


@pytest.mark.slow
def test_an_import_survives_the_death_of_every_process(instance, tmp_path):
    plays = 60_000
    archive = zipped({part.name: part.read_bytes() for part in generate(tmp_path, plays)})
    (tmp_path / "first.csv").write_text("artist,title,rating\nA,B,5")
    instance.manage("import_data", "first.csv", "--user", "ann")
    token, started = instance.token("ann"), []
    start = instance._start
    instance._start = lambda *args: started.append(start(*args)) or started[-1]
    reply = instance.serve().http.post(
        f"{instance.url}/api/v1/imports/",
        files={"file": archive},
        headers={"Authorization": f"Token {token}"},
    )
    path = f"imports/{reply.json()['id']}"
    eventually(lambda: instance.api(token, "listens", page_size=1)["count"])
    assert instance.api(token, path)["state"] == "running"
    for process in started:
        os.killpg(process.pid, signal.SIGKILL)

    instance.serve()
    report = eventually(lambda: instance.api(token, path)["report"], 180)
    assert (report["stored"], report["duplicates"]) == (plays, 0)
    assert instance.api(token, "listens", page_size=1)["count"] == plays
    assert list((tmp_path / "data" / "uploads").iterdir()) == []
