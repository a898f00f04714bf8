"""Plots as plain data, so that what is plotted can be tested without drawing it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .model import Estimate, Row, Run, Timing
from .text import binary, duration

MOST_PANELS = 12
MOST_CATEGORIES = 20
MOST_SERIES = 14
SPEED_UP = "speed-up"  # how that quantity's name begins
DURATIONS = ("time", "loop")  # the quantities in seconds
CANNOT_WIN = "can't win"
SUSTAINED = "sustained"  # the series of a GEMM's rate under sustained load
OVER_FASTEST = "time over the fastest"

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
    run: int
    bandwidth: float
    compute: float
    bandwidth_source: str
    compute_source: str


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
    level: Level | None = None
    in_summary: bool = False
    roofs: list[Roof] = field(default_factory=list)

    @property
    def from_zero(self) -> bool:
        """Else the axis is logarithmic. Either way the best rows get room: high rates, short times."""
        return self.quantity.endswith("/s") and not (self.is_ratio or self.roofs)

    @property
    def curve_ends(self) -> list[Point]:
        """The points that the summary gives. At the largest size, caches and overheads count least."""
        rising = sorted(self.points, key=lambda point: point.x) if self.in_summary else []
        return list({(point.series, point.run): point for point in rising}.values())

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(p.x for p in self.points if isinstance(p.x, str)))

    def figure(self, value: float, digits: int = 4) -> str:
        """A value of the quantity, with a unit only where the quantity's name isn't one."""
        if self.quantity in DURATIONS:
            return duration(value, digits) if value else "0"
        return f"{float(f'{value:.{digits}g}'):,g}{'×' if self.is_ratio else ''}"

    @property
    def is_ratio(self) -> bool:
        return self.quantity.startswith((SPEED_UP, OVER_FASTEST))

    def x_figure(self, x: float) -> str:
        if self.x_ticks == "bytes":
            return binary(x)
        if self.x_ticks == "binary":
            return f"{x:g}" if x < 2**17 else binary(x, "")
        return f"{x:,g}" if abs(x) < 1e6 else f"{x:g}".replace("e+0", "e").replace("e+", "e")


@dataclass
class Plot:
    title: str
    caption: str
    panels: list[Panel]
    note: str = ""  # unlike the caption, it is also in a saved image
    columns: int = 3
    leading: Sequence[Point] = ()  # for the summary of a plot without curves, in order of weight
    best_shapes: Sequence[tuple[str, Point]] = ()  # for the summary, of the types that have no curve


def timed_rows(runs: Sequence[Run], *families: str) -> Iterator[TimedRow]:
    for index, run in enumerate(runs):
        for row in run.rows.values():
            if row.timing and (not families or row.family in families):
                yield TimedRow(index, row, row.timing)


def panels_by_title(
    points: Iterable[tuple[str, Point]],
    quantity: str,
    x_title: str = "",
    x_ticks: Ticks = "decimal",
    level: Level | None = None,
    in_summary: bool = False,
) -> list[Panel]:
    """Leaves out what a logarithmic axis can't show, and splits lists that are too long to read."""
    groups: dict[str, list[Point]] = {}
    for title, point in points:
        if point.y.value > 0 and (x_ticks == "linear" or point.x != 0):
            groups.setdefault(title, []).append(point)
    panels: list[Panel] = []
    for title, group in groups.items():
        names = dict.fromkeys(point.x for point in group if isinstance(point.x, str))
        page_of: dict[float | str, int] = {name: i // MOST_CATEGORIES for i, name in enumerate(names)}
        pages: dict[int, list[Point]] = {}
        for point in group:
            pages.setdefault(page_of.get(point.x, 0), []).append(point)
        for number, page in pages.items():
            part = f" ({number + 1} of {len(pages)})" if len(pages) > 1 else ""
            panels.append(Panel(title + part, quantity, page, x_title, x_ticks, level, in_summary))
    return panels
