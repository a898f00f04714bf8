"""Lays panels out as images: one each for the page, where they reflow, or all in one file."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib.style
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from .chart import MOST_SERIES, Panel, Plot
from .draw import INK, Mark, draw_panel, lanes, run_handle
from .text import printable, shorten

# Okabe and Ito's colours, which stay apart under colour blindness.
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
# These keep their colour from plot to plot.
_FAMILIAR = (
    ("FP64", "FP32", "TF32", "FP16", "BF16", "FP8"),
    ("pow2", "smooth", "prime", "other"),
    ("faster", "no gain"),
)
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.edgecolor": "#aab2bb",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e1e5ea",
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "tare",
}
_WIDTH = 4.3  # inches: about a phone's screen


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text in an SVG is set by the browser, which has more fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _colours(plot: Plot) -> dict[str, str]:
    names = list(dict.fromkeys(point.series for panel in plot.panels for point in panel.points))
    order = next((known for known in _FAMILIAR if set(names) <= set(known)), names)
    if len(order) <= len(_PALETTE):
        return dict(zip(order, _PALETTE, strict=False))
    rainbow = matplotlib.colormaps["turbo"]
    return {name: to_hex(rainbow(place / (len(order) - 1))) for place, name in enumerate(order)}


def _span(plot: Plot, panel: Panel) -> tuple[float, float]:
    alike = [
        each for each in plot.panels if (each.x_title, each.quantity) == (panel.x_title, panel.quantity)
    ]
    panels = alike if plot.shared_range else [panel]
    values = [point.y for each in panels for point in each.points]
    low = min(max(y.low, y.value / 10) for y in values)
    high = max(min(y.high, y.value * 10) for y in values)
    if panel.level:
        low, high = min(low, panel.level.value), max(high, panel.level.value)
    if panel.from_zero and not panel.categories:
        return 0, high * 1.08
    if panel.roofs:
        low /= 2  # room for the ceilings' figures
    margin = max(plot.least_margin, (high / low) ** 0.06)
    return low / margin, high * margin


def _height(panel: Panel) -> float:
    if not panel.categories:
        return 3.3
    return 1.4 + len(panel.categories) * max(0.32, 0.075 * (1 + max(lanes(panel).values())))


def _add_legend(
    figure: Figure,
    panels: Sequence[Panel],
    colours: Mapping[str, str],
    run_names: Sequence[str],
    width: float,
) -> None:
    points = [point for panel in panels for point in panel.points]
    present = {point.series for point in points}
    names = [name for name in colours if name and name in present][:MOST_SERIES]
    handles = [Line2D([], [], color=colours[name], lw=4) for name in names]
    # Before 3.10, matplotlib leaves out a label that begins with an underscore.
    labels = [" " * name.startswith("_") + shorten(printable(name), 36) for name in names]
    if len(run_names) > 1:
        for run in sorted({point.run for point in points}):
            handles.append(run_handle(run))
            labels.append(run_names[run])
    if labels:
        fitting = max(1, int(width / (0.45 + 0.07 * max(map(len, labels)))))
        rows = math.ceil(len(labels) / fitting)
        columns = math.ceil(len(labels) / rows)
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, handlelength=1.5)


def _encode(figure: Figure, kind: str) -> bytes:
    # Left to savefig, the layout would cost a second drawing of every point.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    out = io.BytesIO()
    figure.savefig(out, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)
    return out.getvalue()


def panel_images(plot: Plot, runs: int) -> Iterator[tuple[bytes, list[Mark]]]:
    """An SVG image for each panel, and its marks in shares of its sides from the top left corner.

    Runs go by their numbers.
    """
    colours = _colours(plot)
    for panel in plot.panels:
        with _style():
            figure = Figure((_WIDTH, _height(panel)), layout="constrained")
            axes = figure.add_subplot()
            marks = draw_panel(axes, panel, colours, _span(plot, panel))
            _add_legend(figure, [panel], colours, [f"run {i + 1}" for i in range(runs)], _WIDTH)
            image = _encode(figure, "svg")
        places = (axes.transData - figure.transFigure).transform([place for _, place in marks])
        yield (
            image,
            [(point, (x, 1 - y)) for (point, _), (x, y) in zip(marks, places.tolist(), strict=True)],
        )


def plot_image(plot: Plot, run_names: Sequence[str], kind: str) -> bytes:
    colours = _colours(plot)
    columns = min(plot.columns, len(plot.panels))
    rows = math.ceil(len(plot.panels) / columns)
    width = max(7.5, _WIDTH * columns)
    names = [shorten(printable(name), 50) for name in run_names]
    with _style():
        figure = Figure((width, rows * max(map(_height, plot.panels)) + 0.9), layout="constrained")
        title = shorten(printable(plot.title), 40) + (f": {names[0]}" if len(names) == 1 else "")
        note = textwrap.wrap(printable(plot.note), int(width * 14))
        heading = figure.suptitle(title + "\n" * len(note), size=12)
        if note:
            figure.add_artist(
                Annotation("\n".join(note), (0.5, 0), xycoords=heading, ha="center", va="bottom")
            )
        for place, panel in enumerate(plot.panels, 1):
            draw_panel(figure.add_subplot(rows, columns, place), panel, colours, _span(plot, panel))
        _add_legend(figure, plot.panels, colours, [f"{i}: {n}" for i, n in enumerate(names, 1)], width)
        return _encode(figure, kind)
