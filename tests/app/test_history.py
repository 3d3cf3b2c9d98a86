"""Searching, correcting and deleting plays and ratings, and ratings that arrive late."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from recommender.models import Artist, FormerReport, Import, Listen, Rating, Song
from recommender.services import corrections, training, undoing
from tests.app.uploading import upload
from tests.fixtures import import_table, song

PLAY = "artist,title,timestamp,mood\nA,Wrong,2024-03-01T10:00:00Z,sad"
CORRECTIONS = {
    "song": {"artist": "B", "title": "Right"},
    "time": {"listened_at": "2023-06-01T20:00:00Z"},
    "context": {"context": {}},
    "skip": {"skipped": True},
}


def only(api, path):
    (row,) = api.read(path)["results"]
    return row


def patch(api, path, row, change, status=200):
    reply = api.patch(f"/api/v1/{path}/{row['id']}/", change)
    assert reply.status_code == status, reply.content
    return reply.json()


def titles(api, path, **query):
    return [row["song"]["title"] for row in api.read(path, **query)["results"]]


@pytest.fixture
def browser(client, owner):
    client.force_login(owner.user)
    return client


def test_listens_and_ratings_are_filtered_and_paged(owner, outsider):
    outsider.listen("Café", "2024-01-01T10:00:00Z")
    for day, title in enumerate(["Café", "Bar", "Pub"], 1):
        owner.listen(title, f"2024-01-0{day}T10:00:00Z", skipped=title == "Bar")
        owner.send("ratings", song(title) | {"stars": day, "rated_at": f"2024-01-0{day}T10:00:00Z"})
    bar = Song.objects.get(title="Bar")
    for path in ("listens", "ratings"):
        assert titles(owner, path) == ["Pub", "Bar", "Café"]
        assert titles(owner, path, q="CAFE") == ["Café"]
        assert titles(owner, path, song=bar.pk) == titles(owner, path, artist_id=bar.artist_id) == ["Bar"]
        assert titles(owner, path, since="2024-01-02T10:00:00", before="2024-01-03T10:00:00Z") == ["Bar"]
        last = owner.read(path, page=2, page_size=2)
        assert (last["count"], last["next"], len(last["results"])) == (3, None, 1)
        assert owner.get(f"/api/v1/{path}/?before=soon").status_code == 400
    assert titles(owner, "listens", skipped=False) == ["Pub", "Café"]
    assert titles(owner, "listens", skipped=True) == titles(owner, "ratings", stars=2) == ["Bar"]


@pytest.mark.parametrize("change", CORRECTIONS.values(), ids=CORRECTIONS)
def test_no_import_or_undo_doubles_or_reverts_a_corrected_play(owner, change):
    import_table(PLAY, owner.user)
    owner.send("listens", {"artist": "A", "title": "Wrong", "listened_at": "2024-03-01T10:00:20Z"})
    before = only(owner, "listens")
    corrected = patch(owner, "listens", before, change)
    assert corrected != before
    assert corrected["id"] == before["id"]

    for step in (
        lambda: import_table(PLAY, owner.user),
        lambda: import_table(PLAY.replace("sad", "happy"), owner.user),
        lambda: owner.send(
            "listens", {"artist": "A", "title": "Wrong", "listened_at": "2024-03-01T10:00:20Z"}
        ),
        lambda: undoing.undo(Import.objects.earliest("pk")),
        lambda: undoing.undo(Import.objects.get()),
        lambda: import_table(PLAY, owner.user),
    ):
        step()
        assert only(owner, "listens") == corrected


@pytest.mark.parametrize("change", CORRECTIONS.values(), ids=CORRECTIONS)
def test_own_exports_from_before_and_after_a_correction_add_nothing(owner, change):
    def export():
        return b"".join(owner.get("/api/v1/me/export/", headers={"Accept": "application/zip"}))

    import_table(PLAY, owner.user)
    before = export()
    corrected = patch(owner, "listens", only(owner, "listens"), change)
    for archive in (export(), before):
        assert upload(owner, archive)["report"]["duplicates"]
        assert only(owner, "listens") == corrected


def test_a_play_corrected_twice_and_merged_is_still_known(owner):
    import_table(PLAY, owner.user)
    import_table("artist,title\nA,Wrong too\nB,Right too")
    patch(owner, "listens", only(owner, "listens"), CORRECTIONS["song"])
    patch(owner, "listens", only(owner, "listens"), CORRECTIONS["time"])
    for title in ("Wrong", "Right"):
        corrections.merge(keep=Song.objects.get(title=f"{title} too"), drop=Song.objects.get(title=title))
    assert import_table(PLAY, owner.user)["duplicates"] == 1
    assert titles(owner, "listens") == ["Right too"]
    assert owner.send("listens", {"artist": "A", "title": "Wrong", "listened_at": "2024-03-01T10:04:00Z"})[
        "stored"
    ]
    for row in owner.read("listens")["results"]:
        owner.delete(f"/api/v1/listens/{row['id']}/")
    assert not FormerReport.objects.exists()


def test_the_next_list_follows_a_correction(owner):
    import_table(PLAY, owner.user)
    import_table("artist,title\nB,Right")
    training.train()
    assert owner.titles(mode="familiar") == ["Wrong"]
    patch(owner, "listens", only(owner, "listens"), CORRECTIONS["song"])
    assert owner.titles(mode="familiar") == ["Right"]
    patch(owner, "ratings", owner.send("ratings", CORRECTIONS["song"] | {"stars": 5}), {"stars": 1})
    assert "Right" not in owner.titles()


def test_a_moved_play_keeps_its_own_clock_and_follows_it(owner):
    owner.listen("One", "2024-03-01T09:00:00+09:00", played_seconds=10)
    row = only(owner, "listens")
    change = {
        "listened_at": "2024-03-02T20:00:00",
        "context": row["context"] | {"mood": "calm"},
        "skipped": False,
    }
    moved = patch(owner, "listens", row, change)
    assert moved["listened_at"] == "2024-03-02T11:00:00Z"
    assert moved["context"] == {"month": "mar", "time": "evening", "day": "weekend", "mood": "calm"}
    assert (moved["skipped"], moved["played_seconds"]) == (False, None)


@pytest.mark.parametrize(
    "change",
    [
        {"listened_at": "2999-01-01T00:00:00Z"},
        {"listened_at": "1960-01-01T00:00:00", "artist": "New", "title": "Song"},
        {"listened_at": "2024-03-02T10:00:00Z"},
        {"song": 999_999},
        {"title": "No artist"},
        {"context": {"mood": "peckish"}},
        {"skipped": None},
        {"stars": 3},
        [],
    ],
)
def test_a_bad_correction_changes_nothing(owner, change):
    owner.listen("One", "2024-03-01T10:00:00Z")
    owner.listen("One", "2024-03-02T10:00:00Z")
    before = owner.read("listens")
    assert patch(owner, "listens", before["results"][1], change, 400)["fields"]
    assert owner.read("listens") == before
    assert Song.objects.count() == 1


def test_a_corrected_rating_outlasts_its_import_and_replaces_no_other(owner):
    table = "artist,title,rating,mood\nA,One,2,sad"
    import_table(table, owner.user)
    corrected = patch(owner, "ratings", only(owner, "ratings"), {"stars": 4})
    import_table(table, owner.user)
    assert only(owner, "ratings") == corrected
    moved = patch(owner, "ratings", corrected, {"context": {"mood": "calm"}})
    undoing.undo(Import.objects.get())
    assert only(owner, "ratings") == moved
    assert (moved["id"], moved["stars"], moved["context"]) == (corrected["id"], 4, {"mood": "calm"})
    owner.send("ratings", {"song": moved["song"]["id"], "stars": 1, "context": {}})
    assert "context" in patch(owner, "ratings", moved, {"context": {}}, 400)["fields"]
    assert sorted(Rating.objects.values_list("stars", flat=True)) == [1, 4]


def test_an_old_batch_never_overwrites_a_newer_rating(owner):
    def rating(title, stars, second):
        return song(title) | {"stars": stars, "rated_at": f"2024-01-01T10:00:{second}Z"}

    batch = [
        rating("One", 3, "00.2"),
        rating("One", 1, "00.1"),
        rating("Two", 2, "00"),
        rating("Three", 2, "00"),
    ]
    counts = owner.send("ratings", [*batch, song("Four") | {"stars": 5, "rated_at": "2999-01-01T00:00:00Z"}])
    assert (counts["stored"], sorted(counts["skipped"].values())) == (3, [1, 1])
    assert owner.send("ratings", batch[2:]) == {"read": 2, "stored": 0, "duplicates": 2, "skipped": {}}
    assert owner.send("ratings", [rating("One", 4, "00.3")])["stored"] == 1
    owner.rate("Two", 5)
    assert owner.send("ratings", batch)["stored"] == 0
    assert owner.send("ratings", batch[0])["stars"] == 4
    assert dict(Rating.objects.values_list("song__title", "stars")) == {"One": 4, "Two": 5, "Three": 2}


def test_a_late_rating_takes_the_context_that_held_then(owner):
    owner.send("context", {"mood": "sad"})
    earlier = datetime.now(UTC) - timedelta(hours=1)
    owner.send("ratings", [song("Now") | {"stars": 4}, song("Then") | {"stars": 4, "rated_at": earlier}])
    assert [row["context"] for row in owner.read("ratings")["results"]] == [{"mood": "sad"}, {}]


def test_a_bad_batch_of_ratings_stores_nothing(owner):
    good = song("One") | {"stars": 3}
    assert list(owner.post("/api/v1/ratings/", [good, good | {"stars": 6}]).json()["fields"]) == ["1.stars"]
    assert owner.post("/api/v1/ratings/", [good] * 1_001).status_code == 400
    assert owner.post("/api/v1/ratings/", good | {"rated_at": "2999-01-01T00:00:00Z"}).status_code == 400
    assert owner.send("ratings", [])["read"] == 0
    assert not Rating.objects.exists()


def test_the_history_page_searches_and_jumps_in_local_time(listener, client):
    ann = listener("ann", time_zone="Asia/Tokyo")
    ann.listen("Early", "2024-03-01T14:00:00Z")
    ann.listen("Late", "2024-03-01T15:30:00Z")
    client.force_login(ann.user)

    def shown(query):
        page = client.get(f"/history/?{query}").text
        return [title for title in ("Early", "Late") if f">{title}<" in page]

    assert all(text in client.get("/history/").text for text in ("Saturday 2 March 2024", "00:30"))
    assert shown("until=2024-03-01") == shown("q=ear") == ["Early"]
    assert shown("skipped=true") == []
    assert shown("until=9999-12-31&page=99&q=%00&artist_id=x") == ["Early", "Late"]


def test_the_forms_correct_and_lead_back_to_the_same_search(browser, owner):
    import_table(PLAY, owner.user)
    import_table("artist,title\nB,Right")
    right, path = Song.objects.get(title="Right"), f"/history/{Listen.objects.get().pk}/"
    assert f'name="song" value="{right.pk}"' in browser.get(path, {"find": "rig"}).text
    form = {"song": right.pk, "listened_at": "2999-03-01T11:00", "activity": "driving"}
    refusal = browser.post(path, form)
    assert refusal.status_code == 400
    assert "time in the future" in refusal.text
    assert f'value="{right.pk}" checked' in refusal.text
    assert browser.post(f"{path}?q=a", form | {"listened_at": "2024-03-01T11:00"}).url == "/history/?q=a"
    listen = Listen.objects.get()
    assert (listen.song, listen.started_at.hour, listen.context) == (right, 11, "activity=driving")

    rating = owner.rate("One", 2, mood="sad")
    assert browser.post(f"/ratings/{rating['id']}/", {"stars": 5, "weather": "rain"}).url == "/ratings/"
    assert Rating.objects.values_list("stars", "context").get() == (5, "weather=rain")


def test_saving_a_play_unchanged_keeps_an_hour_that_came_twice(listener, client):
    ann = listener("ann", time_zone="Europe/Paris")
    ann.listen("One", "2024-10-27T01:30:00Z")
    client.force_login(ann.user)
    before = only(ann, "listens")
    form = {"song": before["song"]["id"], "listened_at": "2024-10-27T02:30"}
    assert client.post(f"/history/{before['id']}/", form).status_code == 302
    assert only(ann, "listens") == before
    assert not FormerReport.objects.exists()


def test_nobody_sees_or_corrects_what_is_anothers(browser, owner, outsider):
    outsider.listen("Secret", "2024-03-01T10:00:00Z")
    rating, listen = outsider.rate("Secret", 3), only(outsider, "listens")
    patch(owner, "ratings", rating, {"stars": 1}, 404)
    patch(owner, "listens", listen, {"skipped": True}, 404)
    for path in (f"/history/{listen['id']}/", f"/ratings/{rating['id']}/"):
        assert browser.get(path).status_code == browser.post(path).status_code == 404
    assert not any("Secret" in browser.get(path).text for path in ("/history/", "/ratings/", "/listening/"))


def test_pages_keep_names_as_text_and_ask_no_more_for_more_rows(browser, owner):
    def add(numbers):
        import_table("artist,title,tags\n" + "\n".join(f"<u>A,<u>{n},<u>tag{n}" for n in numbers))
        rows = [{"artist": "<u>A", "title": f"<u>{n}"} for n in numbers]
        owner.send(
            "listens", [row | {"listened_at": 1.7e9 + n * 1e5} for n, row in zip(numbers, rows, strict=True)]
        )
        owner.send("ratings", [row | {"stars": 4} for row in rows])

    def queries(path):
        browser.get(path)
        with CaptureQueriesContext(connection) as captured:
            reply = browser.get(path)
        assert reply.status_code == 200
        assert path.startswith("/api/") or ("<u>" not in reply.text and "&lt;u&gt;" in reply.text)
        return len(captured)

    add(range(2))
    artist = f"artists/{Artist.objects.get().pk}"
    paths = ["listening", "history", "ratings", artist]
    paths += [f"history/{Listen.objects.first().pk}", f"ratings/{Rating.objects.first().pk}"]
    paths += [f"api/v1/{path}" for path in ("stats", "listens", "ratings", artist, f"{artist}/songs")]
    few = {path: queries(f"/{path}/") for path in paths}
    add(range(2, 15))
    assert {path: queries(f"/{path}/") for path in paths} == few
