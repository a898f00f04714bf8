"""The plots that have names, and which rows go into each. docs/plots.md has their names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from .chart import MOST_PANELS, Panel, Plot, Point, Roof, panels_by_title, timed_rows
from .collectives import collectives
from .devices import first_device
from .fft_lengths import fft_lengths
from .model import Estimate, Row, Run, Timing
from .replay import replay
from .suites import (
    GEMM_FAMILIES,
    VECTOR_FAMILIES,
    batch_words,
    given_name,
    has_named_plot,
    is_from_suite,
    largest_copy,
    sides,
    size_of,
    suite_rows,
    type_of,
)
from .tuning import tune

Runs = Sequence[Run]

_DIRECTIONS = {"h2d": "to device", "d2h": "to host", "d2d": "on device"}
_LOWER_BOUND = "fastest row; the card may do more"


def _teraflops(timing: Timing) -> Estimate:
    return timing.rate(timing.flops_per_second / 1e12)


def _gigabytes(timing: Timing) -> Estimate:
    return timing.rate(timing.bytes_per_second / 1e9)


def _panel(quantity: str, x_title: str = "") -> Callable[[str, list[Point]], Panel]:
    return lambda title, points: Panel(title, quantity, points, x_title)


def _has_usual_layout(row: Row) -> bool:
    return row.keys.get("op") == ("tn" if type_of(row) == "FP8" else "nn")


def _is_plain_square(row: Row) -> bool:
    return row.keys.get("shape") == "square" and _has_usual_layout(row)


def gemm(runs: Runs) -> Plot:
    points = [
        ("Square GEMM", Point(run, type_of(row), size_of(row, "m"), _teraflops(timing), row.name))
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
        (type_of(row), size_of(row, "m"))
        for _, row, _ in rows
        if row.keys["shape"] == "square" and not _is_plain_square(row)
    }
    points = []
    for run, row, timing in rows:
        if _is_plain_square(row) and (type_of(row), size_of(row, "m")) not in transposed:
            continue
        shape, layout = row.keys["shape"], row.keys.get("op", "").upper()
        unnamed = shape != "square" and _has_usual_layout(row)
        name = sides(row, "m", "n", "k") + ("" if unnamed else f" {layout}") + batch_words(row)
        title = "Square, by layout" if shape == "square" else shape.capitalize()
        points.append((title, Point(run, type_of(row), name, _teraflops(timing), row.name)))
    caption = "m×n×k. Unless named, the layout is NN, or TN for FP8."
    return Plot("GEMM by shape", caption, panels_by_title(points, _panel("TFLOP/s")))


def linear(runs: Runs) -> Plot:
    points = []
    names: dict[str, str] = {}  # the first name of each shape
    for run, row, timing in suite_rows(runs, "linear"):
        layout = row.keys.get("op", "tn").upper()
        shape = sides(row, "out", "in") + f" {layout}" * (layout != "TN") + batch_words(row)
        name = names.setdefault(shape, ", ".join(filter(None, (given_name(row), shape))))
        point = Point(run, type_of(row), name, timing.time, row.name)
        points.append((f"Tokens: {row.keys['tokens']}", point))
    caption = "Outputs × inputs. Unless named, the layout is TN."
    return Plot("Linear layers", caption, panels_by_title(points, _panel("time")), shared_range=False)


def _fft_size(row: Row) -> str:
    return sides(row, "size") + batch_words(row)


def _variant(row: Row) -> str:
    return f"{row.keys.get('kind', '').upper()}{' in place' if row.keys.get('place') == 'in' else ''}"


def fft(runs: Runs) -> Plot:
    rows = [each for each in timed_rows(runs, "fft") if _variant(each[1]) == "C2C"]
    largest: dict[tuple[int, str, str], float] = {}
    for run, row, _ in rows:
        key = (run, type_of(row), row.keys.get("size", ""))
        largest[key] = max(largest.get(key, 0), size_of(row, "batch"))
    curves, smaller = [], []
    for run, row, timing in rows:
        point = Point(
            run, row.keys.get("class", ""), size_of(row, "size"), _teraflops(timing), row.name
        )
        if size_of(row, "batch") == largest[run, type_of(row), row.keys.get("size", "")]:
            curves.append((f"{type_of(row)}, {row.keys.get('rank', '?')}-D", point))
        else:  # up to hundreds of times slower, which would flatten the curves
            name = f"{type_of(row)} {_fft_size(row)}{'' if batch_words(row) else ', batch 1'}"
            smaller.append(("Smaller batches", point._replace(x=name)))
    panels = panels_by_title(curves, partial(_binary_panel, "TFLOP/s", "points in one transform"))
    panels.sort(key=lambda panel: panel.title)
    caption = "Complex to complex, out of place. The curves have each size's largest batch."
    return Plot("FFT by size class", caption, panels + panels_by_title(smaller, _panel("TFLOP/s")))


def fft_kinds(runs: Runs) -> Plot:
    rows = [each for each in timed_rows(runs, "fft") if "size" in each.row.keys]
    varied = {(type_of(row), _fft_size(row)) for _, row, _ in rows if _variant(row) != "C2C"}
    points = (
        (type_of(row), Point(run, _variant(row), _fft_size(row), timing.time, row.name))
        for run, row, timing in rows
        if (type_of(row), _fft_size(row)) in varied
    )
    caption = "The time for the whole batch; out of place unless named."
    return Plot("FFT by kind and placement", caption, panels_by_title(points, _panel("time")))


def _memory_roof(run: Run) -> tuple[float, str]:
    if copy := largest_copy(run):
        return copy.timing.bytes_per_second, ""
    if rated := max((row.card.rated_bandwidth for row in run.rows.values()), default=0):
        return rated, "rated"
    return max((timing.bytes_per_second for _, _, timing in timed_rows([run])), default=0), _LOWER_BOUND


def _roof(run: Run, memory: tuple[float, str], points: Sequence[Point]) -> Roof:
    """`points` are the run's in one panel."""
    gemms = [point for point in points if point.series in GEMM_FAMILIES]
    has_square = any(run.rows[point.row].keys.get("shape") == "square" for point in gemms)
    compute = max(point.y.value for point in (gemms if has_square else points))
    return Roof(points[0].run, memory[0] / 1e12, compute, memory[1], "" if has_square else _LOWER_BOUND)


