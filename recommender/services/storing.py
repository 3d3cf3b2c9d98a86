"""Stores the rows that an import has gathered, in short transactions, and counts them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F

from accounts.models import User
from recommender.contexts import NO_OFFSET, pack
from recommender.engine.arrays import Records
from recommender.importers.exports.kinds import NAMES
from recommender.importers.records import Rejected
from recommender.models import Import, Song
from recommender.selectors.context import stated_contexts
from recommender.selectors.songs import get_successor_ids

from . import history, listens, ratings, totals
from .gathering import UNKNOWN, Gatherer
from .reports import EXAMPLES, Progress, Report, unseen

BATCH = 5_000
SMALL_BATCH = 200  # of rows that take queries of their own


def store(
    rows: Records, gatherer: Gatherer, *, source: str, origin: int | None, progress: Progress = unseen
) -> None:
    """Store rows that the gatherer gave, and count them in its report."""
    contexts, done = list(gatherer.contexts), 0
    for first_source, number in gatherer.sources.items():
        for part in history.giving_way(_parts(rows[rows["source"] == number])):
            _store(part, contexts, gatherer.report, first_source or source, origin, exact=bool(first_source))
            done += len(part)
            progress("Storing", done / len(rows))


def tally(origin: int | None, stored: int) -> None:
    """In the transaction that stored the rows, so that a run that is cut off leaves a true count."""
    if origin and stored:
        Import.objects.filter(pk=origin).update(stored_since=F("stored_since") + stored)


def _parts(rows: Records) -> Iterator[Records]:
    """The rows in batches, by listener, and listens by time. Rows that may share a key stay together."""
    keyed = (rows["stars"] > 0) | rows["is_total"]
    for members, within in ((keyed, "song"), (~keyed, "time")):
        order = np.flatnonzero(members)
        order = order[np.lexsort((rows[within][order], rows["user"][order]))]
        starts = np.flatnonzero(
            np.diff(rows["user"][order], prepend=0) | np.diff(rows[within][order], prepend=0)
        )
        cuts = starts[np.flatnonzero(np.diff(starts // BATCH)) + 1]
        yield from (rows[part] for part in np.split(order, cuts) if len(part))


def _store(
    part: Records, contexts: list[str], report: Report, source: str, origin: int | None, *, exact: bool
) -> None:
    rated, counted, plays = [], [], []
    listen_times = {}
    successor_ids = get_successor_ids(set(part["song"].tolist()))  # merged since the rows were gathered
    for *row, listen_time, skipped, is_total in part.tolist():
        song, number, stars, count, offset, played, lasted, _, user, spelling, time = row
        context, offset = contexts[number], None if offset == NO_OFFSET else offset
        song = successor_ids.get(song, song)
        if stars:
            rated.append(ratings.ImportedRating(user, song, context, spelling, stars, time or None, offset))
        elif is_total:
            counted.append(totals.ImportedTotal(user, song, context, spelling, count, time or None))
        else:
            played, lasted = None if played == UNKNOWN else played, None if lasted == UNKNOWN else lasted
            skipped = listens.is_skip(skipped, played)
            plays.append(listens.Play(user, song, spelling, time, offset, played, skipped, context, lasted))
            if listen_time:
                listen_times[plays[-1]] = listen_time
    if plays and source in NAMES and not exact:  # other services know nothing of context
        plays = _in_context_then(plays)
    provenance: dict[str, Any] = {"source": source, "origin": origin}
    with transaction.atomic():
        counts = listens.record(plays, exact=exact, listen_times=listen_times, **provenance)
        if rated:
            counts.add(ratings.store_ratings(rated, on_superseded=partial(_cite, report), **provenance))
        if counted:
            counts.add(totals.store(counted, **provenance))
        tally(origin, counts.stored)
    report.counts.add(counts)


def _cite(report: Report, rating: ratings.ImportedRating) -> None:
    """By its song, since its row's number is no longer known."""
    if len(examples := report.examples[ratings.SUPERSEDED]) < EXAMPLES:
        detail = f"{rating.stars} of 5 stars for {Song.objects.get(pk=rating.song)}."
        examples.append(Rejected(0, ratings.SUPERSEDED, detail))


def _in_context_then(plays: list[listens.Play]) -> list[listens.Play]:
    """One listener's plays, each with the context that they had stated when it started."""
    user = User.objects.get(pk=plays[0].user)
    if not user.contextstatement_set.exists():
        return plays
    held = stated_contexts(user, [datetime.fromtimestamp(play.started_at, UTC) for play in plays])
    return [
        play._replace(context=pack(then)) if then else play for play, then in zip(plays, held, strict=True)
    ]
