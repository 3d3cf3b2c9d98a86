"""Every listener's profile, as flat arrays for the snapshot. An unchanged one is carried over."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import islice
from math import log2, prod
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Flags, Floats, Ints, Longs, chained, replaced, spans
from ..features import SongFeatures
from ..history import History
from ..networks.bayesian import BayesianNetwork
from ..networks.options import Learner
from ..parameters import Parameters
from .attributes import Attribute, Kind
from .judgements import FEWEST_SONGS, Judgements
from .profile import Profile


class Profiles(NamedTuple):
    digests: Longs  # of what each listener's profile was learned from; 0 for none
    shape_starts: Longs
    shapes: Ints  # for each variable: kind, key, then its values and its parents, each after their number
    table_starts: Longs
    tables: Floats
    learned: int  # how many this run learned, rather than carried over

    @classmethod
    def train(
        cls,
        history: History,
        wanted: Flags,
        features: SongFeatures,
        song_ids: Longs,
        parameters: Parameters,
        previous: Self | None,
    ) -> Self:
        digests, learned = np.zeros(history.listener_count, np.int64), 0
        shapes, tables = [np.empty(0, np.int32)] * len(digests), [np.empty(0, np.float32)] * len(digests)
        known = {digest: row for row, digest in enumerate(previous.digests.tolist())} if previous else {}
        for listener in np.flatnonzero(wanted & _promising(history, features)).tolist():
            judged = Judgements.of(history.of(listener), features)
            if not judged.suffice:
                continue
            digests[listener] = digest = _digest(judged, features, song_ids, parameters)
            if previous and digest in known:
                shapes[listener], tables[listener] = previous._packed(known[digest])
            elif profile := Profile.learn(judged, features, parameters, Learner(parameters.learner)):
                shapes[listener], tables[listener] = _pack(profile)
                learned += 1
        return cls(
            digests,
            np.cumsum([0, *map(len, shapes)]),
            np.concatenate([np.empty(0, np.int32), *shapes]),
            np.cumsum([0, *map(len, tables)]),
            np.concatenate([np.empty(0, np.float32), *tables]),
            learned,
        )

    @classmethod
    def assemble(cls, rows: Longs, blocks: Sequence[Self], kept: Self | None, kept_rows: Longs) -> Self:
        """`blocks` have the profiles of `rows`. Others have their `kept_rows` of older ones, or none."""
        empty = np.zeros(2, np.int64)
        nobody = cls(empty[:1], empty, np.empty(0, np.int32), empty, np.empty(0, np.float32), 0)
        parts = [nobody, *([kept] if kept else []), *blocks]
        taken = replaced(kept_rows, len(kept.digests) if kept else 0, rows)
        shape_starts, shapes = spans(chained([part.shape_starts for part in parts]), taken)
        table_starts, tables = spans(chained([part.table_starts for part in parts]), taken)
        return cls(
            np.concatenate([part.digests for part in parts])[taken],
            shape_starts,
            np.concatenate([part.shapes for part in parts])[shapes],
            table_starts,
            np.concatenate([part.tables for part in parts])[tables],
            sum(block.learned for block in blocks),
        )

    def of(self, listener: int) -> Profile | None:
        shape, tables = self._packed(listener)
        return _unpack(shape.tobytes(), tables.tobytes()) if len(shape) else None

    def _packed(self, row: int) -> tuple[Ints, Floats]:
        return (
            self.shapes[self.shape_starts[row] : self.shape_starts[row + 1]],
            self.tables[self.table_starts[row] : self.table_starts[row + 1]],
        )


def _promising(history: History, features: SongFeatures) -> Flags:
    """The listeners with enough records of described songs to be worth a closer look."""

    def described(starts: Longs, songs: Ints) -> Longs:
        return np.diff(np.searchsorted(np.flatnonzero(features.describes(songs)), starts))

    records = described(history.rating_starts, history.ratings["song"]) + described(
        history.play_starts, history.plays["song"]
    )
    return records >= FEWEST_SONGS


def _digest(judged: Judgements, features: SongFeatures, song_ids: Longs, parameters: Parameters) -> int:
    # The contrast follows the catalogue only loosely: it is drawn again when that grows by about two fifths.
    digest = blake2b(repr((parameters, int(2 * log2(len(features.described))))).encode(), digest_size=7)
    for array in (
        song_ids[judged.songs],
        *judged[1:],
        features.bands[:, judged.songs],
        *features.tags.take(judged.songs),
    ):
        digest.update(array.tobytes())
    return int.from_bytes(digest.digest()) + 1


def _pack(profile: Profile) -> tuple[Ints, Floats]:
    shape = [len(profile.attributes)]
    for attribute, values, parents in zip(
        profile.attributes, profile.values, profile.network.parents, strict=True
    ):
        shape += [*attribute, len(values), *values, len(parents), *parents]
    return np.array(shape, np.int32), np.concatenate(
        [table.ravel() for table in profile.network.tables], dtype=np.float32
    )


@lru_cache(256)  # with its junction tree, which takes longer to build than to ask
def _unpack(shape: bytes, packed_tables: bytes) -> Profile:
    numbers: Iterator[int] = iter(np.frombuffer(shape, np.int32).tolist())
    flat = np.frombuffer(packed_tables, np.float32)
    attributes, values, parents = [], [], []
    for _ in range(next(numbers)):
        attributes.append(Attribute(Kind(next(numbers)), next(numbers)))
        values.append(list(islice(numbers, next(numbers))))
        parents.append(tuple(islice(numbers, next(numbers))))
    cardinalities = tuple(map(len, values))
    axes = [
        [cardinalities[member] for member in (*family, variable)] for variable, family in enumerate(parents)
    ]
    pieces = np.split(flat.astype(np.float64), np.cumsum([prod(sizes) for sizes in axes])[:-1])
    tables = tuple(piece.reshape(sizes) for piece, sizes in zip(pieces, axes, strict=True))
    return Profile(attributes, values, BayesianNetwork(cardinalities, tuple(parents), tables))
