"""`profile`: songs by P(relevant | their features, the context)."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..arrays import Flags, Longs
from ..context import value_code
from ..listener import Listener
from ..popularity import appeal
from ..query import Evidence, Stage
from ..ranking import Admit, Proposal
from .attributes import Kind, Trait, observe
from .profile import Profile

TIE_BREAK = 1e-6
MOST_TRAITS = 2
TELLING = 0.02  # the least that a trait must add to a probability to be given as a reason


def propose(listener: Listener, allowed: Flags, admit: Admit | None = None) -> Iterator[Proposal]:
    if not (profile := listener.profile):
        return
    snapshot = listener.snapshot
    features, popularity = snapshot.features, snapshot.popularity
    wanted = allowed[: len(popularity.overall)] & features.is_described[:-1]
    # A taste may lie far from what is popular.
    tags = np.array([key for kind, key in profile.attributes if kind == Kind.TAG], np.int64)
    leading, _, _ = snapshot.styles.charts.spread(tags, np.ones(len(tags)))
    near: Longs = np.concatenate([leading, listener.taste[0]], dtype=np.int64)
    for songs in popularity.shortlists(wanted, near[near < len(wanted)]):
        chances = profile.chances_of(features, songs, listener.moment.context)
        # As odds, so that a seed stirs the good songs among themselves and not with the poor ones.
        odds = chances / np.maximum(1 - chances, 1e-12) * (1 + TIE_BREAK * appeal(popularity.overall, songs))
        yield Proposal(Stage.PROFILE, songs, odds, partial(_explain, listener, profile), admit)


def _explain(listener: Listener, profile: Profile, songs: Longs) -> list[Evidence]:
    """Each song's chance, and those of its traits that, taken alone in this context, raise it most."""
    values = observe(profile.attributes, listener.snapshot.features, songs, listener.moment.context)
    columns = {attribute: column for column, attribute in enumerate(profile.attributes)}
    held = [trait for trait in profile.traits() if (values[:, columns[trait.attribute]] == trait.value).any()]
    present = [trait for trait in held if trait.attribute.kind == Kind.CONTEXT]
    traits = [trait for trait in held if trait.describes_song]
    # All of the context counts, but only the values that the profile tells apart are named.
    moment = [Trait(a, int(values[0, columns[a]])) for a in profile.attributes if a.kind == Kind.CONTEXT]
    usual, *alone = profile.chances(profile.table([moment, *([*moment, trait] for trait in traits)]))
    telling = [
        trait
        for chance, trait in sorted(zip(alone, traits, strict=True), reverse=True)
        if chance > usual + TELLING and listener.likes_trait([trait])
    ]
    context = sum(value_code(attribute.key, value) for attribute, value in present)

    def strongest(row: list[int]) -> tuple[Trait, ...]:
        return tuple(trait for trait in telling if row[columns[trait.attribute]] == trait.value)[:MOST_TRAITS]

    return [
        Evidence(context=context, chance=chance, traits=strongest(row))
        for chance, row in zip(profile.chances(values).tolist(), values.tolist(), strict=True)
    ]
