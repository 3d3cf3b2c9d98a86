"""Turns records into compact rows of ratings and listening, adding songs and listeners on the way."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from zoneinfo import ZoneInfo

import numpy as np

from accounts.models import User
from accounts.services import ensure_listeners
from recommender.contexts import NO_OFFSET, pack
from recommender.engine.arrays import Records
from recommender.engine.history import SOURCES_DIFFER_BY
from recommender.importers.members import TooLargeError
from recommender.importers.records import Pending, Record, Rejected, Spelling
from recommender.importers.table.dates import is_date_only

from . import history
from .entries import Cataloguer
from .import_advice import NAME_THE_OWNER
from .reports import Report

MAX_PENDING = 500_000
UNKNOWN = -1
DATE_ONLY_GAP_SECONDS = SOURCES_DIFFER_BY + 1  # too far apart to be matched as one play
# 0 stands for "none", except in the offset and the two lengths.
_ROW = np.dtype(
    [(name, "i4") for name in ("song", "context", "stars", "plays", "offset", "played", "lasted", "source")]
    + [(name, "i8") for name in ("user", "spelling", "time", "listen_time")]
    + [(name, "?") for name in ("skipped", "is_total")]
)


def _listen_time(record: Record) -> int:
    time = int(record.listen_at.timestamp()) if record.listen_at else 0
    return 0 if not time or history.implausible(time) else time


def _is_total(record: Record, time: int) -> bool:
    return record.is_total or not time or (record.plays or 0) > 1


class Gatherer:
    """With an owner, every rating and play is theirs; else `find_listeners` says whose they are."""

    def __init__(
        self,
        report: Report,
        owner: User | None = None,
        find_listeners: Callable[[Iterable[str]], dict[str, User]] = ensure_listeners,
        most_rows: int | None = None,
    ) -> None:
        self.report = report
        self.contexts: dict[str, int] = {"": 0}
        self.sources: dict[str, int] = {"": 0}
        self.pending: list[Pending] = []
        self.known: dict[str, Spelling] = {}  # by the ids that a pending row may give
        self.zones: dict[str, str] = {}  # by listener id: the zone in which their bare times are read
        self._owner = owner
        self._most_rows, self._rows, self._pending_rows = most_rows, 0, 0
        self._find_listeners = find_listeners
        self._listeners: dict[str, User] = {}
        self.cataloguer = Cataloguer(extend_tags=not owner)
        self._date_only_counts: Counter[tuple[int, int, int]] = Counter()  # by user id, song id and midnight

    def start_file(self) -> None:
        """Count repeated rows afresh, so that two files which overlap give the same times."""
        self._date_only_counts.clear()

    def gather(self, batch: Iterable[Record | Pending | Rejected]) -> Records:
        """Catalogue entries are stored and counted now. The other records come back as rows."""
        records = list(self._records(list(batch)))
        if not self._owner and (
            names := [r.user for r in records if r.user and r.user not in self._listeners and r.is_personal]
        ):
            self._listeners |= self._find_listeners(names)
        usable = list(self._usable(records))
        songs, new = self.cataloguer.add(
            [record for record, *_ in usable], [self._get_contributor_id(record) for record, *_ in usable]
        )
        self.report.count(place in new for place, (_, user, *_) in enumerate(usable) if not user)
        rows = [
            (
                song,
                self._context(r),
                r.stars or 0,
                r.plays or 0,
                offset,
                UNKNOWN if r.played_seconds is None else r.played_seconds,
                UNKNOWN if r.lasted_seconds is None else r.lasted_seconds,
                self.sources.setdefault(r.source, len(self.sources)),
                user,
                spelling,
                self._separate_repeats(r, user, song, time),
                _listen_time(r),
                r.skipped,
                _is_total(r, time),
            )
            for (r, user, time, offset), (song, spelling) in zip(usable, songs, strict=True)
            if user
        ]
        return np.array(rows, _ROW)

    def _records(self, batch: list[Record | Pending | Rejected]) -> Iterator[Record]:
        self._rows += len(batch)
        if self._most_rows and self._rows > self._most_rows:
            raise TooLargeError(f"It holds over {self._most_rows:,} rows. Import it in parts.")
        for row in batch:
            if isinstance(row, Record):
                for known_id in row.known_as:
                    self.known[known_id] = row.spelling
                yield row
            elif isinstance(row, Rejected):
                self.report.reject(row)
            else:
                self.pending.append(row)
                self._pending_rows += 1
                if self._pending_rows > MAX_PENDING:
                    raise TooLargeError(f"It holds over {MAX_PENDING:,} loves, bans and settings.")

    def _separate_repeats(self, record: Record, user_id: int, song_id: int, time: int) -> int:
        """Return `time`, plus DATE_ONLY_GAP_SECONDS for each earlier play of the song with only that date."""
        if not (record.at and is_date_only(record.at)) or record.stars or _is_total(record, time):
            return time
        earlier_count = self._date_only_counts[key := (user_id, song_id, time)]
        self._date_only_counts[key] += 1
        return time + earlier_count * DATE_ONLY_GAP_SECONDS

    def _get_contributor_id(self, record: Record) -> int | None:
        """Return None for a record of an admin's song table or of a data set."""
        user = self._owner or (self._listeners[record.user] if record.is_personal else None)
        return user.pk if user and user.kind != User.Kind.REFERENCE else None

    def _context(self, record: Record) -> int:
        return self.contexts.setdefault(pack(record.context), len(self.contexts)) if record.context else 0

    def _usable(self, records: Iterable[Record]) -> Iterator[tuple[Record, int, int, int]]:
        """Each good record with its listener, time and offset. A catalogue entry has no listener."""
        for record in records:
            if not record.is_personal:
                yield record, 0, 0, 0
            elif not (user := self._owner or self._listeners.get(record.user)):
                detail = (
                    "A rating or play needs a listener in a `user` column. "
                    f"Is the file one listener's? {NAME_THE_OWNER}"
                )
                self.report.reject(Rejected(record.row, "no listener", detail))
            elif not record.at:
                yield record, user.pk, 0, NO_OFFSET
            else:
                at = record.at if record.at.tzinfo else record.at.replace(tzinfo=self._zone(user))
                reason = history.implausible(time := at.timestamp())
                if reason and record.is_total:  # iTunes dates many in 1904 or 2040, and the count holds
                    yield record, user.pk, 0, NO_OFFSET
                elif reason:
                    detail = f"timestamp {record.at.isoformat()} is not between 1971 and now"
                    self.report.reject(Rejected(record.row, reason, detail))
                else:
                    offset = history.local_offset(at)
                    yield record, user.pk, int(time), NO_OFFSET if offset is None else offset

    def _zone(self, user: User) -> ZoneInfo:
        return ZoneInfo(self.zones.setdefault(str(user.pk), user.time_zone))
