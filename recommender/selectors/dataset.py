"""Everyone's rows as the engine's arrays, for training."""

from zoneinfo import ZoneInfo

import numpy as np
from django.db.models import Count, Max, QuerySet, Sum

from accounts.models import User
from recommender import bulk
from recommender.engine.arrays import Longs
from recommender.engine.catalogue import Catalogue
from recommender.engine.dataset import NO_DATA, Dataset
from recommender.engine.history import PLAY, RATING, Events
from recommender.engine.parameters import DEFAULTS
from recommender.engine.plan import Block
from recommender.identity import digest
from recommender.models import (
    ArtistTotal,
    HistoryVersion,
    Listen,
    PlayTotal,
    Rating,
    Similars,
    Song,
)
from recommender.prepared import Ids, Prepared

from . import artists, facts, features, links, timbre
from .ledger import Ledger, Roster
from .privacy import private_listener_ids

_CATALOGUE_COLUMNS = "pk", "artist", "work"
_SONGS = Prepared(Song.objects.filter(pk__in=Ids("songs")).order_by("pk").values_list(*_CATALOGUE_COLUMNS))


def fingerprint() -> str:
    """Changes whenever training would read something else, however the change was made."""
    histories = HistoryVersion.objects.values_list("user__time_zone").order_by("user__time_zone")
    return digest(
        str(list(histories.annotate(Count("pk"), Sum("pk"), Sum("revision")))),
        str((Song.objects.count(), Song.objects.aggregate(Max("changed_at")), Similars.objects.count())),
        str(DEFAULTS),
    )


def size() -> int:
    """At least as many as there are ratings and plays, without counting them."""
    kinds = Rating, Listen, PlayTotal, ArtistTotal
    return sum(kind.objects.aggregate(last=Max("pk", default=0))["last"] for kind in kinds)


def read() -> Dataset:
    """Everything, in this process."""
    roster = Roster.read()
    everyone = Ledger.join(roster, [Ledger.read(Block(0, 1), roster, None)])
    return with_listening(songs_alone(), everyone)._replace(timbre=timbre.source())


def songs_alone() -> Dataset:
    songs = catalogue(Song.objects.all())
    return NO_DATA._replace(catalogue=songs, features=features.read(songs.ids))


def with_listening(songs: Dataset, ledger: Ledger) -> Dataset:
    """Timbre is left out: it is read a batch at a time, by the step that needs it."""
    by_artist = facts.of(((*row, "", 0, 0, 0) for row in artists.totals_as_song_plays()), ZoneInfo("UTC"))
    ratings, plays = ledger.ratings, np.append(ledger.plays, by_artist) if len(by_artist) else ledger.plays
    return songs._replace(
        listener_ids=ledger.roster.listener_ids,
        ratings=Events(ratings["user"].astype(np.int64), facts.as_records(ratings, RATING)),
        plays=Events(plays["user"].astype(np.int64), facts.as_records(plays, PLAY)),
        reference_ids=list(User.objects.filter(kind=User.Kind.REFERENCE).values_list("pk", flat=True)),
        friendships=links.friendships(),
        similars=links.similars(np.append(ratings["song"], plays["song"])),
        private_ids=private_listener_ids(),
    )


def catalogue_of(song_ids: Longs) -> Catalogue:
    rows = _SONGS(songs=song_ids.tolist()) if len(song_ids) else []
    return Catalogue(*np.array(rows, np.int64).T.copy()) if rows else NO_DATA.catalogue


def catalogue(songs: QuerySet[Song], limit: int | None = None) -> Catalogue:
    return Catalogue(*bulk.columns(songs.order_by("pk")[:limit], _CATALOGUE_COLUMNS, np.int64))
