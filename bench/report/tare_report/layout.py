"""Chooses which of a family's axes runs along x, which makes the series, and which the panels."""

import math
from dataclasses import dataclass

from .axes import Columns, combinations, moving_with
from .chart import MOST_SERIES, Ticks
from .model import ReportError


@dataclass(frozen=True)
class Layout:
    x: list[str]  # of curves, the first is drawn and the others follow from it
    series: list[str]
    panels: list[str]
    ticks: Ticks | None = None  # None for a list of names rather than curves


def _numbers(columns: Columns, axis: str) -> set[float]:
    return {value for value in columns[axis] if not isinstance(value, str)}


def _ticks(numbers: set[float]) -> Ticks:
    low, high = min(numbers), max(numbers)
    if low > 0 and high >= 4 * low and all(math.log2(number).is_integer() for number in numbers):
        return "binary"
    return "decimal" if low > 0 and high >= 20 * low else "linear"


def choose_layout(columns: Columns, x: str | None = None, series: str | None = None) -> Layout:
    """`x` and `series` are the user's choices, if any."""
    count = {axis: combinations(columns, [axis]) for axis in columns}
    if series and (series == x or count[series] > MOST_SERIES):
        why = "is also --x" if series == x else f"has more than {MOST_SERIES} values"
        raise ReportError(f"--series: {series} {why}. Choose another axis.")

    # Axes that move together count as one, under the name of the first in this order.
    sizes = [a for a in columns if a not in ("variant", "type") and len(_numbers(columns, a)) > 1]
    groups: dict[str, list[str]] = {}
    for axis in (x, series, "variant", "type", *sizes, *columns):
        taken = [each for group in groups.values() for each in group]
        if axis and (axis in (x, series) or (count.get(axis, 0) > 1 and axis not in taken)):
            others = moving_with(columns, axis) if count[axis] > 1 else []
            groups[axis] = [axis, *(each for each in others if each not in (axis, x, series))]
    sizes = [axis for axis in groups if axis in sizes and axis != series]
    words = [axis for axis in groups if axis not in (*sizes, x, series)]

    def arrange(along: list[str], ticks: Ticks | None, may_colour: bool = True) -> Layout:
        rest = [axis for axis in groups if axis not in along]
        choices = [axis for axis in rest if count[axis] <= MOST_SERIES and may_colour]
        choices.sort(key=lambda axis: (axis != "variant", axis == "type", axis in sizes, count[axis]))
        colour = series or next(iter(choices), "")
        on_x = [each for axis in along for each in groups[axis]]
        in_title = {each for axis in rest if axis != colour for each in groups[axis]}
        return Layout(on_x, groups.get(colour, []), [a for a in columns if a in in_title], ticks)

    if x and not _numbers(columns, x):
        return arrange([x], None, may_colour=x != "variant")
    if not x and "variant" in words and (not sizes or count["variant"] > MOST_SERIES):
        return arrange(["variant"], None, may_colour=False)
    if not x and not sizes:
        return arrange(sorted(words, key=lambda axis: (axis == "type", -count[axis]))[:1], None)

    # Of two with as many values, the one that reaches higher is more likely a size.
    size = x or max(sizes, key=lambda axis: (count[axis], max(_numbers(columns, axis))))
    named = [size, *words, *([series] if series else [])]
    points = combinations(columns, named)
    along = [size, *(a for a in sizes if a != size and combinations(columns, [*named, a]) == points)]
    curves = combinations(columns, (axis for axis in groups if axis not in along))
    if x or combinations(columns, groups) > 1.5 * curves:
        return arrange(along, _ticks(_numbers(columns, size)))
    return arrange(sizes, None)  # unrelated shapes, which would make curves of one point
