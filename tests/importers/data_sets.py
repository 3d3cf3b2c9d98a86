"""Small files in the layouts of the public data sets. Everything in them is made up."""

import io
import json
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import h5py
import numpy as np
from django.core.management import call_command

TRACK_1, TRACK_2, TRACK_3 = (f"TR{number:016}" for number in (1, 2, 3))
SONG_1, SONG_2, SONG_3 = (f"SO{number:016}" for number in (1, 2, 3))
FRAMES = np.arange(36).reshape(3, 12) * 4.25 - 50

TRACK_LIST = f"{TRACK_1}<SEP>{SONG_1}<SEP>Ada<SEP>One\n{TRACK_2}<SEP>{SONG_2}<SEP>Bö<SEP>Two\n"
TRIPLETS = f"{'a' * 40}\t{SONG_1}\t3\n{'a' * 40}\t{SONG_2}\t1\n{'b' * 40}\t{SONG_2}\t7\n"
LASTFM_1K = (
    'user_1\t2009-05-04T23:08:57Z\t\tAda\t\t"Open\n'
    'user_1\t2009-05-04T13:54:10Z\t\tAda\t\tClosed 12"\n'
    "user_2\t2009-05-03T10:00:00Z\t\tBö\t\tTwo\n"
)
HETREC = {
    "1": "userID\tfriendID\r\n2\t3\r\n3\t2\r\n",
    "2": "userID\tartistID\ttagID\tday\tmonth\tyear\r\n"
    + "".join(f"{row}\t1\t4\t2009\r\n" for row in ("2\t7\t1", "3\t7\t2", "2\t7\t3", "2\t7\t4", "2\t99\t1")),
    "3": "userID\tartistID\tweight\r\n2\t7\t100\r\n2\t8\t5\r\n3\t7\t2\r\n",
    "4": "tagID\ttagValue\r\n1\tHip-Hop\r\n2\thiphop\r\n3\tfrançais\r\n4\tseen live\r\n".encode("latin-1"),
    "5": 'id\tname\turl\tpictureURL\n7\tAda\thttp://example.org/7\t\n8\t"Bö\thttp://example.org/8\t\n',
}


def track_json(track=TRACK_1, artist="Ada", title="One", tags=(), similars=()):
    return json.dumps(
        {"artist": artist, "similars": similars, "tags": tags, "track_id": track, "title": title}
    )


def _table(**values):
    return np.array([tuple(values.values())], [(name, np.array(v).dtype) for name, v in values.items()])


def hdf5(year=1999, tempo=120.5):
    with h5py.File(stream := io.BytesIO(), "w") as file:
        file["metadata/songs"] = _table(
            artist_name=b"Ada", title=b"One", release=b"LP", song_id=SONG_1.encode()
        )
        file["analysis/songs"] = _table(track_id=TRACK_1.encode(), duration=200.5, tempo=tempo, loudness=-7.5)
        file["musicbrainz/songs"] = _table(year=year)
        file["metadata/artist_terms"], file["metadata/artist_terms_weight"] = [b"rnb", b"soul"], [1, 0.5]
        file["analysis/segments_timbre"] = FRAMES
    return stream.getvalue()


def database(table="songs"):
    with closing(sqlite3.connect(":memory:")) as tracks:
        tracks.execute(
            f"CREATE TABLE {table} (track_id text PRIMARY KEY, title text, song_id text, release text, "
            "artist_id text, artist_name text, duration real, year int)"
        )
        rows = [
            (TRACK_1, "One", SONG_1, "LP", "AR1", "Ada", 200.5, 0),
            (TRACK_3, "", SONG_3, "", "", "C", 1, 0),
        ]
        tracks.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        tracks.commit()
        return tracks.serialize()


def encoded(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files, mode="w"):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(encoded(content))
            archive.addfile(entry, io.BytesIO(encoded(content)))
    return stream.getvalue()


def written(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(encoded(content))
    return [folder / name for name in files]


def import_data(*arguments):
    """The counts, and what was told."""
    call_command(
        "import_data", *arguments, "--json", stdout=(out := io.StringIO()), stderr=(told := io.StringIO())
    )
    return json.loads(out.getvalue()), told.getvalue()


def import_files(folder, files, *options):
    return import_data(*written(folder, files), *options)[0]
