"""A process keeps a listener's long news, and a request reads only what followed it."""

import random
import time
from collections import Counter

import numpy as np
import pytest

from recommender import snapshots
from recommender.engine.history import PLAY, updated
from recommender.models import Song
from recommender.selectors import facts, live, news
from recommender.services import corrections, friends, history, training
from tests.fixtures import import_table

START = 1_700_000_000


def told(user):
    published = snapshots.current()
    revision = dict(zip(published.snapshot.listener_ids, published.revisions, strict=True)).get(user.pk, 0)
    found = news.since(user, int(revision), live.pulse(user), published.snapshot.catalogue)
    mentioned = {*found.ratings["song"].tolist(), *found.plays["song"].tolist()}
    return (
        found.ratings.tolist(),
        Counter(found.plays.tolist()),
        mentioned & set(found.songs.ids.tolist()),
        [] if found.friends is None else found.friends.tolist(),
        # With no revision, the snapshot has nothing of theirs to set aside.
        revision and (set(found.stale.tolist()), {*found.stale.tolist(), *found.rerated.tolist()}),
    )


@pytest.mark.parametrize("seed", range(4))
def test_kept_news_is_what_reading_it_all_gives(owner, outsider, monkeypatch, seed):
    dice, user, times = random.Random(seed), owner.user, iter(range(START, 2 * START, 3_600))
    outsider.rate("A", 5)

    def title():
        return dice.choice("ABCDEFGH")

    def forget(rows):
        history.forget(rows.filter(pk__in=dice.sample([0, *rows.values_list("pk", flat=True)], 1)))

    def merge():
        if len(songs := list(Song.objects.order_by("pk"))) > 4:
            keep, drop = dice.sample(songs, 2)
            corrections.merge(keep=keep, drop=drop)

    changes = 3 * [
        lambda: owner.listen(title(), next(times)),
        lambda: owner.rate(title(), dice.randint(1, 5), **dice.choice([{}, {"mood": "sad"}])),
    ] + [
        lambda: import_table(
            f"artist,title,plays\nArtist of {(name := title())},{name},{dice.randint(1, 9)}", user
        ),
        lambda: forget(user.listen_set.all()),
        lambda: forget(user.rating_set.all()),
        lambda: friends.accept(friends.invite(user=outsider.user), user=user),
        merge,
    ]
    monkeypatch.setattr(news, "LONG", 1 + seed)
    monkeypatch.setattr(news, "_kept", kept := {})
    for step in range(50):
        dice.choice(changes)()
        if step == 10 and seed % 2:
            training.train()
        with monkeypatch.context() as afresh:
            afresh.setattr(news, "_kept", {})
            expected = told(user)
        assert told(user) == expected
    assert kept


def test_an_untrained_import_is_read_once_and_dropped_later(owner, monkeypatch):
    rows = (f"Artist,Song {n % 30},{START + 300 * n}" for n in range(news.LONG))
    import_table("\n".join(["artist,title,timestamp", *rows]), owner.user)
    read, convert = [], facts.of
    monkeypatch.setattr(facts, "of", lambda rows, zone: read.append(len(rows)) or convert(rows, zone))
    owner.titles()
    owner.listen("New", START - 999)
    assert "New" in owner.titles(mode="familiar", n=100, per_artist=0)
    assert owner.read("stats", period="all")["plays"] == news.LONG + 1
    assert [count for count in read if count] == [news.LONG, 1, 1]

    later = time.monotonic() + news.KEPT_FOR + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    owner.titles()
    assert read[-1] == news.LONG + 1


@pytest.mark.parametrize("seed", range(20))
def test_new_records_join_the_old_in_order_of_song(seed):
    dice = np.random.default_rng(seed)
    old, new = (np.zeros(size, PLAY) for size in dice.integers(0, 30, 2))
    old["song"], new["song"] = np.sort(dice.integers(0, 9, len(old))), dice.integers(0, 9, len(new))
    old["time"], new["time"] = np.arange(len(old)), 100 + np.arange(len(new))
    stale = dice.integers(0, 9, seed % 3)
    expected = sorted([row for row in old.tolist() if row[0] not in stale] + new.tolist())
    assert updated(old, stale, new).tolist() == expected
