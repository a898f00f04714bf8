"""Draws panels. Colour tells series apart; the marker and the dashes tell runs apart."""

import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from .chart import Panel, Point
from .text import binary, printable, shorten

Mark = tuple[Point, tuple[float, float]]  # and where it is, in the units of the axes

INK = "#333b45"
_MARKERS = "osD^vP"
_DASHES = ("-", "--", ":", "-.")
_MOST_CAPPED = 100  # on more points, the intervals' caps run together and bloat an SVG
_MOST_LARGE = 200  # more dots of a series are drawn small, and as pixels in an SVG


def run_handle(run: int) -> Line2D:
    marker, dashes = _MARKERS[run % len(_MARKERS)], _DASHES[run % len(_DASHES)]
    return Line2D([], [], color=INK, marker=marker, ls=dashes, mfc="none" if run else INK, ms=4, lw=1)


def draw_panel(
    axes: Axes, panel: Panel, colours: Mapping[str, str], span: tuple[float, float]
) -> list[Mark]:
    """`span` is the range of the quantity's axis."""
    title = (
        printable(panel.title).replace("/", " ") if len(panel.title) > 40 else printable(panel.title)
    )
    categories = {name: place for place, name in enumerate(panel.categories)}
    # The names in a list can take half the width, so its title needs the room to the left.
    axes.set_title(textwrap.fill(shorten(title, 110), 44), loc="right" if categories else "left")
    groups: dict[tuple[str, int, bool], list[Point]] = {}
    for point in panel.points:
        groups.setdefault((point.series, point.run, point.joined), []).append(point)

    tracks = lanes(panel)
    near = 0.02 if span[0] == 0 else min(0.06, 0.025 * math.log(span[1] / span[0]))
    marks: list[Mark] = []
    for place, ((series, run, joined), points) in enumerate(groups.items(), 1):
        colour = colours[series]
        is_curve = joined and not categories
        dense = not joined and len(points) > _MOST_LARGE
        wide = is_curve and any(_covers(later, points, near) for later in list(groups.values())[place:])
        if categories:
            shift = (tracks[series, run] + 0.5) / (max(tracks.values()) + 1) * 0.8 - 0.4
            places = [categories[str(point.x)] + shift for point in points]
        else:
            points.sort(key=lambda point: point.x)
            places = [float(point.x) for point in points]
        values = [point.y.value for point in points]
        errors = [
            [p.y.value - max(p.y.low, span[0]) for p in points],
            [p.y.high - p.y.value for p in points],
        ]
        across, up = (values, places) if categories else (places, values)
        marks += zip(points, zip(across, up, strict=True), strict=True)
        axes.errorbar(
            across,
            up,
            xerr=errors if categories else None,
            yerr=None if categories else errors,
            color=colour,
            marker=_MARKERS[run % len(_MARKERS)],
            mfc="none" if run else colour,
            ms=1.2 if dense else 6.5 if wide else 4.5 if run else 3.5,
            ls=_DASHES[run % len(_DASHES)] if is_curve else "none",
            lw=3.6 if wide else 1.3,
            elinewidth=0.3 if dense else 0.9,
            rasterized=dense,
            capsize=3 if len(points) <= _MOST_CAPPED else 0,
        )

    (_list_axes if categories else _curve_axes)(axes, panel, span)
    if panel.level:
        line = axes.axvline if categories else axes.axhline
        line(panel.level.value, color=INK, lw=0.8, ls=(0, (4, 3)), zorder=1.8)
        if not categories:
            height, name = panel.level
            axes.text(0.01, height, name, transform=axes.get_yaxis_transform(), va="bottom", size=8)
    return marks


def _covers(over: Sequence[Point], under: Sequence[Point], near: float) -> bool:
    """Whether one curve would hide most of another of its run, as BF16's does FP16's."""
    heights = {(point.run, point.x): point.y.value for point in over}
    hidden = sum(math.isclose(heights.get((p.run, p.x), 0), p.y.value, rel_tol=near) for p in under)
    return 2 * hidden > len(under)


def lanes(panel: Panel) -> dict[tuple[str, int], int]:
    """Where each series and run sits within a category, so that equal values don't hide each other."""
    crowded = len({(point.x, point.series) for point in panel.points}) > len(panel.categories)
    tracks = dict.fromkeys((point.series, point.run) for point in panel.points)
    series = {name: place for place, name in enumerate(dict.fromkeys(name for name, _ in tracks))}
    runs = 1 + max(run for _, run in tracks)
    return {(name, run): (series[name] * runs if crowded else 0) + run for name, run in tracks}


