"""Work as a graph of calls, which one process can make alone or any number of workers can share."""

from collections.abc import Callable, Container, Iterator
from graphlib import TopologicalSorter
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from .arrays import Longs


class Step[T]:
    """A call. An argument that is a step, or a list of steps, stands for its result.

    A step with a name is a task of its own, and its result is stored. So that must be made of arrays and
    plain values in named tuples, and depend on nothing but the arguments. `effort` only orders the tasks.
    """

    def __init__(self, name: str, function: Callable[..., T], *arguments: Any, effort: int = 1) -> None:
        self.name, self.function, self.arguments, self.effort = name, function, arguments, effort

    def __getitem__(self, path: str) -> Step[Any]:
        """An attribute of the result."""
        return view(attrgetter(path), self)

    def needs(self, only: Container[str] | None = None) -> Iterator[Step[Any]]:
        """The named steps whose results it reads; or those that it rests on, among `only`."""
        seen, unseen = set(), [*self.arguments]
        while unseen:
            if isinstance(item := unseen.pop(), list):
                unseen += item
            elif isinstance(item, Step) and item not in seen:
                seen.add(item)
                if item.name and (only is None or item.name in only):
                    yield item
                else:
                    unseen += item.arguments


def view[T](function: Callable[..., T], *arguments: Any) -> Step[T]:
    """A call so quick that each step that reads it makes it again."""
    return Step("", function, *arguments)


def given[T](value: T) -> Step[T]:
    return view(lambda: value)


class Block(NamedTuple):
    number: int
    among: int

    def of(self, count: int) -> slice:
        """Its share of this many things."""
        return slice(count * self.number // self.among, count * (self.number + 1) // self.among)

    def places(self, count: int) -> Longs:
        return np.arange(*self.of(count).indices(count))


def in_blocks[T](name: str, count: int, function: Callable[..., T], *arguments: Any) -> list[Step[T]]:
    """A step for each block, which is the function's first argument."""
    return [
        Step(f"{name} {number + 1}", function, Block(number, count), *arguments) for number in range(count)
    ]


def perform[T](goal: Step[T], stored: Callable[[Step[Any]], Any] | None = None) -> T:
    """Its result. `stored` gives that of another step, or None to have it worked out here, once."""
    results: dict[Step[Any], Any] = {}

    def value(item: Any) -> Any:
        if isinstance(item, list):
            return list(map(value, item))
        if not isinstance(item, Step):
            return item
        if item not in results:
            found = stored(item) if stored and item is not goal else None
            results[item] = item.function(*map(value, item.arguments)) if found is None else found
        return results[item]

    try:
        result: T = value(goal)
        return result
    finally:
        results.clear()  # `value` refers to itself, and would hold them until the next collection


def by_urgency(goal: Step[Any], only: Container[str] | None = None) -> dict[Step[Any], set[Step[Any]]]:
    """Its named steps, each with those that it needs. The one that holds up the most work comes first."""
    needs: dict[Step[Any], set[Step[Any]]] = {}
    unseen = [goal]
    while unseen:
        if (step := unseen.pop()) not in needs:
            needs[step] = set(step.needs(only))
            unseen += needs[step]
    held_up = dict.fromkeys(needs, 0)
    for step in reversed(list(TopologicalSorter(needs).static_order())):
        held_up[step] += step.effort
        for needed in needs[step]:
            held_up[needed] = max(held_up[needed], held_up[step])
    return {step: needs[step] for step in sorted(needs, key=lambda step: (-held_up[step], step.name))}
