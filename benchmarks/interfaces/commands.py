"""Each command in a process of its own, so that its time includes starting Python."""

import os
import random
import secrets
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from django.conf import settings

from recommender.models import Song

from .visitor import Visitor

MANAGE = [sys.executable, str(Path(__file__).resolve().parents[2] / "manage.py")]
QUICK, LONG = ("issue_token", "import_data"), ("backup", "restore", "evaluate")
IMPORTED = 20_000  # plays


def _environment(**more: str) -> dict[str, str]:
    return os.environ | {"MUSICREC_AUTO_TRAIN": "false", "MUSICREC_URL": "", "MUSICREC_MAIL_URL": ""} | more


@contextmanager
def serving(times: dict[str, float]) -> Iterator[str]:
    """Gives the server's address, once it has noted how long it took to start."""
    began, command = time.perf_counter(), [*MANAGE, "serve", "--port=0"]
    with subprocess.Popen(command, env=_environment(), stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                urlsplit(line.split()[-1]).netloc for line in server.stdout or () if " is at " in line
            )
            Visitor(address).ask("GET /health/")
            times["`serve`, until `/health/` answers"] = time.perf_counter() - began
            yield address
        finally:
            server.terminate()


def run(wanted: Collection[str], times: dict[str, float]) -> None:
    def manage(label: str, *arguments: object, **environment: str) -> None:
        began, command = time.perf_counter(), [*MANAGE, *map(str, arguments)]
        subprocess.run(command, env=_environment(**environment), stdout=subprocess.DEVNULL, check=True)
        times[label] = time.perf_counter() - began

    with TemporaryDirectory(dir=settings.DATA_DIR) as name:
        folder = Path(name)
        if "issue_token" in wanted:
            manage("`issue_token`", "issue_token", "admin")
        if "import_data" in wanted:
            manage(f"`import_data` of {IMPORTED:,} plays", "import_data", _history(folder / "plays.tsv"))
        if "backup" in wanted or "restore" in wanted:
            manage("`backup`", "backup", folder / "backup.zip")
        if "restore" in wanted:
            elsewhere = {"MUSICREC_DATA_DIR": str(folder / "restored"), "DATABASE_URL": "", "REDIS_URL": ""}
            manage("`restore`, to SQLite", "restore", folder / "backup.zip", **elsewhere)
        if "evaluate" in wanted:
            manage("`evaluate`", "evaluate")


def _history(path: Path) -> Path:
    """A new listener's, of songs that the instance has."""
    songs = random.choices(list(Song.objects.values_list("credit", "title")[: IMPORTED // 5]), k=IMPORTED)
    name, now = f"Simulated importer {secrets.token_hex(4)}", int(time.time())
    rows = ((name, *song, str(now - 3_600 * (1 + place))) for place, song in enumerate(songs))
    path.write_text("\n".join(map("\t".join, [("user", "artist", "title", "timestamp"), *rows])))
    return path
