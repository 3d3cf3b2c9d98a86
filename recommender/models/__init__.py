from .blocks import Block
from .catalogue import Artist, ArtistAlias, ArtistTag, Song, SongAlias, SongSpelling, SongTag, Tag
from .listening import (
    ArtistTotal,
    ContextStatement,
    FormerReport,
    Listen,
    ListenReport,
    PlayTotal,
    Rating,
    Showings,
)
from .machines import Process, Upload
from .outside import Connection, LibraryTrack, OutsideService, RelayedListen
from .players import Mix, PendingFeedback, Scrobbler, SearchChoice
from .replaced import DeletedReport, FormerRating, FormerTotal
from .restored import RestoredMix
from .similarity import LastfmLookup, SimilarSong
from .social import FriendInvitation, Friendship
from .tracks import MsdId, Similars, Timbre
from .training import TrainingRun, TrainingStep
from .upkeep import Erasure, Evaluation, HistoryVersion, Import, Job, StaleSong
from .visibility import SongContribution, VisibilityVersion

__all__ = [
    "Artist",
    "ArtistAlias",
    "ArtistTag",
    "ArtistTotal",
    "Block",
    "Connection",
    "ContextStatement",
    "DeletedReport",
    "Erasure",
    "Evaluation",
    "FormerRating",
    "FormerReport",
    "FormerTotal",
    "FriendInvitation",
    "Friendship",
    "HistoryVersion",
    "Import",
    "Job",
    "LastfmLookup",
    "LibraryTrack",
    "Listen",
    "ListenReport",
    "Mix",
    "MsdId",
    "OutsideService",
    "PendingFeedback",
    "PlayTotal",
    "Process",
    "Rating",
    "RelayedListen",
    "RestoredMix",
    "Scrobbler",
    "SearchChoice",
    "Showings",
    "SimilarSong",
    "Similars",
    "Song",
    "SongAlias",
    "SongContribution",
    "SongSpelling",
    "SongTag",
    "StaleSong",
    "Tag",
    "Timbre",
    "TrainingRun",
    "TrainingStep",
    "Upload",
    "VisibilityVersion",
]
