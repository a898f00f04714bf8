"""Which plots the page has, and in what order."""

from collections.abc import Sequence
from dataclasses import replace

from .chart import OVER_FASTEST, Level, Panel, Plot, timed_rows
from .families import Choices, by_family, family_plot, usual_quantities
from .model import Run
from .plots import PLOTS, named_plot

MOST_FAMILY_PANELS = 120  # each takes about 0.2 s to draw


def _over_fastest(times: Panel) -> Panel:
    """Times that grow a thousandfold with the size leave no room to see 10% between curves."""
    # A row that can't win has a remark, and is the fastest only where there is no other.
    ordered = sorted(times.points, key=lambda point: (not point.remark, -point.y.value))
    fastest = {point.x: point.y.value for point in ordered}
    points = [point._replace(y=point.y.scaled(1 / fastest[point.x])) for point in times.points]
    return replace(times, quantity=OVER_FASTEST, points=points, level=Level(1))


def page_plots(runs: Sequence[Run]) -> dict[str, Plot]:
    """By the id of their sections: the user's families, then the named plots of the other rows."""
    plots: dict[str, Plot] = {}
    drawn: set[str] = set()
    panels, left_out = 0, 0
    for rows in by_family(each for each in timed_rows(runs) if not each.row.is_from_suite).values():
        names = {each.row.name for each in rows}
        if len(names) == 1 or not (quantities := usual_quantities(rows)):
            continue
        if panels >= MOST_FAMILY_PANELS:
            left_out += 1
            continue
        plot = plots[f"family-{len(plots) + 1}"] = family_plot(
            runs, rows, Choices(quantities=quantities)
        )
        curves = [panel for panel in plot.panels if panel.quantity == "time" and not panel.categories]
        share_sizes = any(len({point.x for point in each.points}) < len(each.points) for each in curves)
        if share_sizes and "speedup" not in quantities:
            plot.panels += map(_over_fastest, curves)
        panels += len(plot.panels)
        drawn |= names

    rest = [run.only(run.rows.keys() - drawn) for run in runs]
    for name in PLOTS:
        plot = named_plot(name, runs if name in ("roofline", "phases") else rest)
        if name == "others" and left_out:
            plot.caption = (
                f"Families that the page had no room for: {left_out:,}. tare-report plot draws any."
            )
        if plot.panels:
            plots[name] = plot
    return plots
