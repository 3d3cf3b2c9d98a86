"""A listener's taste profile, in names: the network, what it has learned, and questions put to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.utils import timezone

from accounts.models import User
from recommender import phrases
from recommender.engine.context import SCHEMA, Context
from recommender.engine.listener import Listener
from recommender.engine.networks.options import Learner
from recommender.engine.profiles import findings
from recommender.engine.profiles.attributes import Attribute, Kind, Trait
from recommender.engine.profiles.judgements import FEWEST_SONGS
from recommender.engine.query import Algorithm, Query, Stage

from . import recommendations
from .recommendations import Recommendation
from .vocabulary import RELEVANT, Vocabulary

MIN_DESCRIBED_SHARE = 0.5  # below it, the profile says how little of the history it rests on


class QuestionError(ValueError):
    """The arguments are the field at fault, and a message that says what is allowed."""


@dataclass(frozen=True)
class Node:
    name: str
    kind: str
    values: list[str]
    parents: list[str]
    table: Any  # P(value | parents), nested by each parent's value and then by its own


@dataclass(frozen=True)
class Statement:
    text: str
    given: dict[str, str]
    probability: float


@dataclass(frozen=True)
class Answer:
    text: str
    ask: str
    distribution: dict[str, float]
    songs: list[Recommendation]
    caveats: list[str]  # what the profile does not know about the question


class Taste:
    def __init__(self, user: User, learner: Learner | None = None) -> None:
        self._snapshot, self._moment = recommendations.situation(user, timezone.now(), {})
        self._listener = Listener(self._snapshot, self._moment, learner)
        self._profile = self._listener.profile
        self._words = Vocabulary(self._profile.attributes if self._profile else ())
        self.learner = self._listener.learner
        self.ready = self._profile is not None
        self.judged_songs = self._listener.judgements.song_count

    @property
    def advice(self) -> str | None:
        """What to do when there is too little to learn from."""
        if self.ready:
            return None
        if not len(self._snapshot.features.described):
            return (
                "No song here has tags, a year, a tempo or a loudness yet. An admin can add the starter "
                "catalogue, or import songs that have them."
            )
        if self.judged_songs < FEWEST_SONGS:
            return (
                f"A profile needs {FEWEST_SONGS} songs with tags or other features, and you have judged "
                f"{self.judged_songs}. Give songs 4 or 5 stars if you like them and 1 or 2 if you do not, "
                "or play them more than once."
            )
        return "Nothing sets the songs you like apart yet. Give 4 or 5 stars to a few more, of several kinds."

    @cached_property
    def nodes(self) -> list[Node]:
        if not (profile := self._profile):
            return []
        names = [self._words.name(attribute) for attribute in profile.attributes]
        return [
            Node(
                name,
                attribute.kind.name.lower(),
                [self._words.value(Trait(attribute, value)) for value in values],
                [names[parent] for parent in parents],
                table.round(6).tolist(),
            )
            for name, attribute, values, parents, table in zip(
                names,
                profile.attributes,
                profile.values,
                profile.network.parents,
                profile.network.tables,
                strict=True,
            )
        ]

    @cached_property
    def choices(self) -> dict[str, dict[str, Trait]]:
        """What a question may be given: by attribute, then by value."""
        choices: dict[str, dict[str, Trait]] = {}
        traits = self._profile.traits() if self._profile else []
        for attribute in {trait.attribute for trait in traits if trait.attribute.kind == Kind.CONTEXT}:
            traits += [
                Trait(attribute, value) for value in range(len(SCHEMA.values(self._words.name(attribute))))
            ]
        for trait in traits:
            choices.setdefault(self._words.name(trait.attribute), {})[self._words.value(trait)] = trait
        return choices

    @cached_property
    def _findings(self) -> tuple[list[findings.Finding], list[findings.Finding]]:
        if not self._profile:
            return [], []
        return findings.find(self._profile, self._listener)

    @property
    def likes(self) -> list[Statement]:
        return [self._statement(finding) for finding in self._findings[0]]

    @property
    def dislikes(self) -> list[Statement]:
        return [self._statement(finding) for finding in self._findings[1]]

    def _statement(self, finding: findings.Finding) -> Statement:
        given = self._words.spell(finding.traits)
        return Statement(phrases.kind_of_song(given), given, finding.chance)

    def answer(self, given: Mapping[str, str], *, ask: str = RELEVANT, n: int = 10) -> Answer:
        """P(ask | given), with all else summed out, and the best songs that match what is given."""
        if not self._profile:
            raise QuestionError("profile", self.advice)
        traits = [self._trait(name, value) for name, value in given.items()]
        attribute, given = self._attribute("ask", ask), self._words.spell(traits)
        if self._words.name(attribute) in given:
            raise QuestionError("ask", "It is given too. Ask about another attribute.")
        distribution = self._profile.distribution(attribute, traits)

        context = SCHEMA.encode({name: value for name, value in given.items() if name in SCHEMA.dimensions})
        query = Query(n=n, algorithm=Algorithm.PROFILE, learner=self.learner, having=tuple(traits))
        songs = recommendations.listing(
            self._snapshot, replace(self._moment, context=context, stated=context), query, self._profile
        )
        return Answer(
            phrases.kind_of_song(given),
            self._words.name(attribute),
            {self._words.value(Trait(attribute, value)): p for value, p in distribution.items()},
            [song for song in songs.results if song.stage == Stage.PROFILE],
            self._get_caveats(traits),
        )

    def _get_caveats(self, traits: list[Trait]) -> list[str]:
        distinguished = self._profile.traits() if self._profile else []
        return self.caveats + [
            self.describe_unknown_context(self._words.spell([trait]))
            for trait in traits
            if trait.attribute.kind == Kind.CONTEXT and trait not in distinguished
        ]

    @staticmethod
    def describe_unknown_context(context: Context) -> str:
        return (
            f"Your profile knows nothing special about what you like {phrases.situation(context)}, so this "
            "answer is not specific to that. Rate or play songs with it chosen on Now."
        )

    @cached_property
    def caveats(self) -> list[str]:
        """What limits every statement of this profile."""
        own = self._listener.own
        weights = own.plays + (own.nearest > 0)
        described, total = (
            float(weights[self._snapshot.features.describes(own.songs)].sum()),
            float(weights.sum()),
        )
        if not self.ready or described >= MIN_DESCRIBED_SHARE * total:
            return []
        return [
            f"Songs with tags or other features have only {phrases.percent(described / total)} of your plays "
            "and ratings, so this says little about the rest."
        ]

    def _attribute(self, field: str, name: str) -> Attribute:
        if not (values := self.choices.get(name.strip().lower())):
            raise QuestionError(
                field, f"Your profile has no such attribute. Use one of: {', '.join(self.choices)}."
            )
        return next(iter(values.values())).attribute

    def _trait(self, name: str, value: str) -> Trait:
        field = f"given.{name}"
        values = self.choices[self._words.name(self._attribute(field, name))]
        if not (trait := values.get(value.strip().lower())):
            raise QuestionError(field, f"Your profile knows these values: {', '.join(values)}.")
        return trait
