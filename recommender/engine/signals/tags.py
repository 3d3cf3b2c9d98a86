"""Songs with the tags of those on the listener's mind. It reaches songs that nobody has played."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Longs, Reals
from ..listener import Listener
from ..profiles.attributes import Attribute, Kind, Trait
from ..query import Cause, Why
from ..tally import Tally
from .contract import Pool, Signal, Term

LEADING_TAGS = 6
TELLING = 0.2  # a cosine


class Tags(Signal):
    terms = (Term("match", 0.2, 1.0), Term("tagged", 1, -0.5))

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.snapshot.styles.songs.columns) > 0 and len(listener.lately[0]) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._styles = listener.snapshot.styles
        tags, weights, self._sources = self._styles.songs.spread(*listener.lately)
        self._liked = Tally(tags, weights)
        self._length = np.sqrt(np.square(self._liked.sums).sum()) + np.float32(1e-6)

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        yield self._styles.charts.first_allowed(self._liked.top(0, LEADING_TAGS), depth, allowed)

    def _matches(self, pool: Pool) -> tuple[Tally, Longs]:
        tags, weights, songs = self._styles.songs.spread(pool.songs, np.ones(len(pool.songs), np.float32))
        return Tally(songs, weights * self._liked.at(tags)[0] / self._length, weights), tags

    def measure(self, pool: Pool) -> Sequence[Reals | Flags]:
        match, weights = self._matches(pool)[0].at(pool.songs)
        return [match, weights > 0]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        matches, tags = self._matches(pool)
        main_tags = np.where(matches.at(pool.songs)[0] >= TELLING, matches.mainly(0, tags, pool.songs), -1)
        causes = {tag: self._explain_tag(tag) for tag in set(main_tags.tolist()) - {-1}}
        song_ids = self.listener.catalogue.ids(pool.songs).tolist()
        return [
            cause if (cause := causes.get(tag)) and cause.anchor != song_id else None
            for tag, song_id in zip(main_tags.tolist(), song_ids, strict=True)
        ]

    def _explain_tag(self, tag: int) -> Cause:
        """Say that the user likes the tag if their history shows it, and otherwise cite one of its songs."""
        traits = (Trait(Attribute(Kind.TAG, tag), 1),)
        if self.listener.likes_trait(traits):
            return Cause(Why.TRAITS, traits=traits)
        source = self._liked.mainly(0, self._sources, np.array([tag]))
        return Cause(Why.SHARED_TAG, anchor=int(self.listener.catalogue.ids(source)[0]), traits=traits)
