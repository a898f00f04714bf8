"""The plots that have names, and which rows go into each. docs/suites.md has their names."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from .chart import MOST_PANELS, Panel, Plot, Point, Roof, panels_by_title, timed_rows
from .machine import rated_bandwidth
from .model import Estimate, Row, Run, Timing

Runs = Sequence[Run]

_VECTOR_FAMILIES = ("gemv", "syr", "axpy", "dot")
_PHASED = ("fft_phases", "convolution")
_DIRECTIONS = {"h2d": "to device", "d2h": "to host", "d2d": "on device"}
_LOWER_BOUND = "fastest row; the card may do more"
_FFT_KEYS = "class type kind place rank size batch"
# The keys of each bundled family. No row of it lacks the first.
_SUITE_KEYS = {
    "gemm": "shape type op m n k batch",
    "fft": _FFT_KEYS,
    "fft_phases": _FFT_KEYS,
    "convolution": "type n",
    "transfer": "direction memory bytes",
    "launch": "via kernels",
    **dict.fromkeys(_VECTOR_FAMILIES, "type op m n"),
}


def _resembles_suite(row: Row) -> bool:
    return row.family in _SUITE_KEYS and _SUITE_KEYS[row.family].split()[0] in row.keys


def is_from_suite(row: Row) -> bool:
    """False for a user's family of the same name with axes of its own."""
    if row.family in _PHASED and not row.phases:
        return False
    return _resembles_suite(row) and set(row.keys) <= set(_SUITE_KEYS[row.family].split())


def _size(row: Row, key: str) -> float:
    """The product of the sides in `512x512`; 0 in a user's row that only shares a family's name."""
    text = row.keys.get(key, "")
    if not re.fullmatch(r"[0-9]{1,18}(x[0-9]{1,18}){0,2}", text):
        return 0
    return math.prod(map(float, text.split("x")))


def _type(row: Row) -> str:
    return row.keys.get("type", "").upper()


def _batch(row: Row) -> str:
    return f", batch {row.keys['batch']}" if _size(row, "batch") > 1 else ""


def _teraflops(timing: Timing) -> Estimate:
    return timing.rate(timing.flops_per_second / 1e12)


def _gigabytes(timing: Timing) -> Estimate:
    return timing.rate(timing.bytes_per_second / 1e9)


def _panel(quantity: str, x_title: str = "") -> Callable[[str, list[Point]], Panel]:
    return lambda title, points: Panel(title, quantity, points, x_title)


def _has_usual_layout(row: Row) -> bool:
    return row.keys.get("op") == ("tn" if _type(row) == "FP8" else "nn")


def _is_plain_square(row: Row) -> bool:
    return row.keys.get("shape") == "square" and _has_usual_layout(row)


def gemm(runs: Runs) -> Plot:
    points = [
        ("Square GEMM", Point(run, _type(row), _size(row, "m"), _teraflops(timing), row.name))
        for run, row, timing in timed_rows(runs, "gemm")
        if _is_plain_square(row)
    ]
    rising = sorted((point for _, point in points), key=lambda point: point.y.value)
    best = {(point.run, point.series): point._replace(x=point.series) for point in rising}
    fastest_first = sorted(best.values(), key=lambda point: -point.y.value)
    panels = panels_by_title(points, partial(_binary_panel, "TFLOP/s", "m = n = k"))
    panels += panels_by_title((("At the best size", p) for p in fastest_first), _panel("TFLOP/s"))
    return Plot("GEMM by size and type", "Layout NN, or TN for FP8.", panels)


def _binary_panel(quantity: str, x_title: str, title: str, points: list[Point]) -> Panel:
    return Panel(title, quantity, points, x_title, "binary")


