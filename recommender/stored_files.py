"""What Django's storage lacks, for the data folder and for a bucket alike."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage

from . import disk

MARK = "storage-mark"


def path(name: str) -> Path | None:
    """None in a bucket."""
    try:
        return Path(default_storage.path(name))
    except NotImplementedError:
        return None


def save(name: str, content: File[Any]) -> None:
    """So that it survives a power cut."""
    default_storage.save(name, content)
    if file := path(name):
        for changed in (file, *file.parents[: name.count("/") + 1]):
            disk.sync(changed)


def names_in(folder: str) -> list[str]:
    """Of its files and folders."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return []
    return sorted([*folders, *files])


def delete_folder(folder: str) -> None:
    if local := path(folder):
        with suppress(FileNotFoundError):
            shutil.rmtree(local)
    else:
        for name in files_under(folder):
            default_storage.delete(name)


@contextmanager
def on_this_machine(name: str) -> Iterator[Path]:
    """A file or folder, to read. From a bucket it is copied into the data folder for the while."""
    if local := path(name):
        yield local
        return
    _downloads().mkdir(exist_ok=True)
    with NamedTemporaryFile(dir=_downloads(), suffix=".lock") as lock, ExitStack() as later:
        locks.lock(lock, locks.LOCK_EX)
        copies = Path(lock.name).with_suffix("")
        later.callback(shutil.rmtree, copies, ignore_errors=True)
        for file in files_under(name) or filter(default_storage.exists, [name]):
            (copy := Path(copies, file)).parent.mkdir(parents=True, exist_ok=True)
            with default_storage.open(file) as content, copy.open("wb") as written:
                shutil.copyfileobj(content, written)
        yield Path(copies, name)


def discard_abandoned_copies() -> None:
    """Those of a process that was killed, and so lost its lock. They may hold someone's history."""
    for copies in _downloads().glob("*/"):
        with suppress(FileNotFoundError), (lock := copies.with_suffix(".lock")).open("rb") as held:
            if copies.is_dir() and locks.lock(held, locks.LOCK_EX | locks.LOCK_NB):
                shutil.rmtree(copies)
                lock.unlink()


def _downloads() -> Path:
    return Path(settings.DATA_DIR, "downloads")


def files_under(folder: str) -> list[str]:
    folders, files = default_storage.listdir(folder)
    deeper = [name for inner in folders if inner.strip(".") for name in files_under(f"{folder}/{inner}")]
    return [*(f"{folder}/{name}" for name in files), *deeper]


def mark(*, make: bool = False) -> str:
    """What tells this storage from any other, by whatever address it is reached. Blank if it has none."""
    if make and not default_storage.exists(MARK):
        save(MARK, ContentFile(secrets.token_hex(16).encode()))
    try:
        with default_storage.open(MARK) as file:
            content: str = file.read(32).decode("latin-1")
    except FileNotFoundError:
        return ""
    local = path(MARK)  # a copy of the data folder has the same content, but was changed at another time
    return f"{content}-{local.stat().st_ctime_ns // 10**9}" if local else content


def answers() -> bool:
    try:
        default_storage.exists(MARK)
    except OSError:
        return False
    return True
