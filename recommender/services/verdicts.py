"""Verdicts that do not name their song: loves and hates by id, and bans of artists."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db import transaction

from accounts.models import User
from recommender import bulk
from recommender.importers.exports.kinds import LISTENBRAINZ
from recommender.importers.records import Pending, Record, Rejected, Spelling
from recommender.models import SongSpelling
from recommender.selectors.scrobbles import MBID

from . import blocks, catalogue, history, storing
from .gathering import Gatherer
from .reports import Report


def store_feedback(rows: Sequence[Pending], gatherer: Gatherer, *, user: User, origin: int) -> None:
    """ListenBrainz gives ids only: those of the listens beside it, or of the listener's earlier ones."""
    earlier = SongSpelling.objects.filter(song__in=user.listen_set.values("song")).exclude(source_ids="")
    known = {
        ids.removeprefix(MBID): Spelling(artist, title, album, ids.removeprefix(MBID))
        for ids, artist, title, album in earlier.values_list("source_ids", "artist", "title", "album")
    } | gatherer.known

    def records() -> Iterator[Record | Rejected]:
        for row, _, values, file in rows:
            if song := known.get(values["mbid"]) or known.get(values["msid"]):
                at = datetime.fromisoformat(values["at"]) if values["at"] else None
                yield Record(row, song, stars=int(values["stars"]), at=at)
            else:
                detail = "Feedback names a recording by its id, and none of your listens has that id."
                yield Rejected(row, "unknown recording", detail, file)

    storing.store(gatherer.gather(records()), gatherer, source=LISTENBRAINZ, origin=origin)


def store_bans(rows: Sequence[Pending], report: Report, *, user: User, origin: int) -> None:
    """An artist that the catalogue lacks is added, so that the block holds when their songs arrive."""
    for batch in history.giving_way(bulk.batches(rows, storing.SMALL_BATCH)):
        with transaction.atomic():
            artists = catalogue.artists_named([row.values["artist"] for row in batch])
            stored = [blocks.block(user=user, artist=artist, origin=origin)[1] for artist in artists]
            storing.tally(origin, sum(stored))
        report.count(stored)
