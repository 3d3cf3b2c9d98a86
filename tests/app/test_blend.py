"""The default ranking, through the API and the commands."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from recommender.engine.evaluation import comparison
from recommender.engine.query import Algorithm, Why
from recommender.models import Rating
from recommender.reasons import CAUSES
from recommender.services import training
from tests.fixtures import import_table, song


def ago(**time):
    return (timezone.now() - timedelta(**time)).isoformat()


def listens(api, titles, minutes_ago, **more):
    body = [
        song(title) | {"listened_at": ago(minutes=minutes_ago + 4 * (len(titles) - at))} | more
        for at, title in enumerate(titles)
    ]
    api.send("listens", body)


def test_the_default_is_the_blend_and_it_says_why_in_a_listeners_words(owner):
    for day in range(1, 5):
        listens(owner, [f"Run {day}"], day * 1_440, artist="Pacer", context={"activity": "exercising"})
        listens(owner, [f"Rest {day}"], day * 1_440 - 300, artist="Idler", context={"activity": "relaxing"})
    first, *_ = results = owner.read("recommendations", activity="exercising")["results"]
    assert results == owner.read("recommendations", activity="exercising", algorithm="blend")["results"]
    assert (first["stage"], first["song"]["artist"]) == ("blend", "Pacer")
    assert "You often play this artist when exercising" in first["reasons"]


def test_every_cause_has_words():
    assert set(CAUSES) == set(Why) - {Why.SAME_ARTIST, Why.PLAYED_TOGETHER}


def test_tags_as_people_write_them_meet_an_activity_without_history(owner):
    rows = [
        f"A{n},{kind} {n},{tags}"
        for n in range(12)
        for kind, tags in (("Loud", "Drum & Bass"), ("Soft", "Chill-Out"))
    ]
    import_table("\n".join(["artist,title,tags", *rows]))
    training.train()
    assert {title[:4] for title in owner.titles(n=10, activity="exercising")} == {"Loud"}
    assert {title[:4] for title in owner.titles(n=10, mood="calm")} == {"Soft"}


def test_others_plays_count_before_the_next_training(owner, outsider):
    listens(owner, ["Old"], 9_000)
    training.train()
    listens(outsider, [f"Track {number}" for number in range(300)], 60)
    listens(owner, ["Track 7", "Track 8"], 1)
    assert owner.titles(n=1, mode="discover") == ["Track 9"]


@pytest.mark.parametrize("trained", [False, True])
def test_private_plays_are_no_example_to_others(owner, outsider, trained):
    listens(owner, ["Old"], 9_000)
    outsider.send("me/privacy", {"private": True})
    training.train()
    listens(outsider, [f"Track {number}" for number in range(300)], 60)
    if trained:
        training.train()
    listens(owner, ["Track 7", "Track 8"], 1)
    assert owner.titles(mode="discover") == []
    assert outsider.read("recommendations")["results"][0]["stage"] == "blend"


def test_songs_shown_on_earlier_days_sink_and_todays_report_changes_nothing(owner):
    listens(owner, list("ABCDEFGH"), 20 * 1_440)
    results = owner.read("recommendations")["results"]
    first = results[0]["song"]
    for _ in range(5):
        assert owner.post("/api/v1/showings/", {"songs": [first["id"]]}).status_code == 204
        owner.post("/api/v1/showings/", {"songs": [first["id"]], "shown_at": ago(days=2)})
    assert owner.read("recommendations")["results"] == results
    for days in range(3, 9):
        owner.post("/api/v1/showings/", {"songs": [first["id"]], "shown_at": ago(days=days)})
    assert owner.titles()[-1] == first["title"]
    assert owner.post("/api/v1/showings/", {"songs": [1], "shown_at": ago(days=-1)}).status_code == 400


def test_more_like_this_song(owner, client):
    import_table("artist,title,tags\nA,Seed,dub\nA,Sibling,\nB,Kin,dub\nC,Other,polka\nD,Another,polka")
    training.train()
    seed = owner.read("songs", q="Seed")["results"][0]["id"]
    found = {e["song"]["title"]: e["reasons"] for e in owner.read("recommendations", like=seed)["results"]}
    assert set(found) == {"Sibling", "Kin"}
    assert (found["Sibling"][0], found["Kin"]) == ("By the same artist", ["Both are dub songs"])
    client.force_login(owner.user)
    assert "Both are dub songs" in client.get(f"/songs/{seed}/").text
    untrained = owner.send("songs", {"artist": "B", "title": "Newest"})["id"]
    assert owner.titles(like=untrained) == ["Kin"]
    assert "No song has id" in owner.get("/api/v1/recommendations/", {"like": 10**6}).json()["fields"]["like"]


TABLE = "user,artist,title,timestamp,rating\n" + "\n".join(
    [
        f"u{who},A{song},S{song},2024-03-{day:02}T10:{4 * step:02}:00Z,"
        for who in range(6)
        for day in range(1, 21)
        for step in range(5)
        for song in [(7 * day + 3 * who) % 40 + step]
    ]
    + [
        f"r{who},A{song},S{song},,{1 + (song + who % 2) % 5}"
        for who in range(12)
        for song in range(who, 30 + who)
    ]
)


def evaluate(*arguments):
    call_command("evaluate", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def test_evaluate_compares_every_algorithm_on_every_split_that_the_data_allows(db):
    with pytest.raises(CommandError, match="Too little to go on"):
        evaluate()
    import_table(TABLE)
    tables = {table["split"]: table for table in json.loads(evaluate("--json", "--questions=25"))}
    assert list(tables) == [
        "later sittings, mix",
        "later sittings, discover",
        "hidden likes, discover",
        "pair-grouped folds",
        "random folds",
    ]
    rows = {row["algorithm"]: row for row in tables["later sittings, mix"]["rows"]}
    assert list(rows) == list(Algorithm)
    blend = rows["blend"]
    assert 0 < blend["accuracy"]["low"] < blend["accuracy"]["value"] < blend["accuracy"]["high"] < 1
    assert rows["top-rated"]["against_blend"]["high"] < 1
    assert (0 < blend["coverage"] <= 1, blend["variety"]) == (True, 10)


def test_of_very_many_ratings_evaluate_asks_for_one_fold(db, monkeypatch):
    import_table(TABLE)
    monkeypatch.setattr(comparison, "MOST_RATINGS", 20)
    monkeypatch.setattr(comparison, "ONE_FOLD", 10)
    table = json.loads(evaluate("--json", "--questions=10"))[-1]
    assert (table["split"], 10 <= table["questions"] <= 12) == ("random folds", True)
    assert all(0 < row["accuracy"]["value"] < 4 for row in table["rows"])


@pytest.mark.slow
def test_evaluate_reads_a_file_and_leaves_the_instance_alone(db, tmp_path):
    (path := tmp_path / "table.csv").write_text(TABLE)
    assert "Pair-grouped folds: 360 questions" in evaluate(str(path))
    assert not Rating.objects.exists()
    with pytest.raises(CommandError, match=r"missing\.csv"):
        evaluate(str(tmp_path / "missing.csv"))
