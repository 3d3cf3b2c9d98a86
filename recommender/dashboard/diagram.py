"""Lays a profile out as an arc diagram, which stays legible on a phone and never overlaps its labels.

Liking stands at the left, and the attributes in one column. Links between attributes arch to its right.
"""

from typing import NamedTuple

import numpy as np

from recommender.phrases import TAG
from recommender.selectors.taste import Node

WIDTH, ROW, HEIGHT = 440, 38, 28
LIKING_WIDTH, COLUMN_LEFT, COLUMN_WIDTH = 84, 180, 140
ARROW_ROOM = 3


class Box(NamedTuple):
    label: str
    kind: str
    x: int
    y: int  # of its middle
    width: int

    @property
    def top(self) -> int:
        return self.y - HEIGHT // 2

    @property
    def centre(self) -> int:
        return self.x + self.width // 2


class Link(NamedTuple):
    path: str
    kind: str
    title: str
    width: float
    opacity: float


class Diagram(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    links: list[Link]


def draw(nodes: list[Node]) -> Diagram:
    liking, *others = nodes
    height = ROW * len(others)
    boxes = {liking.name: Box("You like it", liking.kind, 1, height // 2, LIKING_WIDTH)}
    for row, node in enumerate(others):
        boxes[node.name] = Box(
            node.name.removeprefix(TAG), node.kind, COLUMN_LEFT, ROW * row + ROW // 2, COLUMN_WIDTH
        )
    links = [
        _link(boxes[parent], boxes[node.name], height, _strength(node, axis))
        for node in nodes
        for axis, parent in enumerate(node.parents)
    ]
    return Diagram(WIDTH, height, list(boxes.values()), links)


def _strength(node: Node, axis: int) -> float:
    """The most that a change in one parent moves any of the node's probabilities."""
    return float(np.ptp(np.array(node.table), axis=axis).max())


def _link(source: Box, target: Box, height: int, strength: float) -> Link:
    start, end = source.x + source.width, target.x + target.width + ARROW_ROOM
    if source.x == target.x:
        kind = "context" if "context" in (source.kind, target.kind) else "feature"
        bend = start + 30 + (WIDTH - start) * abs(source.y - target.y) // height
    else:
        kind = "relevance"
        start, end = (start, target.x - ARROW_ROOM) if source.x < target.x else (source.x, end)
        bend = (start + end) // 2
    path = f"M{start} {source.y} C{bend} {source.y} {bend} {target.y} {end} {target.y}"
    return Link(
        path,
        kind,
        f"{source.label} → {target.label}",
        round(0.7 + 3 * strength, 1),
        round(min(0.15 + 2 * strength, 1), 2),
    )
