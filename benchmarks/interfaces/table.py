"""Set the saved results of several instances side by side, each under the name of its file."""

import argparse
import json
import re
from collections import defaultdict
from itertools import chain
from pathlib import Path
from statistics import median
from typing import TypedDict

from benchmarks import tables
from benchmarks.timing import shown

from .visitor import ME

Waits = dict[str, list[float]]  # seconds by request, in the order in which they were made


class Results(TypedDict):
    commands: dict[str, float]
    lists: dict[str, Waits]  # by listener: the default list, each time after a new play, and `me/`
    requests: dict[str, Waits]  # by visitor


def columns(results: Results, name: str) -> tables.Columns:
    """A row stands for the slowest of its queries and visitors, and in the admin for the slowest model."""
    times = {label: shown(seconds) for label, seconds in results["commands"].items()}
    ratios, firsts = {}, defaultdict[str, float](float)
    for who, waits in results["lists"].items():
        trivial, listing = median(waits[ME]), max(map(median, waits.values()))
        label = f"**The default list, with {who}**"
        times[label], ratios[label] = shown(listing), f"**{listing / trivial:.1f}**"
        firsts[label] = max(seconds[0] for seconds in waits.values())
    usual = defaultdict[str, float](float)
    for waits in results["requests"].values():
        for request, seconds in waits.items():
            row = _row(request)
            firsts[row], usual[row] = max(firsts[row], seconds[0]), max(usual[row], _usual(seconds))
    trivial = usual[_row(ME)] = median(chain(*(waits.get(ME, []) for waits in results["requests"].values())))
    for row in sorted(usual, key=_place):
        times[row], ratios[row] = shown(usual[row]), f"{usual[row] / trivial:.1f}"
    first = {row: shown(seconds) for row, seconds in firsts.items()}
    return {name: times, f"{name}, × `me/`": ratios, f"{name}, first": first}


def slowest(results: Results, count: int) -> str:
    """Single requests, with their queries."""
    usual = {
        f"`{request}`, with {who}": _usual(seconds)
        for who, waits in results["requests"].items()
        for request, seconds in waits.items()
    }
    labels = sorted(usual, key=lambda label: -usual[label])[:count]
    return tables.markdown("The slowest", {"Time": {label: shown(usual[label]) for label in labels}})


def _usual(seconds: list[float]) -> float:
    return median(seconds[1:] or seconds)


def _row(request: str) -> str:
    request = re.sub(r"\?(algorithm=[\w-]+)?.*", lambda query: f"?{query[1]}" * bool(query[1]), request)
    return f"`{re.sub(r'(?<=GET /admin/)[a-z]+/[a-z]+/', '<app>/<model>/', request)}`"


def _place(row: str) -> tuple[int, str, str]:
    """The API, then the pages, then the admin."""
    method, address = row.strip("`").split()
    return 0 if address.startswith(("/api/", "/1/")) else 1 + address.startswith("/admin/"), address, method


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="what `benchmarks.interfaces --save` wrote")
    parser.add_argument("--publish", action="store_true", help="replace the table in the docs")
    options = parser.parse_args()
    # Without the default list, whose ratio takes several runs to settle.
    saved = {path.stem.capitalize(): json.loads(path.read_text()) | {"lists": {}} for path in options.files}
    found = [columns(results, name) for name, results in saved.items()]
    print(table := tables.markdown("", {name: cells for each in found for name, cells in each.items()}))
    if options.publish:
        tables.publish("interfaces", table)


if __name__ == "__main__":
    main()