def gemm_shapes(runs: Runs) -> Plot:
    rows = [each for each in timed_rows(runs, "gemm") if "shape" in each[1].keys]
    transposed = {
        (_type(row), _size(row, "m"))
        for _, row, _ in rows
        if row.keys["shape"] == "square" and not _is_plain_square(row)
    }
    points = []
    for run, row, timing in rows:
        if _is_plain_square(row) and (_type(row), _size(row, "m")) not in transposed:
            continue
        shape, layout = row.keys["shape"], row.keys.get("op", "").upper()
        unnamed = shape != "square" and _has_usual_layout(row)
        sides = "×".join(row.keys.get(side, "?") for side in "mnk")
        name = sides + ("" if unnamed else f" {layout}") + _batch(row)
        title = "Square, by layout" if shape == "square" else shape.capitalize()
        points.append((title, Point(run, _type(row), name, _teraflops(timing), row.name)))
    caption = "m×n×k. Unless named, the layout is NN, or TN for FP8."
    return Plot("GEMM by shape", caption, panels_by_title(points, _panel("TFLOP/s")))


def _fft_size(row: Row) -> str:
    return row.keys.get("size", "").replace("x", "×") + _batch(row)


def _variant(row: Row) -> str:
    return f"{row.keys.get('kind', '').upper()}{' in place' if row.keys.get('place') == 'in' else ''}"


def fft(runs: Runs) -> Plot:
    rows = [each for each in timed_rows(runs, "fft") if _variant(each[1]) == "C2C"]
    largest: dict[tuple[int, str, str], float] = {}
    for run, row, _ in rows:
        key = (run, _type(row), row.keys.get("size", ""))
        largest[key] = max(largest.get(key, 0), _size(row, "batch"))
    curves, smaller = [], []
    for run, row, timing in rows:
        point = Point(run, row.keys.get("class", ""), _size(row, "size"), _teraflops(timing), row.name)
        if _size(row, "batch") == largest[run, _type(row), row.keys.get("size", "")]:
            curves.append((f"{_type(row)}, {row.keys.get('rank', '?')}-D", point))
        else:  # up to hundreds of times slower, which would flatten the curves
            name = f"{_type(row)} {_fft_size(row)}{'' if _batch(row) else ', batch 1'}"
            smaller.append(("Smaller batches", point._replace(x=name)))
    panels = panels_by_title(curves, partial(_binary_panel, "TFLOP/s", "points in one transform"))
    panels.sort(key=lambda panel: panel.title)
    caption = "Complex to complex, out of place. The curves have each size's largest batch."
    return Plot("FFT by size class", caption, panels + panels_by_title(smaller, _panel("TFLOP/s")))


def fft_kinds(runs: Runs) -> Plot:
    rows = [each for each in timed_rows(runs, "fft") if "size" in each.row.keys]
    varied = {(_type(row), _fft_size(row)) for _, row, _ in rows if _variant(row) != "C2C"}
    points = (
        (_type(row), Point(run, _variant(row), _fft_size(row), timing.time, row.name))
        for run, row, timing in rows
        if (_type(row), _fft_size(row)) in varied
    )
    caption = "The time for the whole batch; out of place unless named."
    return Plot("FFT by kind and placement", caption, panels_by_title(points, _panel("time")))


def _memory_roof(run: Run) -> tuple[float, str]:
    rows = list(timed_rows([run]))
    # A smaller copy can be faster than the memory, since its writes may end in the L2 cache.
    copies = [
        (_size(row, "bytes"), timing.bytes_per_second)
        for _, row, timing in rows
        if row.family == "transfer" and row.keys.get("direction") == "d2d" and timing.bytes_per_second
    ]
    if copies:
        return max(copies)[1], ""
    if rated := rated_bandwidth(run):
        return rated, "rated"
    return max((timing.bytes_per_second for _, _, timing in rows), default=0), _LOWER_BOUND


def _roof(run: Run, memory: tuple[float, str], points: Sequence[Point]) -> Roof:
    """`points` are the run's in one panel."""
    gemms = [point for point in points if point.series == "gemm"]
    has_square = any(run.rows[point.row].keys.get("shape") == "square" for point in gemms)
    compute = max(point.y.value for point in (gemms if has_square else points))
    return Roof(points[0].run, memory[0] / 1e12, compute, memory[1], "" if has_square else _LOWER_BOUND)


