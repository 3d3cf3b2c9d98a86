"""What training writes, in Django's storage. Where that is not on disk, each machine maps its own copy."""

import glob
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from django.conf import settings
from django.core.files import locks
from django.core.files.storage import default_storage

from . import packing, stored_files
from .models import TrainingRun

FOLDER = "snapshots"  # with a folder for each run
Stamp = tuple[int, int, int]
_checked: deque[tuple[Path, Stamp | None]] = deque(maxlen=256)  # many steps read the same large files


def is_remote() -> bool:
    return stored_files.path(FOLDER) is None


def path_of(name: str) -> Path:
    return (stored_files.path(FOLDER) or Path(settings.DATA_DIR, FOLDER)) / name


def stamp(path: Path) -> Stamp | None:
    """It changes with the file. Reading a mapped file that has been cut short would kill the process."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def save(name: str, value: Any) -> None:
    """A name is written once, and told to nobody until it is whole."""
    (path := path_of(name)).parent.mkdir(parents=True, exist_ok=True)
    with _whole_or_gone(path):
        packing.pack(value, path)
    if is_remote():
        with path.open("rb") as file:
            default_storage.save(f"{FOLDER}/{name}", file)


@contextmanager
def _whole_or_gone(path: Path) -> Iterator[None]:
    """Half a file would keep full the disk that had no room for it."""
    try:
        yield
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def load(name: str) -> Any:
    """Raises FileNotFoundError or `UnreadableError` if the stored file is of no use."""
    path = path_of(name)
    if is_remote():
        with suppress(FileNotFoundError, packing.UnreadableError):
            return _unpack(path)
        _download(name, path)
    return _unpack(path)


def _unpack(path: Path) -> Any:
    value = packing.unpack(path, checked=(version := (path, stamp(path))) in _checked)
    _checked.append(version)
    return value


def _download(name: str, path: Path) -> None:
    """Once for all the processes of a machine, which then share its pages."""
    path.parent.mkdir(parents=True, exist_ok=True)
    before, draft = stamp(path), Path(f"{path}.draft")
    with Path(f"{path}.lock").open("wb") as lock:
        locks.lock(lock, locks.LOCK_EX)
        if stamp(path) == before:
            with (
                _whole_or_gone(draft),
                default_storage.open(f"{FOLDER}/{name}") as stored,
                draft.open("wb") as copy,
            ):
                shutil.copyfileobj(stored, copy, 2**20)
            draft.replace(path)


def kept(part: Literal["snapshot", "ledger"]) -> Any:
    """A file of the published run, for the next run to build on; None if there is none to use."""
    if name := TrainingRun.objects.published().values_list(part, flat=True).first():
        with suppress(FileNotFoundError, packing.UnreadableError):
            return load(name)
    return None


def discard(*, up_to_run: int) -> None:
    """Delete what this training run and earlier ones wrote, and stop one that is under way."""
    runs = TrainingRun.objects.filter(pk__lte=up_to_run)
    runs.under_way().delete()
    runs.withdraw()
    sweep()


def sweep() -> None:
    """Delete all but the published files and those of a run under way. Others may hold erased listeners."""
    _sweep_this_machine()
    if is_remote():
        stored = [name.removeprefix(f"{FOLDER}/") for name in stored_files.files_under(FOLDER)]
        wanted = _wanted()
        for name in (name for name in stored if not name.startswith(wanted)):
            default_storage.delete(f"{FOLDER}/{name}")


def sweep_copies() -> None:
    if is_remote():
        _sweep_this_machine()


def _sweep_this_machine() -> None:
    root = path_of("")
    # Unlike Path.glob, it allows for another process that sweeps too.
    here = [Path(name).as_posix() for name in glob.glob("*/*", root_dir=root)]  # noqa: PTH207
    wanted = _wanted() if here else ()
    for name in (Path(name) for name in here if not name.startswith(wanted)):
        with suppress(OSError):  # a process that has one mapped can finish with it
            (root / name).unlink()
            if not any(start.startswith(name.parent.name) for start in wanted):
                (root / name.parent).rmdir()


def _wanted() -> tuple[str, ...]:
    """How their names start. Ask after listing the files, so that a new run loses none."""
    runs = TrainingRun.objects.published() | TrainingRun.objects.under_way()
    starts = [(run.snapshot, run.ledger) if run.finished_at else (run.folder,) for run in runs]
    return tuple(start for of_run in starts for start in of_run)
