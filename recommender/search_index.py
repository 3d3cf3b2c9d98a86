"""The words of some songs, as sorted arrays in which every word that starts alike is one slice.

The arrays are stored. A change to them, or to what a song is filed under, needs a migration that fills them.
"""

import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .engine.arrays import Flags, Ints, Longs, offsets, owners
from .identity import words

Closeness = NDArray[np.uint8]
Terms = NDArray[np.bytes_]

COLUMNS = ("id", "artist", "artist__name", "credit", "title")  # of a song, as `Segment.of` takes them
MOST_WORDS = 12
WORD_BYTES = 22  # of UTF-8; the rest of a longer word is ignored
TERM = np.dtype(f"S{WORD_BYTES + 2}")  # a role, a word, and room for a byte that ends a range
EXACT = 128  # more than any other closeness, with any fame

# A term starts with the role of its word. The first word of a name counts for more than the others.
ROLES = ARTIST_START, TITLE_START, ARTIST, OTHER = b"A", b"T", b"a", b"o"

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, in which a word may begin at any letter.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]"
)
_PUNCTUATED = re.compile(r"\w[^\w\s'’]+\w")  # AC/DC, Jay-Z, Y.M.C.A.
_NOTES = re.compile(r"(?<=\S)\s(?:[(\[]|-\s).*")  # (Live), - 2009 Remaster


class Question(NamedTuple):
    """What was typed, in the form that each segment needs."""

    bounds: Terms
    spans: list[tuple[int, int, int]]  # (closeness, role, 0 for the word itself or 1 for longer ones), rising
    name: int  # of all the words together
    pairs: list[int]  # the sums of the names on both sides of each space
    artists_only: bool

    @classmethod
    def of(cls, typed: Sequence[str], *, artists_only: bool = False) -> Self:
        spans = [
            (2 + role.isupper() - longer, ROLES.index(role), longer)
            for role in ((ARTIST_START, ARTIST) if artists_only else ROLES)
            for longer in (0, 1)
        ]
        pairs = [_name(typed[:at]) + _name(typed[at:]) for at in range(1, len(typed))]
        return cls(bounds(typed), sorted(spans), _name(typed), pairs, artists_only)


