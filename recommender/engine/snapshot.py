"""What training leaves for requests to read."""

from typing import NamedTuple

from .arrays import Floats, Longs, Rows
from .catalogue import Catalogue
from .features import SongFeatures
from .history import History
from .iexpand.interests import Interests
from .log import Log
from .neighbours.behavioural import Neighbourhood
from .neighbours.prediction import Baseline
from .parameters import Parameters
from .popularity import Popularity
from .profiles.collection import Profiles
from .stars.model import StarModel
from .trained.airplay import Airplay
from .trained.cues import Cues
from .trained.factors import Factors
from .trained.styles import Styles
from .umender.patterns import Patterns

RELEARN_AFTER = 0.1  # the share by which the events must grow or shrink


class Weights(NamedTuple):
    values: Floats  # regime × (new, familiar) × term
    questions: int = 0  # held out to learn them; 0 for the shipped ones
    events: int = 0  # the ratings and plays that the instance had then

    def suit(self, events: int) -> bool:
        return abs(events - self.events) < RELEARN_AFTER * self.events


class Private(NamedTuple):
    """The listening of those who keep it to themselves. To all else in a snapshot, they have none."""

    listener_ids: Longs
    history: History
    summary: History
    log: Log


class Snapshot(NamedTuple):
    """Nothing but arrays and numbers, in named tuples, so that it can be saved and mapped into memory."""

    parameters: Parameters
    drift: float  # the share of the data that its slow models have not seen
    listener_ids: Longs
    catalogue: Catalogue
    features: SongFeatures
    history: History
    summary: History  # of it: all that most requests read, and a fraction of the size
    private: Private
    popularity: Popularity

    # The two papers, and the systems that the first describes
    taste: Neighbourhood  # over points from ratings and plays: who suggests songs
    raters: Neighbourhood  # by Pearson over stars alone: who predicts ratings
    baseline: Baseline
    segments: Longs
    profiles: Profiles
    patterns: Patterns
    interests: Interests

    # The blend
    weights: Weights
    stars: StarModel
    airplay: Airplay
    favourites: Rows  # listener × song: the points of their best-liked songs, most first
    friends: Rows  # listener × listener
    similars: Rows  # song × song, by Last.fm; most alike first
    related: Rows  # song × song, by listening here; closest first
    factors: Factors
    styles: Styles
    cues: Cues
    dependences: Floats  # what is expected of each dimension
