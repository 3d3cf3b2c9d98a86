"""The variables of a profile, and how songs and contexts become values of them."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Indices, Longs
from ..context import FIELD, value_numbers
from ..features import SongFeatures, States


class Kind(IntEnum):
    RELEVANCE = 0
    CONTEXT = 1  # keyed by the dimension's place in the schema
    BAND = 2  # by the banding's place in `BANDINGS`
    TAG = 3  # by the tag's id


class Attribute(NamedTuple):
    kind: Kind
    key: int


class Trait(NamedTuple):
    """An attribute with a value: its place among those of a dimension or banding, or else 0 or 1."""

    attribute: Attribute
    value: int

    @property
    def describes_song(self) -> bool:
        """Whether it is something that a song has. Lacking a tag is not."""
        return self.attribute.kind == Kind.BAND or (self.attribute.kind == Kind.TAG and self.value == 1)


RELEVANCE = Attribute(Kind.RELEVANCE, 0)
OTHER = FIELD  # the value of a dimension that stands for all those that a profile does not tell apart


def observe(
    attributes: Sequence[Attribute], features: SongFeatures, songs: Indices, contexts: Longs | int
) -> States:
    """Song × attribute: the value of each, or -1 where it is unknown, as relevance always is."""
    values = np.full((len(songs), len(attributes)), -1, np.int8)
    if tags := {column: key for column, (kind, key) in enumerate(attributes) if kind == Kind.TAG}:
        values[:, list(tags)] = features.tag_states(np.array(list(tags.values())), songs)
    for column, (kind, key) in enumerate(attributes):
        if kind == Kind.BAND:
            values[:, column] = features.bands[key, songs]
        elif kind == Kind.CONTEXT:
            values[:, column] = value_numbers(np.asarray(contexts), key)
    return values


def songs_having(traits: Iterable[Trait], features: SongFeatures) -> Flags:
    """By song: whether it matches those of the traits that concern songs."""
    matching = features.is_described[:-1].copy()
    for (kind, key), value in traits:
        if kind == Kind.BAND:
            matching &= features.bands[key] == value
        elif kind == Kind.TAG:
            matching &= features.tagged(key, value)
    return matching
