"""The context log, which counts each play once however many sources report it."""

from recommender.importers.records import SHORTEST_PLAY

from .matching import LONGEST_PAUSE, Play, is_skip
from .recording import corrected_into, record
from .submitting import Submission, submit

__all__ = [
    "LONGEST_PAUSE",
    "SHORTEST_PLAY",
    "Play",
    "Submission",
    "corrected_into",
    "is_skip",
    "record",
    "submit",
]
