"""A database from before blocks and the search index, with rows in it, through every later migration."""

from datetime import UTC, datetime

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from accounts.models import User
from recommender.identity import identify
from recommender.services import training
from tests.fixtures import Api

BEFORE = [("accounts", "0002_private_listening"), ("recommender", "0004_players")]
AT = datetime(2024, 3, 1, 10, tzinfo=UTC)


def fill(apps):
    def add(model, **values):
        return apps.get_model("recommender", model).objects.create(**values)

    user, named = (
        apps.get_model("accounts", "User").objects.create(username="ann", folded_name="ann"),
        identify("Björk", "Jóga"),
    )
    artist = add("Artist", name="Björk", key=named.artist)
    song = add(
        "Song",
        credit="Björk",
        title="Jóga",
        artist=artist,
        key=named.song,
        work=named.work,
        search_text="joga",
    )
    add("HistoryVersion", user=user, revision=2, last_edit=2)
    add("StaleSong", user=user, song=song, revision=2, marked_at=AT)
    add("Rating", user=user, song=song, stars=4, rated_at=AT, source="api")
    add(
        "ListenReport",
        listen=add("Listen", user=user, song=song, started_at=AT, revision=1),
        started_at=AT,
        source="api",
    )
    add("SongTag", song=song, tag=add("Tag", key="jpop", name="j pop"), weight=1)
    add("TrainingRun", finished_at=AT)


def test_an_upgrade_keeps_the_history_and_indexes_the_songs(transactional_db):
    executor = MigrationExecutor(connection)
    try:
        executor.migrate(BEFORE)
        fill(executor.loader.project_state(BEFORE).apps)
    finally:
        MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())

    ann = Api(User.objects.get())
    (song,) = ann.read("songs", q="bjork jog")["results"]
    assert song["tags"] == ["j-pop"]
    assert ann.read("ratings", q="joga")["results"][0]["stars"] == 4
    assert ann.send("listens", {"song": song["id"], "listened_at": AT})["duplicates"] == 1
    for _ in ("without a snapshot", "with one"):
        assert (ann.titles(mode="familiar"), ann.read("stats")["plays"]) == (["Jóga"], 1)
        training.train()
