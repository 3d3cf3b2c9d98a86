"""What every reader gives, whatever the format."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from recommender.engine.context import Context

MAX_NAME_LENGTH = 500
MAX_USER_LENGTH = 150
MAX_TAG_LENGTH = 80
MAX_SOURCE_LENGTH = 32
MSD_ID_LENGTH = 18
SHORTEST_PLAY = 30  # seconds: anything less is a skip, so one source cannot see two plays closer than this
TIMBRE_FRAME = np.dtype(("<f2", 12))
SIMILAR = np.dtype([("track", f"S{MSD_ID_LENGTH}"), ("score", "<f2")])

DAMAGED = "unreadable file"  # the reason under which a file counts as one skipped row
FEEDBACK, BANNED_ARTIST = "feedback", "banned artist"  # kinds of `Pending`

Weighted = tuple[tuple[str, float], ...]  # tags as they were written, with weights from 0 to 1


class UnreadableFileError(Exception):
    """The file as a whole cannot be read. The message names the cause and what is allowed."""


class WrongKindError(UnreadableFileError):
    """The file is not of the reader's format. The dispatcher adds which formats are accepted."""


class Spelling(NamedTuple):
    """A song as one source names it."""

    artist: str
    title: str
    album: str = ""
    mbid: str = ""


class Features(NamedTuple):
    year: int | None = None
    duration: float | None = None  # seconds
    tempo: float | None = None  # beats a minute
    loudness: float | None = None  # decibels
    tags: tuple[str, ...] = ()


NO_FEATURES = Features()


class MsdIds(NamedTuple):
    """The Million Song Dataset's ids. Either may be blank."""

    track: str
    song: str


class Analysis(NamedTuple):
    """What the Million Song Dataset knows of a track, beyond a table's features."""

    tags: Weighted = ()
    artist_tags: Weighted = ()
    timbre: bytes = b""  # an array of TIMBRE_FRAME
    similars: bytes = b""  # an array of SIMILAR

    @property
    def size(self) -> int:
        """Roughly, in bytes of memory."""
        return len(self.timbre) + len(self.similars) + 150 * (len(self.tags) + len(self.artist_tags))


class Record(NamedTuple):
    """One row: a rating if it has stars; else listening if it has a time or plays; else a catalogue entry."""

    row: int
    spelling: Spelling
    user: str = ""
    stars: int | None = None
    at: datetime | None = None  # without a zone, it is the listener's local time
    plays: int | None = None
    context: Context = MappingProxyType({})
    features: Features | None = None
    msd: MsdIds | None = None
    analysis: Analysis | None = None
    played_seconds: int | None = None
    lasted_seconds: int | None = None  # from start to end, pauses included, where the source gives the end
    skipped: bool = False
    is_total: bool = False  # even of one play: its time is then no listen
    known_as: tuple[str, ...] = ()  # ids by which a `Pending` may name this song
    source: str = ""  # in musicrec's own export: where it first came from
    listen_at: datetime | None = None  # there too: the time of the play that this is a further report of

    @property
    def is_personal(self) -> bool:
        return bool(self.stars or self.at or self.plays)


class Rejected(NamedTuple):
    """A row that cannot be used."""

    row: int  # 0 for a whole file
    reason: str  # short and the same for its whole kind: the report counts by it
    detail: str  # the value found, and what is allowed
    file: str = ""  # within a folder or archive


class Pending(NamedTuple):
    """A row that is no record by itself: it needs the rest of its export, or is about the listener."""

    row: int
    kind: str
    values: Mapping[str, str]
    file: str = ""


Records = Iterator[Record | Pending | Rejected]


class Source(NamedTuple):
    """An opened file."""

    format: str
    records: Records
    fraction_read: Callable[[], float]
    ignored_columns: tuple[str, ...] = ()
    ignored_sheets: tuple[str, ...] = ()
