"""The few statements that sum up a profile, such as "fast electronic songs when exercising: 86%"."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ..context import value_code, within
from ..listener import Listener
from .attributes import Kind, Trait, observe
from .profile import Profile

MOST_LIKES, MOST_DISLIKES = 7, 5
BROAD_PLACES = 2  # of those, kept for findings about no context
FEWEST_WITNESSES = 3  # judgements that agree with a finding
NOTABLE = 0.4  # its distance from the listener's usual chance of liking a song, in log odds
SHARPER = 0.3  # what each further trait must add to that distance
FRESH = 0.4  # the share of its witnesses that no stronger finding has used


class Finding(NamedTuple):
    traits: tuple[Trait, ...]
    chance: float


def find(profile: Profile, listener: Listener) -> tuple[list[Finding], list[Finding]]:
    """What the listener likes and what they do not, strongest first. The chances are the network's own."""
    judged, features = listener.judgements, listener.snapshot.features
    of_songs = [trait for trait in profile.traits() if trait.describes_song]
    kinds: list[tuple[Trait, ...]] = [(trait,) for trait in of_songs]
    kinds += [pair for pair in combinations(of_songs, 2) if pair[0].attribute != pair[1].attribute]
    moments = [(), *((trait,) for trait in profile.traits() if trait.attribute.kind == Kind.CONTEXT)]

    values = observe(profile.attributes, features, judged.songs, judged.contexts)
    holds = {
        trait: values[:, profile.attributes.index(trait.attribute)] == trait.value
        for trait in profile.traits()
    }
    statements = [(*kind, *moment) for kind in kinds for moment in moments]
    questions = [(), *statements]
    chances = dict(zip(questions, profile.chances(profile.table(questions)).tolist(), strict=True))

    def strongest(liked: bool, most: int) -> list[Finding]:
        sign = 1 if liked else -1
        distances = {
            traits: sign * (logit(chance) - logit(chances[()])) for traits, chance in chances.items()
        }
        agreeing = judged.weights * (judged.relevant == liked)
        candidates = []
        for traits in statements:
            simpler = (distances.get(fewer, 0) for fewer in combinations(traits, len(traits) - 1))
            if distances[traits] >= max(NOTABLE, max(simpler) + SHARPER):
                witnesses = agreeing * np.logical_and.reduce([holds[trait] for trait in traits])
                if witnesses.sum() >= FEWEST_WITNESSES:
                    candidates.append(
                        (abs(chances[traits] - chances[()]) * witnesses.sum(), traits, witnesses)
                    )
        found: list[Finding] = []
        used = np.zeros(len(agreeing), bool)
        # Those about a context go first, or broad findings would use up their witnesses.
        candidates.sort(key=lambda candidate: (not _in_context(candidate[1]), -candidate[0]))
        for _, traits, witnesses in candidates:
            room = most - BROAD_PLACES * _in_context(traits)
            is_new = len(found) < room and witnesses[~used].sum() >= FRESH * witnesses.sum()
            if is_new and (not liked or is_supported(listener, traits)):
                found.append(Finding(traits, chances[traits]))
                used |= witnesses > 0
        return sorted(found, key=lambda finding: -distances[finding.traits])

    return strongest(True, MOST_LIKES), strongest(False, MOST_DISLIKES)


def is_supported(listener: Listener, traits: Sequence[Trait]) -> bool:
    """Whether the whole history, songs without features included, bears out a liking for `traits`.

    The network sees only songs with features, which can be a tiny part of what the listener plays.
    """
    play_count = None
    if contexts := [trait for trait in traits if trait.attribute.kind == Kind.CONTEXT]:
        plays = listener.history.plays
        context = sum(value_code(attribute.key, value) for attribute, value in contexts)
        play_count = float(plays["count"][within(plays["context"], context)].sum())
    return listener.likes_trait([trait for trait in traits if trait.describes_song], play_count)


def _in_context(traits: tuple[Trait, ...]) -> bool:
    return any(trait.attribute.kind == Kind.CONTEXT for trait in traits)
