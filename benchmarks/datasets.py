"""Listener × song matrices to time things on."""

import csv
import gzip
import os
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

type Matrix = csr_matrix[np.float32]
DEFAULT_DATA = Path(
    os.environ.get("MUSICREC_TEST_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data"
)


def read_table(path: Path) -> Matrix:
    """A gzipped plain table as a matrix: its stars if it has any, or else log(1 + plays)."""
    listeners: dict[str, int] = {}
    songs: dict[tuple[str, str], int] = {}
    cells: dict[tuple[int, int], float] = {}
    with gzip.open(path, "rt", encoding="utf-8", newline="") as lines:
        table = csv.DictReader(lines)
        rated = "rating" in (table.fieldnames or ())
        for line in table:
            listener = listeners.setdefault(line["user"], len(listeners))
            song = songs.setdefault((line["artist"], line["title"]), len(songs))
            cells[listener, song] = float(line["rating"]) if rated else cells.get((listener, song), 0) + 1
    rows, columns = np.array(list(cells)).T
    values = np.array(list(cells.values()), np.float32)
    return csr_matrix((values if rated else np.log1p(values), (rows, columns)))


def simulate(listeners: int, songs: int, entries: int, skew: float) -> Matrix:
    """log(1 + plays) in exactly `entries` cells. Listeners are log-normal; song r is drawn as r ** -skew."""
    rng = np.random.default_rng(0)
    activity = rng.lognormal(0, 1, listeners)
    popularity = rng.permutation(np.arange(1.0, songs + 1) ** -skew)
    cells = np.empty(0, np.int64)
    while missing := entries - len(cells):
        rows = rng.choice(listeners, missing, p=activity / activity.sum())
        columns = rng.choice(songs, missing, p=popularity / popularity.sum())
        cells = np.sort(np.concatenate([cells, rows * songs + columns]))
        cells = cells[np.diff(cells, prepend=-1) > 0]
    values = np.log1p(rng.geometric(0.3, entries)).astype(np.float32)
    return csr_matrix((values, np.divmod(cells, songs)), shape=(listeners, songs))
