"""Finds songs and artists by the starts of the words in their names, whatever the case and accents."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import BooleanField, F, Func, Model, QuerySet

from accounts.models import User
from recommender import bulk, snapshots
from recommender.engine.arrays import Flags, Floats, Indices, Longs
from recommender.models import Artist, Song
from recommender.search_index import WORD_BYTES, Closeness, Question, Segment, bounds, typed_words

from . import crowds, search_index, visibility
from .songs import TAGS

LISTED_IDS = 3_000  # up to here `narrow` looks rows up by song; past it, it tests each row
OWN = 32  # a song that the listener knows counts as much as one with this many times the listeners
UNHEARD = 0.1  # of a listener, for each of an artist's songs
SHORTEST_CORRECTED = 4  # letters
CORRECTIONS_TRIED = 3
CYRILLIC = "".join(map(chr, range(ord("а"), ord("я") + 1)))


class Ranking[Row: Model]:
    """All that matched, best first, for a paginator. Only the slice that is asked for is sorted and read."""

    def __init__(self, keys: Longs, read: Callable[[list[int]], Mapping[int, Row]]) -> None:
        self._keys, self._read = keys, read

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, span: slice) -> list[Row]:
        rows = self._read(ids := self.ids(span))
        return [rows[pk] for pk in ids if pk in rows]

    def ids(self, span: slice) -> list[int]:
        start, stop, _ = span.indices(len(self))
        if start >= stop:
            return []
        self._keys.partition(stop - 1)
        self._keys[:stop].partition(start)
        ids: list[int] = np.sort(self._keys[start:stop]).astype(np.int32).tolist()
        return ids


class Search:
    """One text. If no song matches it, one slip of a finger is forgiven, and `correction` says how.

    Without a `listener`, as in the admin, no song is hidden.
    """

    def __init__(self, text: str, listener: User | None = None) -> None:
        self._listener, self._segments = listener, search_index.segments()
        self._words, self.correction = typed_words(text), ""
        if not any(closeness.any() for closeness in self._closeness):
            for words in _corrections(self._segments, self._words):
                if any(map(np.any, closeness := self._match_visible(words))):
                    self._words, self._closeness, self.correction = words, closeness, " ".join(words)
                    break

    def songs(self) -> Ranking[Song]:
        keys = [np.empty(0, np.int64)]
        for segment, closeness in zip(self._segments, self._closeness, strict=True):
            if len(found := np.flatnonzero(closeness > 0)):
                ids = segment.ids[found]
                keys.append(_keys(ids, closeness[found], self._fame.take(ids), segment.lengths[found]))
        return Ranking(np.concatenate(keys), Song.objects.prefetch_related(TAGS).in_bulk)

    def artists(self) -> Ranking[Artist]:
        """Those who have songs. An artist is as well known as their songs together."""
        size = max((int(segment.artists.max()) for segment in self._segments), default=0) + 1
        best, fame = np.zeros(size, np.uint8), np.zeros(size, np.float32)
        matches = self._match_visible(self._words, artists_only=True)
        for segment, closeness in zip(self._segments, matches, strict=True):
            if len(found := np.flatnonzero(closeness > 0)):
                artists = segment.artists[found].astype(np.intp)
                best[artists] = closeness[found]
                np.add.at(fame, artists, self._fame.take(segment.ids[found]) - np.float32(1 - UNHEARD))
        ids = np.flatnonzero(best > 0)
        return Ranking(_keys(ids, best[ids], 1 + fame[ids], 0), Artist.objects.in_bulk)

    @cached_property
    def _closeness(self) -> list[Closeness]:
        return self._match_visible(self._words)

    def _match_visible(self, words: Sequence[str], *, artists_only: bool = False) -> list[Closeness]:
        matches = _match(self._segments, words, artists_only=artists_only)
        if len(self._is_hidden):
            for segment, closeness in zip(self._segments, matches, strict=True):
                found = np.flatnonzero(closeness > 0)
                closeness[found[self._is_hidden.take(segment.ids[found], mode="clip")]] = 0
        return matches

    @cached_property
    def _is_hidden(self) -> Flags:
        """By song id; the last flag stands for every higher id. Empty if no song is hidden."""
        if not (self._listener and len(song_ids := visibility.get_hidden_song_ids(self._listener))):
            return np.empty(0, np.bool_)
        flags = np.zeros(song_ids[-1] + 2, np.bool_)
        flags[song_ids] = True
        return flags

    @cached_property
    def _fame(self) -> Floats:
        """By song id: one more than its crowd at the last training, and more for the listener's own."""
        snapshot = snapshots.current().snapshot
        ids, fans = snapshot.catalogue.ids, crowds.others(snapshot, self._listener)
        last = max([*ids[-1:], *(segment.ids.max() for segment in self._segments)], default=0)
        fame = np.ones(last + 1, np.float32)
        heard = np.flatnonzero(fans > 0)
        fame[ids[heard]] += fans[heard]
        fame[ids[crowds.own(snapshot, self._listener)]] *= OWN
        return fame


