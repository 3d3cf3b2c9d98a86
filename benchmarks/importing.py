"""Imports a generated Spotify export here and in Maloja, in one run.

    python3.12 -m venv /tmp/maloja && /tmp/maloja/bin/pip install malojaserver
    python -m benchmarks.importing --maloja /tmp/maloja/bin/maloja

musicrec gets the zip as an upload to a running server, which is asked for other things all the while.
Maloja gets the unpacked plays on its command line, with no server. Peak memory is read from Linux's /proc.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import requests

from benchmarks.timing import shown

MANAGE = (sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py"))
PLAYS_IN_A_PART = 16_000  # about 12 MB, as in Spotify's
PLAYS_PER_SONG, SONGS_PER_ARTIST = 10, 5
FIRST_PLAY = 1_300_000_000
TARGET_RATIO, TARGET_MEGABYTES = 8, 400


class Result(NamedTuple):
    plays: int
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        times = f"{shown(self.seconds)} ({shown(self.cpu)} of CPU)"
        return f"{self.plays:,} plays in {times}, peak {self.megabytes:.0f} MB"


def _stopwatch(pid: int) -> Callable[[int], Result]:
    def cpu() -> float:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def stop(plays: int) -> Result:
        peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
        return Result(plays, time.perf_counter() - start, cpu() - cpu_at_start, peak / 1024)

    start, cpu_at_start = time.perf_counter(), cpu()
    return stop


def _entry(song: int, end: int, seconds: int) -> dict[str, Any]:
    artist = song // SONGS_PER_ARTIST
    unused = ("episode_name", "episode_show_name", "spotify_episode_uri", "audiobook_title", "audiobook_uri")
    return {
        "ts": f"{datetime.fromtimestamp(end, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "platform": "android",
        "ms_played": 1000 * seconds,
        "conn_country": "SE",
        "ip_addr": "192.0.2.1",
        "master_metadata_track_name": f"Song number {song}",
        "master_metadata_album_artist_name": f"Artist number {artist}",
        "master_metadata_album_album_name": f"Album number {artist}",
        "spotify_track_uri": f"spotify:track:{song:022}",
        **dict.fromkeys((*unused, "audiobook_chapter_uri", "audiobook_chapter_title")),
        "reason_start": "trackdone",
        "reason_end": "trackdone",
        "shuffle": False,
        "skipped": False,
        "offline": False,
        "offline_timestamp": end - seconds,
        "incognito_mode": False,
    }


def generate(folder: Path, plays: int) -> list[Path]:
    """The parts of an export. No play is under 30 seconds, since Maloja would leave it out."""
    random = np.random.default_rng(1)
    songs = (plays // PLAYS_PER_SONG * random.random(plays) ** 3).astype(int).tolist()  # a few are favourites
    lengths = random.integers(60, 330, plays)
    ends = FIRST_PLAY + np.cumsum(lengths + random.exponential(1_500, plays).astype(int))
    rows = list(zip(songs, ends.tolist(), lengths.tolist(), strict=True))
    parts: list[Path] = []
    for first in range(0, plays, PLAYS_IN_A_PART):
        parts.append(folder / f"Streaming_History_Audio_{len(parts):02}.json")
        parts[-1].write_text(
            json.dumps([_entry(*row) for row in rows[first : first + PLAYS_IN_A_PART]], indent=2)
        )
    return parts


@contextmanager
def _server(folder: Path) -> Iterator[tuple[requests.Session, str, int]]:
    """A signed-in client, the API's address, and the server's process id."""
    env = os.environ | {
        "MUSICREC_DATA_DIR": str(folder),
        "DATABASE_URL": "",
        "REDIS_URL": "",
        "MUSICREC_URL": "",
        "MUSICREC_AUTO_TRAIN": "true",
    }
    (table := folder.with_suffix(".csv")).write_text("artist,title,rating\nFirst,Song,5\n")
    subprocess.run(
        [*MANAGE, "import_data", table, "--user", "listener"], env=env, check=True, capture_output=True
    )
    token = subprocess.check_output([*MANAGE, "issue_token", "listener"], env=env, text=True).split()[-1]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*MANAGE, "serve", "--port", str(port)]
    with (
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server,
        requests.Session() as http,
    ):
        try:
            next(line for line in server.stdout or () if "musicrec is at" in line)
            http.trust_env, http.headers["Authorization"] = False, f"Token {token}"
            yield http, f"http://127.0.0.1:{port}/api/v1", server.pid
        finally:
            server.kill()


def time_musicrec(folder: Path, archive: Path, plays: int) -> Result:
    """From the start of the upload to the report."""
    with _server(folder / "musicrec") as (http, api, pid), archive.open("rb") as upload:
        http.get(f"{api}/me/").raise_for_status()
        waits: dict[str, list[float]] = {"GET imports/ID/": [], "POST ratings/": []}
        stop = _stopwatch(pid)
        job = http.post(f"{api}/imports/", files={"file": upload}).json()
        for turn in count():
            if job["state"] not in ("waiting", "running"):
                break
            time.sleep(0.1)
            if turn % 2:
                reply = http.post(f"{api}/ratings/", json={"artist": "First", "title": "Song", "stars": 4})
            else:
                job = (reply := http.get(f"{api}/imports/{job['id']}/")).json()
            reply.raise_for_status()
            list(waits.values())[turn % 2].append(reply.elapsed.total_seconds())
        result = stop(plays)
    if job["error"] or job["report"]["stored"] != plays:
        sys.exit(f"musicrec did not store every play: {job}")
    for call, times in waits.items():
        print(
            f"Meanwhile, {len(times)} × {call}: "
            f"median {shown(float(np.median(times)))}, longest {shown(max(times))}"
        )
    return result


def time_maloja(program: str, folder: Path, parts: list[Path], patience: float) -> Result:
    """It reads one file a run, so it gets the parts joined. Its start-up is not counted."""
    (folder := folder / "maloja").mkdir()
    whole = folder / parts[0].name
    whole.write_text(json.dumps([entry for part in parts for entry in json.loads(part.read_text())]))
    env = os.environ | {"MALOJA_DATA_DIRECTORY": str(folder), "MALOJA_SKIP_SETUP": "yes"}
    env |= {"MALOJA_SEND_STATS": "no", "PYTHONUNBUFFERED": "1"}
    command = [program, "import", str(whole)]
    with subprocess.Popen(command, env=env, cwd=folder, stdout=subprocess.PIPE, text=True) as maloja:
        assert maloja.stdout
        next(line for line in maloja.stdout if "Parsing" in line)
        stop = _stopwatch(maloja.pid)
        try:
            for line in maloja.stdout:
                if told := re.search(r"(Successfully )?[Ii]mported (\d+) scrobbles", line):
                    result = stop(int(told[2]))
                    if told[1] or result.seconds > patience:
                        return result
        finally:
            maloja.kill()
    sys.exit("Maloja ended without saying what it had imported.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--maloja", help="the maloja program; without it, only musicrec is timed")
    parser.add_argument("--plays", type=int, default=200_000)
    parser.add_argument("--patience", type=float, default=inf, help="stop Maloja after this many seconds")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts = generate(folder := Path(scratch), options.plays)
        with zipfile.ZipFile(archive := folder / "my_spotify_data.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
            for part in parts:
                zipped.write(part, part.name)
        print(f"{options.plays:,} plays: {sum(part.stat().st_size for part in parts) / 1e6:.0f} MB of JSON")
        ours = time_musicrec(folder, archive, options.plays)
        print(f"musicrec: {ours}", flush=True)
        if options.maloja:
            theirs = time_maloja(options.maloja, folder, parts, options.patience)
            print(f"Maloja: {theirs}")
            bound = "Over " if theirs.plays < options.plays else ""
            print(
                f"{bound}{theirs.seconds / ours.seconds:.1f}× as fast; {theirs.cpu / ours.cpu:.1f}× by CPU."
            )
            if theirs.seconds < TARGET_RATIO * ours.seconds:
                sys.exit(f"The target is {TARGET_RATIO}×.")
        if ours.megabytes >= TARGET_MEGABYTES:
            sys.exit(f"The target is under {TARGET_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
