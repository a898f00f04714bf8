"""The tables that begin the page and end a run of the suites. Their figures are the plots' own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .chart import SUSTAINED, Panel, Plot, Point
from .markup import run_tag, tally
from .model import Run, Status
from .peaks import share_of_peak
from .text import as_html, percent, printable

_MOST_LEADING = 5


class _Line(NamedTuple):
    run: int
    name: str
    cells: dict[str, str]  # by the columns' titles
    quantity: str  # the title of the main one


def _curve_cells(panel: Panel, point: Point, runs: Sequence[Run]) -> dict[str, str]:
    share = share_of_peak(runs[point.run].rows[point.row])
    peak = "compute" if "FLOP" in panel.quantity else "bandwidth"
    sustained = (
        p for p in panel.points if (p.run, p.row, p.series) == (point.run, point.row, SUSTAINED)
    )
    x = point.x
    return {
        "best shape": x if isinstance(x, str) else "",
        panel.x_title: "" if isinstance(x, str) else panel.x_figure(x),
        panel.quantity: panel.figure(point.y.value),
        SUSTAINED: next((panel.figure(p.y.value) for p in sustained), ""),
        "of peak": percent(share.value) if share and share.peak == peak else "",
    }


def _lines(plot: Plot, runs: Sequence[Run]) -> Iterator[_Line]:
    for panel in plot.panels:
        ends = [point for point in panel.curve_ends if point.series != SUSTAINED]
        series = [point.series for point in panel.points]
        for point in sorted(ends, key=lambda point: (series.index(point.series), point.run)):
            curve = ", ".join(filter(None, (panel.title, point.series)))
            yield _Line(point.run, curve, _curve_cells(panel, point, runs), panel.quantity)
    if not plot.panels:
        return
    panel = plot.panels[0]
    for name, point in plot.best_shapes:
        yield _Line(point.run, name, _curve_cells(panel, point, runs), panel.quantity)
    for run in range(len(runs)):
        leading = [point for point in plot.leading if point.run == run]
        for point in leading[:_MOST_LEADING]:
            cells = {
                panel.quantity: panel.figure(point.y.value),
                "share": point.remark,
                "verdict": point.series,
            }
            yield _Line(run, str(point.x), cells, panel.quantity)


def _columns(lines: Sequence[_Line]) -> list[str]:
    return [column for column in lines[0].cells if any(line.cells[column] for line in lines)]


def _html_table(name: str, plot: Plot, runs: Sequence[Run]) -> str:
    if not (lines := list(_lines(plot, runs))):
        return ""
    columns, body = _columns(lines), ""
    for line in lines:
        cells = {column: as_html(cell) for column, cell in line.cells.items()}
        cells[line.quantity] = f"<b>{cells[line.quantity]}</b>"
        figures = "".join(f"<td>{cells[column]}</td>" for column in columns)
        body += f"<tr><td>{run_tag(runs, line.run)}{as_html(line.name)}</td>{figures}</tr>\n"
    header = "".join(f"<th>{column}</th>" for column in columns)
    note = f"<caption>{as_html(plot.note)}</caption>" if plot.note else ""
    return f'<table>{note}<tr><th><a href="#{name}">{plot.title}</a></th>{header}</tr>\n{body}</table>'


def render_summary(plots: Mapping[str, Plot], runs: Sequence[Run]) -> str:
    """`plots` are the page's, by the ids of their sections."""
    tables = "".join(_html_table(name, plot, runs) for name, plot in plots.items())
    return tables and f'<div class="summary">{tables}</div>'


def _text_table(plot: Plot, run: Run) -> str:
    if not (lines := list(_lines(plot, [run]))):
        return ""
    columns = _columns(lines)
    rows = [[plot.title, *columns]]
    rows += ([printable(line.name), *(line.cells[column] for column in columns)] for line in lines)
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    text = ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
    return "".join(f"{line.rstrip()}\n" for line in (*text, printable(plot.note)) if line)


def summary_text(plots: Mapping[str, Plot], run: Run) -> str:
    """For a terminal, with a blank line after each table. What went wrong comes first."""
    tables = [table for plot in plots.values() if (table := _text_table(plot, run))]
    notes, counts = run.cautions, tally(run)
    if counts.keys() - {Status.OK.value, Status.SKIPPED.value}:
        notes.insert(0, f"{run.source}: {', '.join(counts.values())}.")
    return "".join(f"{part}\n" for part in (*(f"{printable(each)}\n" for each in notes), *tables))
