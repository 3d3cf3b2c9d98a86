"""A stored evaluation's tables in words, for the terminal and the admin alike."""

from typing import Any, NamedTuple

FIGURES = {"at_start": ("at start", ".4f"), "coverage": ("coverage", ".1%"), "variety": ("artists", ".1f")}


class Spelled(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def spelled(table: dict[str, Any]) -> Spelled:
    rows = table["rows"]
    given = {name: figure for name, figure in FIGURES.items() if any(row[name] is not None for row in rows)}
    return Spelled(
        f"{table['split'].capitalize()}: {table['questions']:,} questions",
        ["algorithm", f"{table['measure']} (95% interval)", "against blend", *(f[0] for f in given.values())],
        [
            [
                row["algorithm"],
                _interval(row["accuracy"], ".4f"),
                _interval(row["against_blend"], ".2f"),
                *("" if row[name] is None else f"{row[name]:{form}}" for name, (_, form) in given.items()),
            ]
            for row in rows
        ],
    )


def _interval(estimate: dict[str, float | None], form: str) -> str:
    if None in estimate.values():
        return ""
    return f"{estimate['value']:{form}} ({estimate['low']:{form}} to {estimate['high']:{form}})"
