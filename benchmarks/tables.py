"""Markdown tables, and putting them in the docs."""

import re
from collections.abc import Mapping
from pathlib import Path

from recommender.engine.evaluation.intervals import Estimate

DOCS = Path(__file__).resolve().parents[1] / "docs"
Columns = Mapping[str, Mapping[str, str]]  # by heading, and then by the label of the row


def markdown(corner: str, columns: Columns) -> str:
    labels = dict.fromkeys(label for cells in columns.values() for label in cells)
    rows = [[corner, *columns], ["---", *["--:"] * len(columns)]]
    rows += [[label, *(cells.get(label, "") for cells in columns.values())] for label in labels]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def times(ratio: Estimate) -> str:
    return "{:.2f}× ({:.2f} to {:.2f})".format(*ratio)


def change(ratio: Estimate) -> str:
    return "{:+.1%} ({:+.1%} to {:+.1%})".format(*(value - 1 for value in ratio))


def publish(name: str, table: str) -> None:
    """Replace the table that follows `<!-- name -->`, on whichever page has it."""
    for page in DOCS.glob("*.md"):
        text, count = re.subn(
            rf"(<!-- {name} -->\n)(\|.*\n)*", lambda found: f"{found[1]}{table}\n", page.read_text()
        )
        if count:
            page.write_text(text)
            return
    raise SystemExit(f"No page has <!-- {name} -->.")
