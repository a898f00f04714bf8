"""Draws panels. Colour and marker tell series apart; dashes and hollow markers tell runs apart."""

import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from .chart import Panel, Point
from .text import printable, shorten

Place = tuple[float, float]  # in the units of the axes
Span = tuple[float, float]  # the range of the quantity's axis

INK = "#333b45"
DASHES = ("-", "--", ":", "-.")
_MOST_LARGE = 200  # more dots of a series are drawn small, and as pixels in an SVG
# As shares of a panel's sides:
_MARKER_WIDTH, _MARKER_HEIGHT, _TEXT_HEIGHT = 0.02, 0.025, 0.06


class Style(NamedTuple):
    colour: str
    marker: str


def draw_panel(axes: Axes, panel: Panel, styles: Mapping[str, Style], span: Span) -> list[Place]:
    """Returns where each of the panel's points is."""
    title = printable(panel.title)
    title = textwrap.fill(shorten(title.replace("/", " ") if len(title) > 40 else title, 110), 44)
    is_list = bool(panel.categories)
    # The names in a list can take half the width, so its title needs the room to the left.
    axes.set_title(title, loc="right" if is_list and len(title) > 24 else "left")
    places = _draw_list(axes, panel, styles, span) if is_list else _draw_frame(axes, panel, span)

    groups: dict[tuple[str, int, bool], list[tuple[Place, Point]]] = {}
    for place, point in zip(places, panel.points, strict=True):
        groups.setdefault((point.series, point.run, point.joined), []).append((place, point))
    for (series, run, joined), own in groups.items():
        colour, marker = styles[series]
        values = [point.y for _, point in own]
        if joined and not is_list:
            # Not through the moved markers: on a steep curve that would make the slower look faster.
            curve = sorted((float(point.x), point.y.value) for _, point in own)
            axes.plot(
                *zip(*curve, strict=True),
                color=colour,
                lw=1.2,
                ls=DASHES[run % len(DASHES)],
                zorder=1.9,
            )
        errors = [
            [max(0, y.value - max(y.low, span[0])) for y in values],
            [max(0, min(y.high, span[1]) - y.value) for y in values],
        ]
        dense = not joined and len(own) > _MOST_LARGE
        axes.errorbar(
            [x for (x, _), _ in own],
            [y for (_, y), _ in own],
            xerr=errors if is_list else None,
            yerr=None if is_list else errors,
            color=colour,
            marker=marker,
            mfc="none" if run else colour,
            ms=1.2 if dense else 5 if run else 3.8,
            ls="none",
            elinewidth=0.3 if dense else 0.9,
            rasterized=dense,
            clip_on=False,
        )
    _label_curve_ends(axes, panel, styles)

    if panel.level:
        line = axes.axvline if is_list else axes.axhline
        line(panel.level.value, color=INK, lw=0.8, ls=(0, (4, 3)), zorder=1.8)
        if not is_list:
            height, name = panel.level
            axes.text(0.01, height, name, transform=axes.get_yaxis_transform(), va="bottom", size=8)
    return places


def _list_lines(panel: Panel) -> dict[str, list[int]]:
    """The indices of each name's points. Each gets a line to itself, so that none hides another."""
    series = list(dict.fromkeys(point.series for point in panel.points))
    lines: dict[str, list[int]] = {name: [] for name in panel.categories}
    for index, point in sorted(
        enumerate(panel.points), key=lambda p: (series.index(p[1].series), p[1].run)
    ):
        lines[str(point.x)].append(index)
    return lines


def _draw_list(axes: Axes, panel: Panel, styles: Mapping[str, Style], span: Span) -> list[Place]:
    """The names, the axis, and each point's bar and figure."""
    names, middles, top = _list_lines(panel), [], 0
    heights: dict[int, float] = {}
    for number, own in enumerate(names.values()):
        heights |= {index: top + line for line, index in enumerate(own, 1)}
        bottom = top + len(own) + 1
        middles.append((top + bottom) / 2)
        if number % 2 == 0:
            axes.axhspan(top, bottom, color="#f3f5f7", lw=0, zorder=0)
        top = bottom
    axes.set(xscale="linear" if panel.from_zero else "log", xlim=span, ylim=(top, 0))
    axes.set_xlabel(printable(panel.quantity))
    _set_ticks(axes.xaxis, _quantity_ticks(panel, span, most=4), panel.figure)
    axes.set_yticks(middles, [_wrapped(name) for name in names])
    axes.grid(False, axis="y")

    places = [(point.y.value, heights[index]) for index, point in enumerate(panel.points)]
    for point, (value, height) in zip(panel.points, places, strict=True):
        if panel.from_zero:
            axes.hlines(height, 0, value, styles[point.series].colour, lw=10, alpha=0.25)
        on_left = value > (span[1] / 2 if panel.from_zero else math.sqrt(span[0] * span[1]))
        axes.annotate(
            ", ".join(filter(None, (panel.figure(value, 3), point.remark))),
            (max(point.y.low, span[0]) if on_left else min(point.y.high, span[1]), height),
            xytext=(-6 if on_left else 6, 0),
            textcoords="offset points",
            ha="right" if on_left else "left",
            va="center_baseline",
            size=8,
        )
    return places