def _wrapped(name: str) -> str:
    """Breaks after a comma where it can, so that "batch 64" stays whole."""
    text = printable(name)
    breaks = [(text[: comma.start() + 1], text[comma.end() :]) for comma in re.finditer(", ", text)]
    if breaks and len(text) > 20:
        lines = min(breaks, key=lambda pair: max(map(len, pair)))
        return "\n".join(shorten(line, 26) for line in lines)
    return textwrap.fill(shorten(text, 40), 20)


def _list_axes(axes: Axes, panel: Panel, span: tuple[float, float]) -> None:
    names = panel.categories
    axes.set(xscale="log", xlim=span, ylim=(len(names) - 0.5, -0.5), xlabel=printable(panel.quantity))
    labels = [_wrapped(name) for name in names]
    cramped = any(len(line) > 21 for label in labels for line in label.splitlines())
    _set_ticks(axes.xaxis, _decimal_ticks(*span, most=4 if cramped else 5), panel.figure)
    axes.set_yticks(range(len(names)), labels)
    axes.grid(False, axis="y")
    for place in range(0, len(names), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f3f5f7", lw=0, zorder=0)
    if len(panel.points) == len(names):
        for place, point in enumerate(panel.points):
            on_left = point.y.value > math.sqrt(span[0] * span[1])
            axes.annotate(
                ", ".join(filter(None, (panel.figure(point.y.value, 3), point.remark))),
                (max(point.y.low, span[0]) if on_left else point.y.high, place),
                xytext=(-6 if on_left else 6, 0),
                textcoords="offset points",
                ha="right" if on_left else "left",
                va="center",
                size=8,
            )


def _curve_axes(axes: Axes, panel: Panel, span: tuple[float, float]) -> None:
    places = [float(point.x) for point in panel.points]
    left, right = min(places) / 1.5, max(places) * 1.5
    for roof in panel.roofs:
        ridge = roof.compute / roof.bandwidth
        left, right = min(left, ridge / 8), max(right, ridge * 4)
    axes.set(yscale="linear" if panel.from_zero else "log", ylim=span, ylabel=printable(panel.quantity))
    axes.set_xlabel(shorten(printable(panel.x_title), 50))
    heights = _even_ticks(*span, most=8) if panel.from_zero else _decimal_ticks(*span, most=9)
    _set_ticks(axes.yaxis, heights, panel.figure)
    if panel.x_ticks == "linear":
        whole = all(place.is_integer() for place in places)
        _set_ticks(axes.xaxis, _even_ticks(*axes.get_xlim(), most=6, whole=whole), _plain)
        return
    axes.set(xscale="log", xlim=(left, right))
    if panel.x_ticks == "decimal":
        _set_ticks(axes.xaxis, _decimal_ticks(left, right, most=6), _plain)
    else:
        powers = range(math.ceil(math.log2(left)), math.floor(math.log2(right)) + 1)
        ticks = [2.0**power for power in powers[:: math.ceil(len(powers) / 6)]]
        count = "{:g}".format if right < 2**17 else _count
        _set_ticks(axes.xaxis, ticks, binary if panel.x_ticks == "bytes" else count)
    _draw_roofs(axes, panel, left, right)


def _draw_roofs(axes: Axes, panel: Panel, left: float, right: float) -> None:
    figures = []
    for run, bandwidth, compute, *sources in panel.roofs:
        places = [left, compute / bandwidth, right]
        heights = [min(x * bandwidth, compute) for x in places]
        axes.plot(places, heights, color=INK, lw=1, ls=_DASHES[run % len(_DASHES)], zorder=1)
        ceilings = f"{panel.figure(bandwidth * 1e3, 3)} GB/s", f"{panel.figure(compute, 3)} TFLOP/s"
        words = ("\n" if any(sources) else ", ").join(
            f"{ceiling} ({source})" if source else ceiling
            for ceiling, source in zip(ceilings, sources, strict=True)
        )
        figures.append(f"{run + 1}: {words}" if run or len(panel.roofs) > 1 else words)
    axes.text(0.98, 0.03, "\n".join(figures), transform=axes.transAxes, ha="right", va="bottom", size=8)


def _even_ticks(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    ticks = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [float(tick) for tick in ticks if low <= tick <= high]


def _decimal_ticks(low: float, high: float, most: int) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [
            tick for power in powers for step in steps if low <= (tick := step * 10.0**power) <= high
        ]
        if len(ticks) <= most:
            return ticks if len(ticks) > 2 or high > 4 * low else _even_ticks(low, high, most)
    return ticks[:: math.ceil(len(ticks) / most)]


def _set_ticks(axis: Axis, ticks: Sequence[float], label: Callable[[float], str]) -> None:
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: label(value)))


def _plain(value: float) -> str:
    return f"{value:,g}" if abs(value) < 1e6 else f"{value:g}".replace("e+0", "e").replace("e+", "e")


def _count(value: float) -> str:
    return f"{value:g}" if value < 2**15 else binary(value, "")