def roofline(runs: Runs) -> Plot:
    points = []
    for run, row, timing in timed_rows(runs):
        if timing.flops_per_second and timing.bytes_per_second and not row.phases:
            series = row.family if row.family in ("gemm", "fft", *_VECTOR_FAMILIES) else "other"
            intensity = timing.flops_per_second / timing.bytes_per_second
            point = Point(run, series, intensity, _teraflops(timing), row.name, joined=False)
            points.append((_type(row) or "Other rows", point))
    panels = panels_by_title(points, _panel("TFLOP/s", "FLOP per byte"))
    memory = [_memory_roof(run) for run in runs]
    for panel in panels:
        panel.roofs = [
            _roof(runs[run], memory[run], [point for point in panel.points if point.run == run])
            for run in sorted({point.run for point in panel.points})
        ]
    caption = (
        "Unless marked, the ceilings are the run's largest device-to-device copy and its best GEMM"
        " of the type. A row that mostly reads, or whose writes stay in the L2 cache, can lie above the"
        " slope."
    )
    return Plot("Roofline", caption, panels, shared_range=False)


def vectors(runs: Runs) -> Plot:
    points = []
    for run, row, timing in timed_rows(runs, *_VECTOR_FAMILIES):
        series = f"{row.family} {row.keys.get('op', '').upper()}".strip()
        moved = timing.bytes_per_second * timing.time.value
        points.append((_type(row), Point(run, series, moved, _gigabytes(timing), row.name)))
    panels = panels_by_title(points, _panel("GB/s", "bytes read and written"))
    return Plot("Vector routines", "", [replace(panel, x_ticks="bytes") for panel in panels])


def transfers(runs: Runs) -> Plot:
    points = []
    for run, row, timing in timed_rows(runs, "transfer"):
        way = _DIRECTIONS.get(row.keys.get("direction", ""), "")
        title, series = "Between host and device", f"{row.keys.get('memory', '')} {way}"
        if way == _DIRECTIONS["d2d"]:
            title, series = "Device to device", way
        points.append((title, Point(run, series, _size(row, "bytes"), _gigabytes(timing), row.name)))
    panels = panels_by_title(points, _panel("GB/s", "size of the copy"))
    caption = (
        "A copy on the device counts each byte twice, read and written."
        " Pageable copies are on the host's clock."
    )
    panels = [replace(panel, x_ticks="bytes") for panel in panels]
    return Plot("Transfers", caption, panels, shared_range=False)


def launch(runs: Runs) -> Plot:
    points = (
        ("Time per kernel", Point(run, row.keys.get("via", ""), n, timing.time.scaled(1 / n), row.name))
        for run, row, timing in timed_rows(runs, "launch")
        if (n := _size(row, "kernels"))
    )
    return Plot(
        "Launch cost", "On the host's clock.", panels_by_title(points, _panel("time", "kernels"))
    )


def phases(runs: Runs) -> Plot:
    clock = {"host_clock": "host clock"}
    points = (
        (row.name, Point(run, clock.get(part.timer, "GPU"), name, part.time, f"{row.name} [{name}]"))
        for run, row, _ in timed_rows(runs)
        for name, part in row.phases.items()
    )
    return Plot("Phases", "", panels_by_title(points, _panel("time")))


def others(runs: Runs) -> Plot:
    """Rows from outside the bundled suites."""
    points = (
        ("Median time", Point(run, "", row.name, timing.time, row.name))
        for run, row, timing in timed_rows(runs)
        if not row.phases and (row.family in _PHASED or not _resembles_suite(row))
    )
    return Plot("Other rows", "", panels_by_title(points, _panel("time")))


PLOTS: Mapping[str, Callable[[Runs], Plot]] = {
    make.__name__.replace("_", "-"): make
    for make in (
        gemm,
        gemm_shapes,
        fft,
        fft_kinds,
        roofline,
        vectors,
        transfers,
        launch,
        phases,
        others,
    )
}


def named_plot(name: str, runs: Runs) -> Plot:
    """Drawing is slow, so a plot has a limited number of panels."""
    plot = PLOTS[name](runs)
    if len(plot.panels) > MOST_PANELS:
        plot.note = f"The first {MOST_PANELS} of {len(plot.panels):,} panels."
        del plot.panels[MOST_PANELS:]
    return plot


def make_plots(runs: Runs) -> dict[str, Plot]:
    """Those that the runs have rows for."""
    return {name: plot for name in PLOTS if (plot := named_plot(name, runs)).panels}
