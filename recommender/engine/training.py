"""From everyone's ratings and plays to the snapshot that answers requests, as a plan of steps."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from . import learning
from .arrays import Floats, Longs, Rows, locate
from .dataset import NO_DATA, Dataset
from .dependence import expectations
from .features import RawFeatures, SongFeatures
from .iexpand.interests import Interests
from .neighbours.behavioural import Neighbourhood
from .neighbours.prediction import Baseline
from .neighbours.segments import select_segments
from .neighbours.similarity import Measure, SimilarityIndex
from .parameters import DEFAULTS, Parameters
from .plan import Block, Step, given, in_blocks, perform, view
from .popularity import Popularity
from .priors import shipped_weights
from .profiles.collection import Profiles
from .query import SMALLEST_CROWD
from .rehearsal import Rehearsal
from .scope import Scope
from .snapshot import Snapshot, Weights
from .sparse import leading
from .stars.model import StarModel
from .tastes import Tastes, placed_plays
from .trained import related
from .trained.airplay import Airplay
from .trained.cues import Cues
from .trained.factors import Factors
from .trained.styles import Styles
from .umender.patterns import Patterns
from .umender.timbre import TimbreSource

SIMILARS = 30
MOST_LESSON_BLOCKS = 16  # there are only so many questions, however large the instance


def train(
    data: Dataset, parameters: Parameters = DEFAULTS, *, previous: Snapshot | None = None, threads: int = 1
) -> Snapshot:
    """In this process. What has not changed since the `previous` snapshot is taken from it."""
    scope = Scope.of(data, parameters, previous, None)
    return perform(
        Plan(given(data), parameters, scope, given(previous), threads).snapshot(given(data.timbre))
    )


def prepare(data: Dataset, parameters: Parameters, threads: int = 1) -> Snapshot:
    return perform(Plan(given(data), parameters, Scope(), given(None), threads).for_the_blend())


def rehearse(data: Dataset, parameters: Parameters, threads: int, seed: int = 0) -> list[learning.Lesson]:
    [lessons] = Plan(given(data), parameters, Scope(), given(None), threads).lessons(seed)
    return perform(lessons)


class Plan:
    """The result is the same for any number of blocks and threads, and in any order of the steps."""

    def __init__(
        self,
        data: Step[Dataset],
        parameters: Parameters,
        scope: Scope,
        previous: Step[Snapshot | None],
        threads: int,
        prefix: str = "",
    ) -> None:
        self._data, self._parameters, self._scope, self._previous = data, parameters, scope, previous
        self._threads, self._prefix = threads, prefix
        self._song_count = view(len, data["catalogue.ids"])
        self._tastes = self._step("tastes", Tastes.of, data, effort=3)
        self._features = self._step("features", _features, data)
        # The row of each listener in what is kept from the previous snapshot, or -1.
        kept = previous["listener_ids"] if scope.refreshes else NO_DATA.listener_ids
        self._kept_rows = view(locate, kept, data["listener_ids"])

    def snapshot(self, timbre: Step[TimbreSource | None]) -> Step[Snapshot]:
        parts, points, previous = self._parts(), self._tastes["points"], self._previous
        sounds = self._features, self._data["catalogue.ids"], parts["popularity"]["overall"], timbre
        patterns = self._step("patterns", Patterns.train, points, *sounds, self._before("patterns"))
        if self._scope.refreshes:
            segments, interests = (
                previous["segments"],
                view(Interests.grown, previous["interests"], self._song_count),
            )
        else:
            trial = self._tastes["history"], self._song_count, parts["taste"], self._parameters
            segments = self._step("segments", select_segments, *trial, effort=5)
            interests = self._step("interests", Interests.train, points, self._song_count, effort=5)
        rest = {
            "weights": self._weights(),
            "segments": segments,
            "patterns": patterns,
            "interests": interests,
        }
        return _assembled(parts | rest)

    def for_the_blend(self, askers: Step[Longs] | None = None) -> Step[Snapshot]:
        """All that the signals read, with the shipped weights. What only others read is left empty.

        With `askers`, by id, nobody else gets neighbours or a profile.
        """
        return _assembled(self._parts(askers))

    def _parts(self, askers: Step[Longs] | None = None) -> dict[str, Step[Any]]:
        """By field of `Snapshot`."""
        data, tastes, features, parameters = self._data, self._tastes, self._features, self._parameters
        wanted = askers or (self._scope.listener_ids if self._scope.refreshes else data["listener_ids"])
        rows = view(locate, data["listener_ids"], wanted)
        history, song_count = tastes["history"], self._song_count
        dependences = view(expectations, data["schema"])
        airplay = self._step("airplay", _airplay, data, tastes, effort=3)
        crowd_sizes = view(lambda fans: np.where(fans >= SMALLEST_CROWD, fans, 0), airplay["fans"])
        friends = view(lambda data: data.friendships.among(data.listener_ids), data)
        return {
            "parameters": given(parameters),
            "drift": given(self._scope.drift),
            "listener_ids": data["listener_ids"],
            "catalogue": data["catalogue"],
            "features": features,
            "history": history,
            "summary": tastes["summary"],
            "private": tastes["private"],
            "popularity": self._step("popularity", Popularity.build, history, song_count, dependences),
            "taste": self._neighbours(
                "taste", "points", Measure(parameters.measure), parameters.neighbours, rows
            ),
            "raters": self._neighbours("raters", "stars", Measure.PEARSON, parameters.raters, rows),
            "baseline": self._step("baseline", Baseline.fit, tastes["stars"], song_count, parameters.damping),
            "segments": given(NO_DATA.listener_ids),
            "profiles": self._profiles(rows),
            "patterns": view(Patterns.none),
            "interests": view(Interests.train, Rows.stack([]), 0),
            "weights": view(Weights, view(shipped_weights)),
            "stars": self._step("stars", StarModel.fit, history, data["catalogue"], features, effort=5),
            "airplay": airplay,
            "favourites": tastes["favourites"],
            "friends": friends,
            "similars": self._step("similars", _similars, data),
            "related": self._related(airplay),
            "factors": self._factors(friends),
            "styles": self._step("styles", Styles.train, features["tags"], crowd_sizes),
            "cues": self._step("cues", _cues, data, features, crowd_sizes),
            "dependences": dependences,
        }

    def lessons(self, seed: int = 0) -> list[Step[list[learning.Lesson]]]:
        """Trains without the latest sittings and some ratings, and asks for them."""
        rehearsal = self._step("rehearsal", Rehearsal.of, self._data, seed, effort=3)
        scope = Scope(self._scope.blocks)
        plan = Plan(rehearsal["known"], self._parameters, scope, given(None), self._threads, "rehearsal ")
        snapshot = plan.for_the_blend(rehearsal["askers"])
        return in_blocks("lessons", min(scope.blocks, MOST_LESSON_BLOCKS), _lessons, snapshot, rehearsal)

    def _weights(self) -> Step[Weights]:
        if not self._scope.learns_weights:
            return view(_kept_weights, self._data, self._before("weights"))
        return self._step(
            "weights", _learned_weights, self.lessons(), self._data, self._parameters, effort=20
        )

    def _neighbours(
        self, name: str, matrix: str, measure: Measure, k: int, rows: Step[Longs]
    ) -> Step[Neighbourhood]:
        def search(block: Block, index: SimilarityIndex, everyone: Rows, rows: Longs) -> Rows:
            own = rows[block.of(len(rows))].astype(np.int32)
            return index.nearest(everyone.take(own), k, exclude=own, threads=self._threads)

        everyone = self._tastes[matrix]
        index = self._step(f"{name} index", SimilarityIndex.build, everyone, self._song_count, measure)
        blocks = self._blocks(name, search, index, everyone, rows)
        kept = self._previous[name] if self._scope.refreshes else None
        return self._step(name, Neighbourhood.assemble, index, k, rows, blocks, kept, self._kept_rows)

    def _profiles(self, rows: Step[Longs]) -> Step[Profiles]:
        def learn(block: Block, rows: Longs, data: Dataset, tastes: Tastes, *more: Any) -> Profiles:
            own, (features, previous) = rows[block.of(len(rows))], more
            asking = ~np.isin(data.listener_ids[own], data.reference_ids)
            history = tastes.history.take(own)
            return Profiles.train(history, asking, features, data.catalogue.ids, self._parameters, previous)

        previous = self._before("profiles")
        blocks = self._blocks("profiles", learn, rows, self._data, self._tastes, self._features, previous)
        kept = previous if self._scope.refreshes else None
        return self._step("profiles", Profiles.assemble, rows, blocks, kept, self._kept_rows)

    def _related(self, airplay: Step[Airplay]) -> Step[Rows]:
        if self._scope.refreshes:
            return view(Rows.padded, self._previous["related"], self._song_count)
        favourites = self._tastes["favourites"]
        baskets = self._step("baskets", related.Baskets.of, airplay["log"], favourites, self._song_count)
        nearest = self._blocks("cosines", related.nearest, baskets, self._threads)
        cosines = self._step("cosines", Rows.stack, nearest)
        return self._step("related", related.links, self._blocks("regressions", related.regress, cosines))

    def _factors(self, friends: Step[Rows]) -> Step[Factors]:
        if self._scope.refreshes:
            return view(Factors.renumbered, self._previous["factors"], self._kept_rows)
        evidence = self._tastes["points"], self._song_count, self._features["tags"], friends
        return self._step("factors", Factors.train, *evidence, self._parameters, self._threads, effort=30)

    def _before(self, part: str) -> Step[Any]:
        """A part of the previous snapshot, or None."""
        return view(lambda previous: previous and getattr(previous, part), self._previous)

    def _step[T](self, name: str, function: Callable[..., T], *arguments: Any, effort: int = 1) -> Step[T]:
        return Step(self._prefix + name, function, *arguments, effort=effort)

    def _blocks[T](self, name: str, function: Callable[..., T], *arguments: Any) -> list[Step[T]]:
        return in_blocks(self._prefix + name, self._scope.blocks, function, *arguments)


def _features(data: Dataset) -> SongFeatures:
    songs = data.catalogue
    return SongFeatures.build(data.features or RawFeatures.none(len(songs.ids)), songs.ids, songs.artists)


def _airplay(data: Dataset, tastes: Tastes) -> Airplay:
    songs = data.catalogue
    return Airplay.build(placed_plays(data.public()), len(songs.ids), songs.artists, tastes.likes)


def _similars(data: Dataset) -> Rows:
    return leading(data.similars.among(data.catalogue.ids), SIMILARS)


def _cues(data: Dataset, features: SongFeatures, fans: Floats) -> Cues:
    return Cues.train(data.schema, features, data.features.tag_ids if data.features else {}, fans)


def _lessons(block: Block, snapshot: Snapshot, rehearsal: Rehearsal) -> list[learning.Lesson]:
    return learning.lessons(snapshot, rehearsal.questions(block))


def _learned_weights(
    blocks: Sequence[list[learning.Lesson]], data: Dataset, parameters: Parameters
) -> Weights:
    taught = list(chain(*blocks))
    values = learning.learn(taught, shipped_weights(), parameters.steadiness)
    return Weights(values, len(taught), data.public().event_count)


def _kept_weights(data: Dataset, previous: Weights | None) -> Weights:
    return previous if previous and previous.suit(data.public().event_count) else Weights(shipped_weights())


def _assembled(parts: dict[str, Step[Any]]) -> Step[Snapshot]:
    return view(Snapshot, *(parts[field] for field in Snapshot._fields))
