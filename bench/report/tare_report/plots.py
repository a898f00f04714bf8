"""The plots that have names, and which rows go into each."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from .chart import MOST_PANELS, SUSTAINED, Plot, Point, Roof, panels_by_title, timed_rows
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
    sides,
    size_of,
    suite_rows,
    type_of,
)
from .tuning import tune

Runs = Sequence[Run]

_DIRECTIONS = {"h2d": "Upload", "d2h": "Download", "d2d": "Device memory"}
_LOWER_BOUND = "fastest row; the card may do more"


def _teraflops(timing: Timing) -> Estimate:
    return timing.rate(timing.flops_per_second / 1e12)


def _gigabytes(timing: Timing) -> Estimate:
    return timing.rate(timing.bytes_per_second / 1e9)


def _has_usual_layout(row: Row) -> bool:
    return row.keys.get("op") == ("tn" if type_of(row) == "FP8" else "nn")


def _is_plain_square(row: Row) -> bool:
    return row.keys.get("shape") == "square" and _has_usual_layout(row)


def gemm(runs: Runs) -> Plot:
    """A panel for each type: their rates are too far apart for one axis to show 10%."""
    points = []
    for run, row, timing in suite_rows(runs, "gemm"):
        if _is_plain_square(row):
            burst = Point(run, "", size_of(row, "m"), _teraflops(timing), row.name)
            rate = Estimate.exact(row.counters.get("sustained_flops_per_second", 0) / 1e12)
            points += [(type_of(row), burst), (type_of(row), burst._replace(series=SUSTAINED, y=rate))]
    panels = panels_by_title(points, "TFLOP/s", "m = n = k", "binary", in_summary=True)
    caption = "The layout is NN, or TN for FP8."
    return Plot("Square GEMM", caption, panels)


def _best_shapes(
    points: Iterable[tuple[str, Point]], with_curves: set[tuple[int, str]]
) -> list[tuple[str, Point]]:
    """The highest rate of each run and type that has no curve."""
    rising = sorted(points, key=lambda each: (each[0], each[1].run, each[1].y.value))
    best = {(point.run, kind): (kind, point) for kind, point in rising}
    return [each for key, each in best.items() if key not in with_curves]


def gemm_shapes(runs: Runs) -> Plot:
    rows = list(suite_rows(runs, "gemm"))
    transposed = {
        (type_of(row), size_of(row, "m"))
        for _, row, _ in rows
        if row.keys.get("shape") == "square" and not _is_plain_square(row)
    }
    points = []
    for run, row, timing in rows:
        if _is_plain_square(row) and (type_of(row), size_of(row, "m")) not in transposed:
            continue
        unnamed = row.keys.get("shape") != "square" and _has_usual_layout(row)
        layout = "" if unnamed else f" {row.keys.get('op', '').upper()}"
        name = sides(row, "m", "n", "k") + layout + batch_words(row)
        points.append((type_of(row), Point(run, "", name, _teraflops(timing), row.name)))
    caption = "m×n×k. Unless named, the layout is NN, or TN for FP8."
    best = _best_shapes(points, {(run, type_of(row)) for run, row, _ in rows if _is_plain_square(row)})
    return Plot("GEMM by shape", caption, panels_by_title(points, "TFLOP/s"), best_shapes=best)


def linear(runs: Runs) -> Plot:
    points = []
    names: dict[str, str] = {}  # the first name of each shape
    for run, row, timing in suite_rows(runs, "linear"):
        layout = row.keys.get("op", "tn").upper()
        shape = sides(row, "out", "in") + f" {layout}" * (layout != "TN") + batch_words(row)
        name = names.setdefault(shape, ", ".join(filter(None, (given_name(row), shape))))
        point = Point(run, type_of(row), name, timing.time, row.name)
        points.append((f"Tokens: {row.keys.get('tokens', '')}", point))
    caption = "Outputs × inputs. Unless named, the layout is TN."
    return Plot("Linear layers", caption, panels_by_title(points, "time"))


def _fft_size(row: Row) -> str:
    return sides(row, "size") + batch_words(row)


def _variant(row: Row) -> str:
    return f"{row.keys.get('kind', '').upper()}{' in place' if row.keys.get('place') == 'in' else ''}"


def fft(runs: Runs) -> Plot:
    rows = [each for each in suite_rows(runs, "fft") if _variant(each[1]) == "C2C"]
    largest: dict[tuple[int, str, str], float] = {}
    for run, row, _ in rows:
        key = (run, type_of(row), row.keys.get("size", ""))
        largest[key] = max(largest.get(key, 0), size_of(row, "batch"))
    curves, listed = [], []
    for run, row, timing in sorted(rows, key=lambda each: type_of(each.row)):
        kind, size = type_of(row), row.keys.get("size", "")
        point = Point(
            run, row.keys.get("class", ""), size_of(row, "size"), _teraflops(timing), row.name
        )
        if row.keys.get("rank") == "1" and size_of(row, "batch") == largest[run, kind, size]:
            curves.append((f"{kind}, 1-D", point))
        else:
            name = _fft_size(row) + ("" if batch_words(row) else ", batch 1")
            listed.append((kind, point._replace(x=name)))
    panels = panels_by_title(curves, "TFLOP/s", "length", "binary", in_summary=True)
    panels += panels_by_title(((f"{kind}, other shapes", point) for kind, point in listed), "TFLOP/s")
    with_curves = {(run, type_of(row)) for run, row, _ in rows if row.keys.get("rank") == "1"}
    caption = (
        "Complex to complex, out of place. The curves have each length's largest batch."
        " A smooth size has no prime factor above 7."
    )
    return Plot("FFT by size class", caption, panels, best_shapes=_best_shapes(listed, with_curves))


def fft_kinds(runs: Runs) -> Plot:
    rows = list(suite_rows(runs, "fft"))
    varied = {(type_of(row), _fft_size(row)) for _, row, _ in rows if _variant(row) != "C2C"}
    points = (
        (type_of(row), Point(run, _variant(row), _fft_size(row), timing.time, row.name))
        for run, row, timing in rows
        if (type_of(row), _fft_size(row)) in varied
    )
    caption = "The time for the whole batch; out of place unless named."
    return Plot("FFT by kind and placement", caption, panels_by_title(points, "time"))


def _memory_roof(run: Run) -> tuple[float, str]:
    """A copy that fits in the L2 cache shows a launch's cost or the cache's speed, not the memory's."""
    copies = [
        (size_of(row, "bytes"), timing.bytes_per_second)
        for _, row, timing in suite_rows([run], "transfer")
        if row.keys.get("direction") == "d2d" and size_of(row, "bytes") > row.card.l2_bytes
    ]
    if copies:
        return max(copies)[1], "largest copy"
    if rated := max((row.card.rated_bandwidth for row in run.rows.values()), default=0):
        return rated, "rated"
    return max((timing.bytes_per_second for _, _, timing in timed_rows([run])), default=0), _LOWER_BOUND


