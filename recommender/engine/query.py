"""What a caller asks of the engine, and what it gets back."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from .arrays import Longs, Records
from .catalogue import Catalogue
from .dataset import NO_DATA
from .networks.options import Learner
from .profiles.attributes import Trait
from .trained.airplay import Recent

# A count or average of fewer other listeners than this could identify one of them.
SMALLEST_CROWD = 3


class Mode(StrEnum):
    MIX = "mix"
    DISCOVER = "discover"
    FAMILIAR = "familiar"


class Algorithm(StrEnum):
    BLEND = "blend"
    CONTEXT_KNN = "context-knn"
    PROFILE = "profile"
    TOP_RATED = "top-rated"
    UMENDER = "umender"
    IEXPAND = "iexpand"


DEFAULT_ALGORITHM = Algorithm.BLEND


class Stage(StrEnum):
    BLEND = "blend"
    ALIKE = "alike"
    INTERSECTION = "intersection"
    WIDER_CONTEXT = "wider-context"
    NEIGHBOURS = "neighbours"
    FAVOURITES = "favourites"
    TOP_RATED = "top-rated"
    PATTERNS = "patterns"
    INTERESTS = "interests"
    POPULAR_IN_CONTEXT = "popular-in-context"
    POPULAR = "popular"
    PROFILE = "profile"
    CATALOGUE = "catalogue"


class Changes(NamedTuple):
    """What one listener did since the snapshot was built. Songs are named by id."""

    ratings: Records
    plays: Records
    stale_songs: Longs  # forget what the snapshot holds on these; their records are all given again
    songs: Catalogue  # songs that the snapshot may lack; at least those in the records
    friends: Longs | None = None  # all of them, by id, if they may have changed
    rerated_songs: Longs = NO_DATA.catalogue.ids  # as `stale_songs`, but for their ratings alone


NO_CHANGES = Changes(NO_DATA.ratings.records, NO_DATA.plays.records, NO_DATA.listener_ids, NO_DATA.catalogue)


class Blocked(NamedTuple):
    """By id."""

    songs: Longs
    artists: Longs


class HiddenSongs(NamedTuple):
    """Songs that only other, private listeners have brought."""

    indexes: Longs  # in the snapshot's catalogue
    untrained_ids: Longs  # of those that the snapshot lacks


@dataclass(frozen=True, kw_only=True)
class Moment:
    """Who asks, when, and in which situation."""

    listener: int
    at: int  # seconds since 1970
    context: int = 0
    stated: int = 0  # the part of `context` that does not come from the clock
    changes: Changes | None = None
    recent: Recent | None = None
    shown: Records | None = None  # of `SHOWING`
    blocked: Blocked | None = None
    hidden: HiddenSongs | None = None
    friend_blocks: Blocked | None = None  # the friends' permanent blocks, each as friend id << 32 | id


@dataclass(frozen=True, kw_only=True)
class Query:
    n: int = 20
    mode: Mode = Mode.MIX
    algorithm: Algorithm = DEFAULT_ALGORITHM
    per_artist: int = 2  # 0 for no cap
    loosens_cap: bool = False  # raise `per_artist` as far as it takes to reach `n`
    seed: int = 0
    learner: Learner | None = None  # for the profile, in place of the one that training uses
    having: tuple[Trait, ...] = ()  # only songs with these features
    among: Longs | None = None  # only the songs with these ids
    like: int = 0  # the id of a song: list others like it, in place of the algorithm's


class Why(Enum):
    """What one of the blend's signals has to say for a song."""

    HABIT = auto()
    OPENER = auto()
    OWN_ORDER = auto()
    ORDER = auto()
    ARTIST_JUST_PLAYED = auto()
    ARTIST_PLAYED = auto()
    ARTIST_LIKED = auto()
    ARTIST_SONG_LIKED = auto()
    ARTIST_HEARD = auto()
    SAME_ARTIST = auto()
    PLAYED_TOGETHER = auto()
    RELATED = auto()
    SIMILAR = auto()
    TASTE = auto()
    FRIEND = auto()
    TRAITS = auto()
    SHARED_TAG = auto()
    PROFILE = auto()
    STARS = auto()
    STARS_IN_CONTEXT = auto()
    TRENDING = auto()
    POPULAR = auto()
    SONG_IN_CONTEXT = auto()
    ARTIST_IN_CONTEXT = auto()
    POPULAR_IN_CONTEXT = auto()
    SUITS_CONTEXT = auto()


class Cause(NamedTuple):
    """The details are as in `Evidence`."""

    why: Why
    crowd: int = 0
    context: int = 0
    anchor: int = 0
    traits: tuple[Trait, ...] = ()
    friend: int = 0  # an id


class Evidence(NamedTuple):
    """Why a stage proposed a song. Zero stands for nothing to tell."""

    crowd: int = 0  # the other listeners behind it, if there are `SMALLEST_CROWD` of them
    context: int = 0  # the part of the present context in which it is liked
    anchor: int = 0  # the id of a song of the listener's that the same crowd likes
    average: float = 0.0  # the crowd's mean stars
    chance: float = 0.0  # that the listener likes it, by their profile
    traits: tuple[Trait, ...] = ()  # what it has that raises that chance
    causes: tuple[Cause, ...] = ()  # the blend's: those that did most for its score, in order


class Entry(NamedTuple):
    song: int
    score: float
    stage: Stage
    evidence: Evidence
    predicted_rating: float | None
    own_stars: int  # the listener's rating nearest to this context, or 0
    own_plays: int
    liked_anchors: frozenset[int]  # the ids of the anchors in this list that the listener likes
