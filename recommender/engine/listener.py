"""One listener at one moment: the snapshot joined with what they did since it was built."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from .arrays import Flags, Floats, Indices, Ints, Longs, Reals, Records, Rows, best, locate, look_up
from .catalogue import LiveCatalogue
from .dataset import NO_DATA
from .history import History, updated
from .liking import LikedSongs
from .log import days_since
from .neighbours.prediction import from_raters
from .neighbours.reduction import NEUTRAL, Matrix, reduce
from .networks.options import Learner
from .profiles.attributes import Trait, observe
from .profiles.judgements import Judgements
from .profiles.profile import Profile
from .query import NO_CHANGES, SMALLEST_CROWD, Algorithm, Moment
from .remembering import remembered
from .situation import Situation
from .snapshot import Snapshot
from .stars.rater import Rater
from .tally import Tally, is_among
from .timeline import Timeline
from .trained.airplay import Airplay

ONLY_ROW = np.zeros(1, np.int64)
TASTE_SONGS, LATELY_SONGS = 300, 100
SLIGHT_CHANGE = 0.1  # of a listener's records


class Listener:
    """Everything is worked out when it is first asked for."""

    def __init__(self, snapshot: Snapshot, moment: Moment, learner: Learner | None = None) -> None:
        self._changes, recent = moment.changes or NO_CHANGES, moment.recent
        self.snapshot, self.moment = snapshot, moment
        self.learner = learner or Learner(snapshot.parameters.learner)
        self.row = int(locate(snapshot.listener_ids, np.array([moment.listener]))[0])
        self.catalogue = LiveCatalogue(
            snapshot.catalogue, recent.songs if recent else NO_DATA.catalogue, self._changes.songs
        )
        self._is_private = snapshot.private.history.holds(self.row)
        self._holder = snapshot.private if self._is_private else snapshot
        self._trained = self._holder.history.of(self.row)
        self._as_trained = self.row >= 0 and not (moment.changes or self._is_private)

    @property
    def nearly_as_trained(self) -> bool:
        """What is slow to work out again, and barely moved, may then be taken from the snapshot."""
        changes, trained = self._changes, self._trained
        changed = len(changes.plays) + len(changes.stale_songs) + len(changes.rerated_songs)
        return changed < SLIGHT_CHANGE * (len(trained.plays) + len(trained.ratings))

    def _places(self, song_ids: Longs) -> Longs:
        return self.catalogue.locate(song_ids) if len(song_ids) else song_ids

    @cached_property
    def _news(self) -> tuple[Longs, Records]:
        """The songs whose trained plays no longer count, and the plays that the snapshot lacks."""
        return self._places(self._changes.stale_songs), self.catalogue.renumber(self._changes.plays)

    @cached_property
    def ratings(self) -> Records:
        changes = self._changes
        outdated = self._places(np.concatenate([changes.stale_songs, changes.rerated_songs]))
        return updated(self._trained.ratings, outdated, self.catalogue.renumber(changes.ratings))

    @cached_property
    def history(self) -> History:
        """It grows long over the years. Where the contexts of plays do not matter, `summary` serves."""
        return History.single(self.ratings, updated(self._trained.plays, *self._news))

    @cached_property
    def summary(self) -> History:
        return History.single(self.ratings, updated(self._holder.summary.of(self.row).plays, *self._news))

    @cached_property
    def own(self) -> Matrix:
        """Without any fit to the stated context: `points_now` has that."""
        return reduce(self.summary, ONLY_ROW, present=self.moment.context)

    @cached_property
    def points_now(self) -> Rows:
        if not (stated := self.moment.stated):
            return self.own.points_now()
        return reduce(self.history, ONLY_ROW, present=self.moment.context, stated=stated).points_now()

    @cached_property
    def judgements(self) -> Judgements:
        return Judgements.of(self.history, self.snapshot.features)

    @cached_property
    def profile(self) -> Profile | None:
        """The trained one or, until the next training, one learned now: new feedback counts at once."""
        snapshot = self.snapshot
        if self._as_trained and self.learner == snapshot.parameters.learner:
            return snapshot.profiles.of(self.row)
        return Profile.learn(self.judgements, snapshot.features, snapshot.parameters, self.learner)

    def trained_profile(self) -> Profile | None:
        if self._is_private:
            return self._in_private("profile", lambda trained: trained.profile)
        return self.snapshot.profiles.of(self.row) if self.row >= 0 else None

    def trained_neighbours(self) -> tuple[Ints, Floats]:
        if self._is_private:
            return self._in_private("neighbours", Listener.neighbours)
        return self.snapshot.taste.around(self.row, None)

    def _in_private[T](self, name: str, work_out: Callable[[Listener], T]) -> T:
        """Training works nothing out from private listening, so each process does, once for each snapshot."""
        unchanged = replace(self.moment, changes=None, recent=None)
        return remembered(
            self.snapshot, (name, self.row), lambda: work_out(Listener(self.snapshot, unchanged))
        )

    @cached_property
    def plays_and_skips(self) -> tuple[Timeline, Timeline]:
        log = self.snapshot.private.log if self._is_private else self.snapshot.airplay.log
        moment = self.moment
        return Timeline.join(log, moment.listener, *self._news, self.catalogue, moment.at)

    @cached_property
    def situation(self) -> Situation:
        plays, _ = self.plays_and_skips
        return Situation(self.moment, self.snapshot.dependences, plays, self.summary, self.catalogue)

    @cached_property
    def _bearing(self) -> tuple[Timeline, bool]:
        plays, in_sitting = self.situation.timeline()
        if len(self.disliked):
            plays = plays.where(~is_among(plays.songs, self.disliked))
        return plays, in_sitting and len(plays) > 0

    @property
    def timeline(self) -> Timeline:
        """The plays that bear on the stated context, less those of songs that are disliked in it."""
        return self._bearing[0]

    @property
    def in_sitting(self) -> bool:
        return self._bearing[1]

    @cached_property
    def points(self) -> Floats:
        """For each of `own.songs`, in the present context."""
        return np.where(self.own.nearest > 0, self.own.nearest, self.own.preferences) - np.float32(NEUTRAL)

    @cached_property
    def disliked(self) -> Ints:
        """Ascending."""
        return self.own.songs[self.points < 0]

    @cached_property
    def liked(self) -> LikedSongs:
        is_blocked = np.zeros(len(self.own.songs), np.bool_)
        if blocked := self.moment.blocked:
            song_ids, artist_ids, _ = self.catalogue.take(self.own.songs)
            is_blocked = is_among(song_ids, blocked.songs) | is_among(artist_ids, blocked.artists)
        return LikedSongs.from_matrix(self.own, is_blocked)

    def likes_trait(self, traits: Sequence[Trait], total_play_count: float | None = None) -> bool:
        """Whether the user can be said to like songs that have all of `traits`. See `supports_kind`."""
        liked, features = self.liked, self.snapshot.features
        described = np.flatnonzero(features.describes(liked.songs))
        values = observe([trait.attribute for trait in traits], features, liked.songs[described], 0)
        is_of_kind = np.zeros(len(liked.songs), np.bool_)
        is_of_kind[described] = (values == [trait.value for trait in traits]).all(axis=1)
        return liked.supports_kind(is_of_kind, total_play_count)

    @cached_property
    def artist_points(self) -> Tally:
        """The sum of `points` by artist id."""
        return Tally(self.catalogue.artists(self.own.songs), self.points)

    @cached_property
    def taste(self) -> tuple[Ints, Floats]:
        """The songs that the listener feels most strongly about, and their points."""
        if len(self.points) <= TASTE_SONGS:
            return self.own.songs, self.points
        top = best(np.abs(self.points), TASTE_SONGS)
        return self.own.songs[top], self.points[top]

    @cached_property
    def lately(self) -> tuple[Longs, Floats]:
        """The songs most on the listener's mind, with weights that sum to 1."""
        plays, ratings, (songs, points) = self.timeline, self.ratings, self.taste
        days = days_since(ratings["time"], self.moment.at)
        weights = (
            np.exp(np.minimum(plays.back, 600) / -15) + 0.3 * plays.freshness,
            (ratings["stars"] - 3) / np.sqrt(days + 1) / 2,
            np.maximum(points, 0) ** 2 / 100,
            np.full(len(self.disliked), -np.inf),
        )
        tally = Tally(
            np.concatenate([plays.songs, ratings["song"], songs, self.disliked]), np.concatenate(weights)
        )
        top = tally.top(0, LATELY_SONGS)
        roots = np.sqrt(tally.at(top)[0])
        return top, roots / roots.sum()

    @cached_property
    def airplay(self) -> list[Airplay]:
        """Everyone's listening: the snapshot's, and what followed."""
        recent = self.moment.recent
        return [self.snapshot.airplay, *([recent.airplay] if recent else [])]

    def fans(self, songs: Indices) -> Reals:
        return sum(
            (look_up(part.fans, songs) for part in self.airplay[1:]), look_up(self.airplay[0].fans, songs)
        )

    def crowds(self, songs: Indices) -> Flags:
        """Which songs have enough other fans that what is said of their listening is about nobody."""
        own = (locate(self.own.songs, songs) >= 0) & self.snapshot.history.holds(self.row)
        return look_up(self.snapshot.airplay.fans, songs) - own >= SMALLEST_CROWD

    @cached_property
    def friends(self) -> Indices:
        """Their rows."""
        if (live := self._changes.friends) is not None:
            rows = locate(self.snapshot.listener_ids, live)
            return rows[rows >= 0]
        return self.snapshot.friends.row(self.row)[0] if self.row >= 0 else ONLY_ROW[:0]

    def neighbours(self) -> tuple[Ints, Floats]:
        return self.snapshot.taste.around(self.row, None if self._as_trained else self.own.points())

    def submatrix(self, listeners: Indices, segment: int = 0) -> Matrix:
        """Other listeners' records, as they bear on the present context."""
        moment = self.moment
        return reduce(
            self.snapshot.history, listeners, segment=segment, present=moment.context, stated=moment.stated
        )

    def own_stars_and_plays(self, songs: Indices) -> tuple[Reals, Reals]:
        places = locate(self.own.songs, songs)
        return look_up(self.own.nearest, places), look_up(self.own.plays, places)

    @cached_property
    def rater(self) -> Rater:
        return Rater(self.snapshot, self.row, self.ratings, self.catalogue, self.moment)

    def predict(self, songs: Indices, algorithm: Algorithm = Algorithm.BLEND) -> list[float | None]:
        """Stars, from stars alone: there are none to give where nobody has rated anything."""
        snapshot = self.snapshot
        if not (snapshot.baseline.rating_count or len(self.ratings)):
            return [None] * len(songs)
        if algorithm == Algorithm.CONTEXT_KNN:
            raters = snapshot.raters.around(self.row, None if self._as_trained else self.own.stars())
            estimates = from_raters(
                snapshot.history, snapshot.baseline, raters, self.own, songs, snapshot.parameters
            )
        elif algorithm == Algorithm.TOP_RATED:
            estimates = snapshot.baseline.song_means(songs, snapshot.parameters.damping)
        else:
            estimates = self.rater.expect(songs).stars
        predictions: list[float | None] = np.clip(estimates, 1, 5).round(2).tolist()
        return predictions
