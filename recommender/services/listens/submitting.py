"""Listens that a client sends, perhaps late and perhaps more than once."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from accounts.models import User
from recommender.contexts import pack
from recommender.engine.context import Context
from recommender.importers.records import Spelling
from recommender.selectors.context import stated_contexts

from .. import catalogue, history
from ..history import Counts
from .matching import Play, is_skip
from .recording import record


class Submission(NamedTuple):
    """A listen as a client gives it. Without a context, it takes the one that held when it was played."""

    song: int | Spelling
    listened_at: datetime
    context: Context | None = None
    skipped: bool | None = None
    played_seconds: int | None = None
    lasted_seconds: int | None = None  # see `StopReport`


def submit(submissions: Sequence[Submission], *, user: User, source: str) -> Counts:
    usable, counts = history.plausible(submissions, lambda submission: submission.listened_at)
    songs = catalogue.songs_meant([submission.song for submission in usable], user)
    held = stated_contexts(user, [submission.listened_at for submission in usable])
    plays = [
        Play(
            user.pk,
            *songs[song],
            int(at.timestamp()),
            history.local_offset(at),
            seconds,
            is_skip(skipped, seconds),
            pack(context_then if context is None else context),
            lasted,
        )
        for (song, at, context, skipped, seconds, lasted), context_then in zip(usable, held, strict=True)
    ]
    precise_starts = {play: given.listened_at.timestamp() for play, given in zip(plays, usable, strict=True)}
    counts.add(record(plays, source=source, precise_starts=precise_starts))
    return counts
