"""Timing that is fair on a machine whose speed drifts."""

import argparse
from collections.abc import Callable, Mapping
from math import inf
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.datasets import DEFAULT_DATA

# Quick contenders go on for this long, since their times are the noisiest.
_MIN_SECONDS = 5


def best_times(
    contenders: Mapping[str, Callable[[], Any]], rounds: int
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each contender's shortest time in seconds over at least `rounds` turns, and its result."""
    seconds = dict.fromkeys(contenders, inf)
    results: dict[str, Any] = {}
    deadline = perf_counter() + _MIN_SECONDS
    while rounds > 0 or perf_counter() < deadline:
        rounds -= 1
        for name, run in contenders.items():
            results.pop(name, None)  # so that freeing the last result is not timed
            start = perf_counter()
            results[name] = run()
            seconds[name] = min(seconds[name], perf_counter() - start)
    return seconds, results


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """A benchmark's own options, and the two that every comparison has."""
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of public data sets")
    parser.add_argument("--rounds", type=int, default=3, help="take the best of at least this many runs")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"there is no folder {options.data}")
    return options
