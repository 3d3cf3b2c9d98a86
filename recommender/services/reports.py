"""The account of an import that is given to whoever asked for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from recommender.importers.members import Member, TooLargeError, damaged
from recommender.importers.records import DAMAGED, Rejected, UnreadableFileError, WrongKindError
from recommender.importers.table.cells import clean

from .history import Counts

EXAMPLES = 3  # of each reason
STRAYS_NAMED = 10

Progress = Callable[[str, float], None]


def unseen(step: str, fraction: float) -> None:
    """Progress that nobody watches."""


@dataclass
class Report:
    counts: Counts = field(default_factory=Counts)
    examples: defaultdict[str, list[Rejected]] = field(default_factory=lambda: defaultdict(list))
    ignored_columns: tuple[str, ...] = ()
    ignored_sheets: tuple[str, ...] = ()
    strays: int = 0  # files of no known format
    stray_names: list[str] = field(default_factory=list)
    error: str = ""  # why the path was not read to its end

    @property
    def failure(self) -> str:
        """Blank if the path was read to its end, and not every row was skipped."""
        nothing_used = self.counts.skipped and not self.counts.valid_row_count
        return clean(self.error) or ("No row could be used." if nothing_used else "")

    def reject(self, rejected: Rejected) -> None:
        self.counts.skipped[rejected.reason] += 1
        if rejected.reason == DAMAGED and not rejected.file:  # not a member, but the path itself
            self.error = rejected.detail
        if len(self.examples[rejected.reason]) < EXAMPLES:
            self.examples[rejected.reason].append(rejected)

    def accepted[T](self, rows: Iterable[T | Rejected]) -> Iterator[T]:
        """The good rows. The others are counted."""
        for row in rows:
            if isinstance(row, Rejected):
                self.reject(row)
            else:
                yield row

    def count(self, stored: Iterable[bool]) -> None:
        """For each row, whether it gave anything new."""
        flags = list(stored)
        self.counts.add(Counts(sum(flags), len(flags) - sum(flags)))

    def pass_over(self, name: str) -> None:
        self.strays += 1
        if self.strays <= STRAYS_NAMED:
            self.stray_names.append(name)

    def include(self, other: Report, file: str) -> None:
        """Add the report on one file in a folder or archive."""
        self.counts.add(other.counts)
        self.error = self.error or ("" if file else other.error)
        for reason, examples in other.examples.items():
            room = EXAMPLES - len(self.examples[reason])
            self.examples[reason] += [example._replace(file=file) for example in examples[:room]]
        self.ignored_columns = tuple(dict.fromkeys(self.ignored_columns + other.ignored_columns))
        self.ignored_sheets = tuple(dict.fromkeys(self.ignored_sheets + other.ignored_sheets))

    @contextmanager
    def stopping(self) -> Iterator[None]:
        try:
            yield
        except UnreadableFileError as error:
            self.error = str(error)

    @contextmanager
    def alone(self, member: Member, also_accepted: str = "") -> Iterator[None]:
        """Keeps what is wrong with one member from costing the others."""
        try:
            yield
        except TooLargeError:
            raise
        except WrongKindError as error:
            if not member.name:
                raise UnreadableFileError(f"{error} {also_accepted}".strip()) from error
            self.pass_over(member.name)
        except OSError as error:
            self.reject(damaged(member.name, error))
        except UnreadableFileError as error:
            if not member.name:
                raise
            self.reject(Rejected(0, DAMAGED, str(error), member.name))

    def as_dict(self) -> dict[str, Any]:
        examples = [example for kind in self.examples.values() for example in kind]
        return self.counts.as_dict() | {
            "examples": [e._replace(file=clean(e.file), detail=clean(e.detail))._asdict() for e in examples],
            "files_passed_over": self.strays,
            "passed_over": [clean(name) for name in self.stray_names if name],
            "ignored_columns": list(self.ignored_columns),
            "ignored_sheets": list(self.ignored_sheets),
        }
