"""The stages that finish a list when its algorithm runs short."""

from collections.abc import Iterator

import numpy as np

from .arrays import Flags, Longs, locate, look_up, scatter
from .context import parts, within
from .listener import Listener
from .query import SMALLEST_CROWD, Evidence, Stage
from .ranking import Admit, Proposal
from .shared_taste import SharedTaste

CLOCK_WEIGHT = 0.1  # the clock says far less about what suits a moment than a stated value does


def liked_here(listener: Listener) -> Iterator[Proposal]:
    _, songs, points = listener.points_now
    yield Proposal(Stage.FAVOURITES, songs[points > 0], points[points > 0])

    is_common = SharedTaste(listener).is_common
    yield _popular_in_context(listener)._replace(admit=is_common)

    overall = listener.snapshot.popularity.overall
    liked = np.flatnonzero(overall > 0)
    yield Proposal(Stage.POPULAR, liked, overall[liked], admit=is_common)


def any_song(listener: Listener, allowed: Flags, admit: Admit | None) -> Iterator[Proposal]:
    popularity = listener.snapshot.popularity
    for songs in popularity.shortlists(allowed, np.arange(len(popularity.overall), len(allowed))):
        disliked = look_up(popularity.overall, songs) < 0
        yield Proposal(Stage.CATALOGUE, songs, (1 + scatter(songs, 1)) / (1 + disliked), admit=admit)


def _popular_in_context(listener: Listener) -> Proposal:
    popularity, moment = listener.snapshot.popularity, listener.moment
    values = np.array(parts(moment.context), np.int64)
    totals, strongest = np.zeros((2, len(popularity.overall)), np.float32)
    causes = np.zeros(len(totals), np.int64)
    for value, chart in zip(values.tolist(), locate(popularity.segments, values).tolist(), strict=True):
        if chart >= 0:
            songs, tallies = popularity.charts.row(chart)
            weight = 1 if within(moment.stated, value) else CLOCK_WEIGHT
            scores = tallies * np.float32(weight / tallies.max(initial=1))
            totals[songs] += scores
            # Naming the situation of one or two others would tell what they do and feel.
            told = (tallies - (locate(listener.own.songs, songs) >= 0) >= SMALLEST_CROWD) & (
                scores > strongest[songs]
            )
            causes[songs[told]], strongest[songs[told]] = value, scores[told]

    def explain(songs: Longs) -> list[Evidence]:
        return [Evidence(context=cause) for cause in causes[songs].tolist()]

    charted = np.flatnonzero(totals > 0)
    return Proposal(Stage.POPULAR_IN_CONTEXT, charted, totals[charted], explain)