def _wrapped(name: str) -> str:
    """Breaks after a comma where it can, so that "batch 64" stays whole."""
    text = printable(name)
    breaks = [(text[: comma.start() + 1], text[comma.end() :]) for comma in re.finditer(", ", text)]
    if breaks and len(text) > 20:
        lines = min(breaks, key=lambda pair: max(map(len, pair)))
        return "\n".join(shorten(line, 26) for line in lines)
    return textwrap.fill(shorten(text, 40), 20)


def _draw_frame(axes: Axes, panel: Panel, span: Span) -> list[Place]:
    """The axes and roofs of a panel of curves."""
    sizes = [float(point.x) for point in panel.points]
    axes.set(yscale="linear" if panel.from_zero else "log", ylim=span, ylabel=printable(panel.quantity))
    axes.set_xlabel(shorten(printable(panel.x_title), 50))
    _set_ticks(axes.yaxis, _quantity_ticks(panel, span, most=8), panel.figure)
    left, right = min(sizes), max(sizes)
    if panel.x_ticks == "linear":
        margin = (right - left or abs(left) or 1) * 0.06
        left, right = left - margin, right + margin
        ticks = _even_ticks(left, right, most=6, whole=all(size.is_integer() for size in sizes))
    else:
        margin = max(1.3, (right / left) ** 0.06)
        left, right = left / margin, right * margin
        for roof in panel.roofs:
            ridge = roof.compute / roof.bandwidth
            left, right = min(left, ridge / 8), max(right, ridge * 4)
        axes.set_xscale("log")
        # From the top down, since the largest size is the one that the summary names.
        powers = range(math.floor(math.log2(max(sizes))), math.ceil(math.log2(left)) - 1, -1)
        step = 1 if len(powers) <= 6 else 2 * math.ceil(len(powers) / 11)
        ticks = [2.0**power for power in powers[::step]]
        if panel.x_ticks == "decimal" or not ticks:
            ticks = _decimal_ticks(left, right, most=6)
    axes.set_xlim(left, right)
    _set_ticks(axes.xaxis, ticks, panel.x_figure)
    _draw_roofs(axes, panel, left, right)
    return _side_by_side(axes, panel.points)


def _side_by_side(axes: Axes, points: Sequence[Point]) -> list[Place]:
    """Moves the markers of curves sideways where they would hide each other."""
    to_shares = axes.transScale + axes.transLimits
    shares = to_shares.transform([(float(point.x), point.y.value) for point in points])
    joined = sorted((i for i, p in enumerate(points) if p.joined), key=lambda i: tuple(shares[i]))
    columns = [list(column) for _, column in groupby(joined, lambda i: points[i].x)]
    for column in columns:
        clusters = [column[:1]]
        for below, above in pairwise(column):
            if shares[above, 1] - shares[below, 1] > _MARKER_HEIGHT:
                clusters.append([])
            clusters[-1].append(above)
        for cluster in clusters:
            # A cluster stays within the margins, and well clear of the next size.
            step = min(_MARKER_WIDTH, min(0.1, 0.5 / len(columns)) / len(cluster))
            cluster.sort(key=lambda i: (points[i].series, points[i].run))
            for order, index in enumerate(cluster):
                shares[index, 0] += (order - (len(cluster) - 1) / 2) * step
    return [(x, y) for x, y in to_shares.inverted().transform(shares).tolist()]


def _label_curve_ends(axes: Axes, panel: Panel, styles: Mapping[str, Style]) -> None:
    height, has_runs = math.inf, any(point.run for point in panel.points)
    for point in sorted(panel.curve_ends, key=lambda point: -point.y.value):
        _, own = (axes.transScale + axes.transLimits).transform((float(point.x), point.y.value))
        height = min(own, height - _TEXT_HEIGHT)
        figure = f"{point.run + 1}: " * has_runs + panel.figure(point.y.value)
        colour = styles[point.series].colour
        axes.text(1, height, figure, transform=axes.transAxes, va="center", color=colour, weight="bold")


def _draw_roofs(axes: Axes, panel: Panel, left: float, right: float) -> None:
    figures = []
    for run, bandwidth, compute, *sources in panel.roofs:
        places = [left, compute / bandwidth, right]
        heights = [min(x * bandwidth, compute) for x in places]
        axes.plot(places, heights, color=INK, lw=1, ls=DASHES[run % len(DASHES)], zorder=1)
        ceilings = f"{panel.figure(bandwidth * 1e3)} GB/s", f"{panel.figure(compute)} TFLOP/s"
        words = "\n".join(f"{c} ({source})" for c, source in zip(ceilings, sources, strict=True))
        figures.append(f"{run + 1}: {words}" if run or len(panel.roofs) > 1 else words)
    axes.text(0.98, 0.03, "\n".join(figures), transform=axes.transAxes, ha="right", va="bottom", size=8)


def _quantity_ticks(panel: Panel, span: Span, most: int) -> list[float]:
    return (_even_ticks if panel.from_zero else _decimal_ticks)(*span, most + 1)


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