class Segment(NamedTuple):
    ids: Ints
    artists: Ints
    artist_names: Longs  # as `_name` gives them
    title_names: Longs
    lengths: NDArray[np.uint8]  # of the titles

    terms: Terms  # ascending
    starts: Ints  # where each term's places begin, and the last one's end
    places: Ints  # among this segment's songs

    @classmethod
    def of(cls, songs: Iterable[tuple[int, int, str, str, str]]) -> Self:
        rows, counts = [], []
        terms: list[bytes] = []
        for song, artist, name, credit, title in songs:
            artist_terms, artist_name = _artist(name, credit)
            title_terms = _terms(title, TITLE_START, OTHER)
            title_name = _name(words(_NOTES.sub("", title)).split())
            rows.append((song, artist, artist_name, title_name, min(len(title), 255)))
            counts.append(len(artist_terms) + len(title_terms))
            terms += artist_terms
            terms += title_terms
        ids, artists, artist_names, title_names, lengths = np.array(rows, np.int64).reshape(-1, 5).T.copy()
        by_song = ids.astype(np.int32), artists.astype(np.int32), artist_names, title_names
        distinct, numbers = np.unique(np.array(terms, TERM), return_inverse=True)
        places = np.repeat(np.arange(len(rows), dtype=np.int32), counts)
        return cls._of([*by_song, lengths.astype(np.uint8)], distinct, numbers, places)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        distinct, numbers = np.unique(np.concatenate([part.terms for part in parts]), return_inverse=True)
        numbers = np.repeat(numbers, np.concatenate([np.diff(part.starts) for part in parts]))
        firsts = np.cumsum([0, *(len(part.ids) for part in parts[:-1])], dtype=np.int32)
        places = np.concatenate([part.places + first for part, first in zip(parts, firsts, strict=True)])
        by_song = [np.concatenate(column) for column in zip(*(part.by_song for part in parts), strict=True)]
        return cls._of(by_song, distinct, numbers, places)

    @classmethod
    def _of(cls, by_song: list[Any], terms: Terms, numbers: Longs, places: Ints) -> Self:
        """From the number of the term at each place."""
        entries = np.sort(numbers.astype(np.int64) << 32 | places)
        starts = offsets(entries >> 32, len(terms)).astype(np.int32)
        arrays: list[Any] = [*by_song, terms, starts, entries.astype(np.int32)]
        return cls(*arrays)

    @property
    def by_song(self) -> tuple[NDArray[Any], ...]:
        return self.ids, self.artists, self.artist_names, self.title_names, self.lengths

    def where(self, keep: Flags) -> Self:
        """Only these songs. No word of the others stays behind."""
        kept = keep[self.places]
        numbers = owners(self.starts.astype(np.int64))[kept]
        used = np.bincount(numbers, minlength=len(self.terms)) > 0
        places = (np.cumsum(keep, dtype=np.int32) - 1)[self.places[kept]]
        by_song = [column[keep] for column in self.by_song]
        return self._of(by_song, self.terms[used], (np.cumsum(used) - 1)[numbers], places)

    def as_row(self) -> dict[str, int | bytes]:
        np.savez(file := io.BytesIO(), *self)
        first, last = int(self.ids.min()), int(self.ids.max())
        return {"size": len(self.ids), "first_song": first, "last_song": last, "packed": file.getvalue()}

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> Self:
        return cls(*np.load(io.BytesIO(packed), allow_pickle=False).values())

    def match(self, question: Question) -> Closeness:
        """For each song: 0 unless it has every word, and `EXACT` if they are its very name."""
        total = np.ones(len(self.ids), np.uint8)
        for edges in self.edges(question.bounds).swapaxes(0, 1).tolist():
            closeness = np.zeros_like(total)
            for value, role, longer in question.spans:
                first, last = edges[role][longer : longer + 2]
                if first < last:
                    closeness[self.places[first:last].astype(np.intp)] = value
            total = (total + closeness) * np.logical_and(total, closeness)
            if not total.any():
                break
        exact = self.artist_names == question.name
        if not question.artists_only:
            exact |= self.title_names == question.name
            if question.pairs and len(found := np.flatnonzero(total > 0)):
                both = self.artist_names[found] + self.title_names[found]
                exact[found[np.isin(both, question.pairs, kind="sort")]] = True
        total[exact] = EXACT
        return total

    def edges(self, wanted: Terms) -> Ints:
        """Where each of the `bounds` falls in `places`."""
        return self.starts[self.terms.searchsorted(wanted)]


def bounds(typed: Sequence[str]) -> Terms:
    """Role × word × (the word, past the word, past all that start with it)."""
    ends = np.array([_cut(word) + end for word in typed for end in (b"", b"\x01", b"\xff")], TERM)
    terms: Terms = np.strings.add(np.array(ROLES)[:, None], ends).astype(TERM)
    return terms.reshape(len(ROLES), len(typed), 3)


def typed_words(text: str) -> list[str]:
    return words(text).split()[:MOST_WORDS]


@lru_cache(maxsize=16_384)
def _artist(name: str, credit: str) -> tuple[set[bytes], int]:
    own = words(name).split()
    terms = _terms(name, ARTIST_START, ARTIST) | {ARTIST_START + _cut("".join(_without_article(own)))}
    if credit != name:
        terms |= _terms(credit, OTHER, OTHER) - _terms(name, OTHER, OTHER)
    return terms, _name(own)


def _terms(name: str, start: bytes, role: bytes) -> set[bytes]:
    found = (normalised := words(name)).split()
    first = "".join(_without_article(found)[:1])
    if not name.isascii() and _UNSPACED.search(normalised):
        letters = [(word, letter) for word in found for letter in _UNSPACED.finditer(word)]
        found += [word[at:] for word, letter in letters for at in letter.span() if at < len(word)]
    if _PUNCTUATED.search(name):
        found += [words(part).replace(" ", "") for part in name.split() if _PUNCTUATED.search(part)]
    return {(start if word == first else role) + _cut(word) for word in found}


def _cut(word: str) -> bytes:
    return word.encode(errors="surrogatepass")[:WORD_BYTES]


def _without_article(name: Sequence[str]) -> Sequence[str]:
    return name[1:] if len(name) > 1 and name[0] == "the" else name


def _name(parts: Sequence[str]) -> int:
    """A number that is equal for names that differ only in their spaces, or by a leading "the"."""
    joined = "".join(_without_article(parts)).encode(errors="surrogatepass")
    return int.from_bytes(blake2b(joined, digest_size=7).digest())