def _is_in_roofline(row: Row) -> bool:
    """Tuned rows repeat others, and thousands of lengths would hide the rest."""
    return not (row.family in ("tune", "fft_length") and is_from_suite(row))


def roofline(runs: Runs) -> Plot:
    runs = [run.only({n for n, row in run.rows.items() if _is_in_roofline(row)}) for run in runs]
    points = []
    for run, row, timing in timed_rows(runs):
        if timing.flops_per_second and timing.bytes_per_second and not row.phases:
            is_known = row.family in ("gemm", "fft", *VECTOR_FAMILIES) or is_from_suite(row)
            series = row.family if is_known else "other"
            intensity = timing.flops_per_second / timing.bytes_per_second
            point = Point(run, series, intensity, _teraflops(timing), row.name, joined=False)
            points.append((type_of(row) or "Other rows", point))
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
    for run, row, timing in timed_rows(runs, *VECTOR_FAMILIES):
        series = f"{row.family} {row.keys.get('op', '').upper()}".strip()
        moved = timing.bytes_per_second * timing.time.value
        points.append((type_of(row), Point(run, series, moved, _gigabytes(timing), row.name)))
    panels = panels_by_title(points, _panel("GB/s", "bytes read and written"))
    return Plot("Vector routines", "", [replace(panel, x_ticks="bytes") for panel in panels])


def transfers(runs: Runs) -> Plot:
    points = []
    for run, row, timing in timed_rows(runs, "transfer"):
        way = _DIRECTIONS.get(row.keys.get("direction", ""), "")
        title, series = "Between host and device", f"{row.keys.get('memory', '')} {way}"
        if way == _DIRECTIONS["d2d"]:
            title, series = "Device to device", way
        points.append((title, Point(run, series, size_of(row, "bytes"), _gigabytes(timing), row.name)))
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
        if (n := size_of(row, "kernels"))
    )
    return Plot(
        "Launch cost", "On the host's clock.", panels_by_title(points, _panel("time", "kernels"))
    )


def phases(runs: Runs) -> Plot:
    clock = {"host_clock": "host clock"}
    points = (
        (row.name, Point(run, clock.get(part.timer, "GPU"), name, part.time, row.name, phase=name))
        for run, row, _ in timed_rows(runs)
        for name, part in row.phases.items()
    )
    return Plot("Phases", "", panels_by_title(points, _panel("time")))


def others(runs: Runs) -> Plot:
    """Rows from outside the bundled suites."""
    points = (
        ("Median time", Point(run, "", row.name, timing.time, row.name))
        for run, row, timing in timed_rows(runs)
        if not row.phases and not has_named_plot(row)
    )
    return Plot("Other rows", "", panels_by_title(points, _panel("time")))


PLOTS: Mapping[str, Callable[[Runs], Plot]] = {
    make.__name__.replace("_", "-"): make
    for make in (
        replay,
        linear,
        tune,
        gemm,
        gemm_shapes,
        fft,
        fft_kinds,
        fft_lengths,
        roofline,
        vectors,
        transfers,
        launch,
        collectives,
        phases,
        others,
    )
}


def named_plot(name: str, runs: Runs) -> Plot:
    """Drawing is slow, so a plot has a limited number of panels."""
    # These two name whole rows. In the others, several cards' points would run together.
    views = [(run, "") if name in ("phases", "others") else first_device(run) for run in runs]
    plot = PLOTS[name]([run for run, _ in views])
    plot.note = " ".join(filter(None, dict.fromkeys([plot.note, *(note for _, note in views)])))
    if len(plot.panels) > MOST_PANELS:
        plot.note = f"{plot.note} The first {MOST_PANELS} of {len(plot.panels):,} panels.".strip()
        del plot.panels[MOST_PANELS:]
    return plot


def make_plots(runs: Runs) -> dict[str, Plot]:
    """Those that the runs have rows for."""
    return {name: plot for name in PLOTS if (plot := named_plot(name, runs)).panels}
