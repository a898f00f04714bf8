"""Plots as plain data, so that what is plotted can be tested without drawing it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .model import Estimate, Row, Run, Timing
from .text import duration

MOST_PANELS = 12
MOST_CATEGORIES = 20
MOST_SERIES = 14
SPEED_UP = "speed-up"  # how that quantity's name begins
DURATIONS = ("time", "loop")  # the quantities in seconds
CANNOT_WIN = "can't win"

Ticks = Literal["decimal", "binary", "bytes", "linear"]


class TimedRow(NamedTuple):
    run: int
    row: Row
    timing: Timing


class Point(NamedTuple):
    run: int
    series: str
    x: float | str  # text makes it a category
    y: Estimate
    row: str
    joined: bool = True
    phase: str = ""
    remark: str = ""  # follows the value


class Roof(NamedTuple):
    """A source says where a ceiling is from, unless that is a copy or a square GEMM."""

    run: int
    bandwidth: float
    compute: float
    bandwidth_source: str = ""
    compute_source: str = ""


class Level(NamedTuple):
    """A line to read the points against."""

    value: float
    name: str = ""


@dataclass
class Panel:
    title: str
    quantity: str
    points: list[Point]
    x_title: str = ""
    x_ticks: Ticks = "decimal"
    roofs: list[Roof] = field(default_factory=list)
    level: Level | None = None
    from_zero: bool = False  # else the quantity's axis is logarithmic

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(p.x for p in self.points if isinstance(p.x, str)))

    def figure(self, value: float, digits: int = 4) -> str:
        """A value of the quantity, with a unit only where the quantity's name isn't one."""
        if self.quantity in DURATIONS:
            return duration(value, digits) if value else "0"
        return f"{float(f'{value:.{digits}g}'):,g}{'×' if self.quantity.startswith(SPEED_UP) else ''}"


@dataclass
class Plot:
    title: str
    caption: str
    panels: list[Panel]
    shared_range: bool = True  # False where the panels are orders of magnitude apart
    note: str = ""  # unlike the caption, it is also in a saved image
    columns: int = 3
    least_margin: float = 1.25  # the factor left free beyond the points


def timed_rows(runs: Sequence[Run], *families: str) -> Iterator[TimedRow]:
    for index, run in enumerate(runs):
        for row in run.rows.values():
            if row.timing and (not families or row.family in families):
                yield TimedRow(index, row, row.timing)


def panels_by_title(
    points: Iterable[tuple[str, Point]],
    make: Callable[[str, list[Point]], Panel],
    linear_x: bool = False,
) -> list[Panel]:
    """Leaves out what a logarithmic axis can't show, and splits lists that are too long to read."""
    groups: dict[str, list[Point]] = {}
    for title, point in points:
        if point.y.value > 0 and (linear_x or point.x != 0):
            groups.setdefault(title, []).append(point)
    panels: list[Panel] = []
    for title, group in groups.items():
        page_of = {name: i // MOST_CATEGORIES for i, name in enumerate(make(title, group).categories)}
        pages: dict[int, list[Point]] = {}
        for point in group:
            pages.setdefault(page_of[point.x] if isinstance(point.x, str) else 0, []).append(point)
        for number, page in pages.items():
            panels.append(
                make(f"{title} ({number + 1} of {len(pages)})" if len(pages) > 1 else title, page)
            )
    return panels
