"""The plot of the collectives suite."""

from collections.abc import Sequence

from .chart import Panel, Plot, Point, panels_by_title
from .model import Row, Run
from .suites import size_of, suite_rows
from .text import counted

_BUS = "GB/s of bus bandwidth"


def rank_words(row: Row) -> str:
    return counted(int(size_of(row, "ranks")), "rank")


def collectives(runs: Sequence[Run]) -> Plot:
    """For each operation, the bus bandwidth and then the time."""
    shared = [run.shared_cards for run in runs]
    ops: dict[str, dict[str, list[Point]]] = {}
    for run, row, timing in suite_rows(runs, "collectives"):
        series = rank_words(row) + ", sharing a card" * bool(shared[run])
        point = Point(run, series, size_of(row, "bytes"), timing.time, row.name)
        bus = timing.rate(row.counters.get("bus_bytes_per_second", 0) / 1e9)
        quantities = ops.setdefault(row.keys.get("op", ""), {_BUS: [], "time": []})
        quantities[_BUS].append(point._replace(y=bus))
        quantities["time"].append(point)
    panels = []
    for op, quantities in ops.items():
        for quantity, points in quantities.items():
            # In the title too, since a panel may be copied out of the page.
            title = op + " (shared card: no measurement)" * any(shared[p.run] for p in points)
            panels += _panels(title, quantity, points)
    caption = "Bus bandwidth is as nccl-tests defines it. A sample's time is that of its slowest rank."
    return Plot("Collectives", caption, panels, note=" ".join(filter(None, shared)), columns=2)


def _panels(title: str, quantity: str, points: Sequence[Point]) -> list[Panel]:
    return panels_by_title(
        ((title, point) for point in points),
        lambda _, own: Panel(title, quantity, own, "size", "bytes", from_zero=quantity == _BUS),
    )