def _roof(run: Run, memory: tuple[float, str], points: Sequence[Point]) -> Roof:
    """`points` are the run's in one panel."""
    gemms = [point for point in points if point.series in GEMM_FAMILIES]
    has_square = any(run.rows[point.row].keys.get("shape") == "square" for point in gemms)
    compute = max(point.y.value for point in (gemms if has_square else points))
    source = "best GEMM of any shape" if has_square else _LOWER_BOUND
    return Roof(points[0].run, memory[0] / 1e12, compute, memory[1], source)


def _is_in_roofline(row: Row) -> bool:
    """Tuned rows repeat others, and thousands of lengths would hide the rest."""
    return not (row.family in ("tune", "fft_length") and row.is_from_suite)


def roofline(runs: Runs) -> Plot:
    runs = [run.only({n for n, row in run.rows.items() if _is_in_roofline(row)}) for run in runs]
    points = []
    for run, row, timing in timed_rows(runs):
        if timing.flops_per_second and timing.bytes_per_second and not row.phases:
            series = row.family if row.is_from_suite else "other"
            intensity = timing.flops_per_second / timing.bytes_per_second
            point = Point(run, series, intensity, _teraflops(timing), row.name, joined=False)
            points.append((type_of(row) or "Other rows", point))
    panels = panels_by_title(points, "TFLOP/s", "FLOP per byte")
    memory = [_memory_roof(run) for run in runs]
    for panel in panels:
        panel.roofs = [
            _roof(runs[run], memory[run], [point for point in panel.points if point.run == run])
            for run in sorted({point.run for point in panel.points})
        ]
    caption = "A row that mostly reads, or whose writes stay in the L2 cache, can lie above the slope."
    return Plot("Roofline", caption, panels)


def vectors(runs: Runs) -> Plot:
    points = []
    for run, row, timing in suite_rows(runs, *VECTOR_FAMILIES):
        parts = (
            row.family,
            row.keys.get("op", "").upper(),
            sides(row, *(key for key in "mn" if key in row.keys)),
        )
        name = " ".join(filter(None, parts))
        points.append((type_of(row), Point(run, "", name, _gigabytes(timing), row.name)))
    return Plot("Vector routines", "Bytes read and written.", panels_by_title(points, "GB/s"))


def transfers(runs: Runs) -> Plot:
    points = []
    for run, row, timing in suite_rows(runs, "transfer"):
        direction = row.keys.get("direction", "")
        memory = "" if direction == "d2d" else row.keys.get("memory", "")
        point = Point(run, memory, size_of(row, "bytes"), _gigabytes(timing), row.name)
        points.append((_DIRECTIONS.get(direction, direction), point))
    caption = (
        "A copy in device memory counts each byte twice, read and written."
        " Pageable copies are on the host's clock."
    )
    return Plot("Transfers", caption, panels_by_title(points, "GB/s", "size", "bytes", in_summary=True))


def launch(runs: Runs) -> Plot:
    points = (
        ("", Point(run, row.keys.get("via", ""), n, timing.time.scaled(1 / n), row.name))
        for run, row, timing in suite_rows(runs, "launch")
        if (n := size_of(row, "kernels"))
    )
    panels = panels_by_title(points, "time", "kernels", in_summary=True)
    return Plot(
        "Cost of a launch", "The time of a series on the host's clock, for each kernel.", panels
    )


def phases(runs: Runs) -> Plot:
    clock = {"host_clock": "host clock"}
    points = (
        (row.name, Point(run, clock.get(part.timer, "GPU"), name, part.time, row.name, phase=name))
        for run, row, _ in timed_rows(runs)
        for name, part in row.phases.items()
    )
    return Plot("Phases", "", panels_by_title(points, "time"))


def others(runs: Runs) -> Plot:
    """Rows from outside the bundled suites."""
    points = (
        ("Median time", Point(run, "", row.name, timing.time, row.name))
        for run, row, timing in timed_rows(runs)
        if not row.phases and not row.is_from_suite
    )
    return Plot("Other rows", "", panels_by_title(points, "time"))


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