def artists(text: str, most: int, listener: User | None = None) -> list[Artist]:
    return Search(text, listener).artists()[:most]


def narrow[Row: Model](rows: QuerySet[Row], text: str, song: str = "song") -> QuerySet[Row]:
    """The rows whose song matches, with no slip forgiven. `song` is the path to it, blank for songs."""
    if not (words := typed_words(text)):
        return rows
    segments, path = search_index.segments(), song or "pk"
    found = zip(segments, _match(segments, words), strict=True)
    ids = np.concatenate(
        [np.empty(0, np.int32), *(part.ids.compress(closeness) for part, closeness in found)]
    )
    if len(ids) <= LISTED_IDS:
        listed = np.sort(ids).tolist()
        # Under a LIMIT, PostgreSQL may go through all of a subquery for each row. It hashes a list.
        return rows.filter(**{f"{path}__in": bulk.among(listed) if connection.vendor == "sqlite" else listed})
    flags = np.zeros(ids.max() + 2, np.bool_)
    flags[ids] = True
    return rows.filter(_Flagged(path, flags.tobytes()))


class _Flagged(Func):
    """Whether a column is among very many ids, at the cost of neither a join nor a list."""

    output_field = BooleanField()

    def __init__(self, path: str, flags: bytes) -> None:
        super().__init__(F(path))
        self.flags = flags  # 0 or 1 for each id; the last stands for every higher one

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        column, params = compiler.compile(self.source_expressions[0])
        return f"substr(%s, {column}, 1) = x'01'", [self.flags[1:], *params]

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        column, params = compiler.compile(self.source_expressions[0])
        bits = np.packbits(np.frombuffer(self.flags, np.bool_), bitorder="little").tobytes()
        # With `<>` the planner expects most rows to pass, and so reads them in the order asked for.
        return f"get_bit(%s, LEAST({column}, {len(self.flags) - 1})) <> 0", [bits, *params]


def _match(
    segments: Sequence[Segment], words: Sequence[str], *, artists_only: bool = False
) -> list[Closeness]:
    question = Question.of(words, artists_only=artists_only)
    return [segment.match(question) for segment in segments]


def _keys(ids: Indices, closeness: Closeness, fame: Floats, lengths: Indices | int) -> Longs:
    """Numbers that sort best first, and end in the id. A step of closeness is worth twice the fame."""
    points = (64 * (closeness + np.log2(fame))).astype(np.int32)
    return (lengths - (points << 8)).astype(np.int64) << 32 | ids


def _corrections(segments: Sequence[Segment], words: list[str]) -> Iterator[list[str]]:
    """The words, with the rarest long one changed by a letter into a word of the index; commonest first."""
    long = [word for word in words if word.isalpha() and SHORTEST_CORRECTED <= len(word) <= WORD_BYTES]
    if not (long and segments):
        return
    rarest = long[_counts(segments, long)[1].argmin()]
    counts = _counts(segments, near := sorted(_one_slip_from(rarest)))[0]
    for place in np.argsort(-counts, kind="stable")[:CORRECTIONS_TRIED]:
        if counts[place]:
            yield [near[place] if word == rarest else word for word in words]


def _counts(segments: Sequence[Segment], words: Sequence[str]) -> Longs:
    """How often each word occurs whole, and how often a word starts with it."""
    wanted = bounds(words)
    edges = np.sum([segment.edges(wanted) for segment in segments], axis=(0, 1))
    counts: Longs = (edges[:, 1:] - edges[:, :1]).T
    return counts


def _one_slip_from(word: str) -> set[str]:
    """With a letter dropped, added or changed, or two swapped."""
    letters = CYRILLIC if word[0] in CYRILLIC else ascii_lowercase
    near = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return near - {word}
