"""The Million Song Dataset's descriptions of tracks. A file that holds none raises `WrongKindError`."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..members import UNPACKING_ERRORS, Member, check_size, damaged
from ..records import (
    SIMILAR,
    TIMBRE_FRAME,
    Analysis,
    Features,
    Record,
    Rejected,
    Spelling,
    Weighted,
    WrongKindError,
)
from ..table import cells
from ..table.cells import CellError
from . import lines
from .kinds import Kind

MAX_JSON_BYTES = 2**20  # a real one has at most 100 tags and 100 or so similars
MAX_ARRAY_BYTES = 16 * 2**20  # the timbre of a track that lasts many hours
MAX_TRACKS = 3_000_000
CHUNK = 2_000

Tracks = Iterator[Record | Rejected]
# The dataset's own names, in the order that `_track` takes them.
_FIELDS = ("track_id", "song_id", "artist_name", "title", "release", "year", "duration", "tempo", "loudness")
_GROUPS = ("metadata", "analysis", "musicbrainz")


def _track(
    row: int, track: str, song: str, artist: str, title: str, album: str = "", *measures: str
) -> Record:
    spelling = Spelling(cells.name("artist", artist), cells.name("title", title), cells.name("album", album))
    readers = (cells.year, cells.duration, cells.tempo, cells.loudness)
    values: list[Any] = [read(text) for read, text in zip(readers, measures, strict=False)]
    features = Features(*values) if values else None
    return Record(row, spelling, features=features, msd=cells.msd_ids(track, song))


def _described(member: Member, row: int, values: Any, analysis: Analysis | None = None) -> Record | Rejected:
    texts = (
        v.decode(errors="replace") if isinstance(v, bytes) else "" if v is None else str(v) for v in values
    )
    try:
        return _track(row, *texts)._replace(analysis=analysis)
    except CellError as error:
        return error.rejected(row, member.name)


def _weighted(pairs: Any, scale: float = 1) -> Weighted:
    """Without the pairs whose weight is none, or not a number."""
    weights = ((name, float(weight) / scale) for name, weight in pairs)
    return tuple((str(name), min(weight, 1.0)) for name, weight in weights if weight > 0)


def _json(member: Member) -> Tracks:
    if len(content := member.read(MAX_JSON_BYTES)) == MAX_JSON_BYTES:
        raise WrongKindError("The JSON is too long to be one track's.")
    track = json.loads(content)
    if not cells.TRACK_ID.fullmatch(str(track.get("track_id"))):
        raise WrongKindError("The JSON names no track of the Million Song Dataset.")
    similars = np.array([(other, score) for other, score in track.get("similars") or ()], SIMILAR)
    analysis = Analysis(tags=_weighted(track.get("tags") or (), 100), similars=similars.tobytes())
    yield _described(member, 0, (track["track_id"], "", track.get("artist"), track.get("title")), analysis)


def _database(member: Member) -> Tracks:
    with TemporaryDirectory() as folder:
        path = Path(folder, "tracks")  # SQLite reads only from a path
        with path.open("wb") as copy:
            member.content.seek(0)
            while block := member.content.read(2**20):
                copy.write(block)
                check_size(copy.tell())
        with closing(sqlite3.connect(path)) as database:
            database.text_factory = bytes
            listing = "SELECT c.name FROM pragma_table_info('songs') c, sqlite_master t "
            found = database.execute(f"{listing} WHERE t.name = 'songs' AND t.type = 'table'")
            columns = {name.decode() for (name,) in found}
            if not columns.issuperset(_FIELDS[:4]):
                raise WrongKindError("The SQLite database has no table of songs.")
            (count,) = database.execute("SELECT count(*) FROM songs").fetchone()
            wanted = ", ".join(f'"{name}"' if name in columns else "NULL" for name in _FIELDS)
            for row, values in enumerate(database.execute(f"SELECT {wanted} FROM songs"), 1):
                member.stream.seek(member.size * row // count)  # for `fraction_read`
                yield _described(member, row, values)


def _hdf5(member: Member) -> Tracks:
    """One track with its arrays, or the summary file: every track, without them."""
    import h5py  # slow to load, and only this needs it

    with h5py.File(member.content, "r") as file:
        if "metadata/songs" not in file:
            raise WrongKindError("The HDF5 file has no table of songs.")
        tables = [file[f"{group}/songs"] for group in _GROUPS]
        if (count := len(tables[0])) > MAX_TRACKS:
            raise ValueError(f"it claims over {MAX_TRACKS:,} tracks")
        analysis = _analysis(file) if count == 1 else None
        for start in range(0, count, CHUNK):
            parts = [table[start : start + CHUNK] for table in tables]
            columns = {name: part[name] for part in parts for name in _FIELDS if name in part.dtype.names}
            for row, values in enumerate(zip(*(columns[name].tolist() for name in _FIELDS), strict=True)):
                yield _described(member, start + row + 1, values, analysis)


def _analysis(file: Any) -> Analysis:
    def array(name: str) -> Any:
        if (found := file.get(name)) is None:
            return np.empty(0)
        if found.nbytes > MAX_ARRAY_BYTES:
            raise ValueError(f"{name} is over {MAX_ARRAY_BYTES >> 20} MB")
        return found[()]

    terms = (term.decode(errors="replace") for term in array("metadata/artist_terms").tolist())
    frames = array("analysis/segments_timbre").reshape(-1, *TIMBRE_FRAME.shape)
    return Analysis(
        artist_tags=_weighted(zip(terms, array("metadata/artist_terms_weight").tolist(), strict=True)),
        timbre=frames[np.isfinite(frames).all(axis=1)].astype(TIMBRE_FRAME.base).tobytes(),
    )


_READERS: dict[Kind, Callable[[Member], Tracks]] = {
    Kind.TRACK_JSON: _json,
    Kind.HDF5: _hdf5,
    Kind.TRACK_DATABASE: _database,
    Kind.TRACK_LIST: lambda member: lines.rows(member, _track, 4, separator="<SEP>"),
}
KINDS = frozenset(_READERS)
# What the JSON, HDF5 and SQLite libraries raise for a broken file, and Python for one of another shape.
_ERRORS = (*UNPACKING_ERRORS, ValueError, TypeError, LookupError, AttributeError, RuntimeError, OverflowError)


def read(member: Member, kind: Kind) -> Tracks:
    try:
        yield from _READERS[kind](member)
    except (*_ERRORS, sqlite3.Error) as error:
        yield damaged(member.name, error)
