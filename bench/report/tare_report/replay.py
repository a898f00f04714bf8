"""Where a replayed program's GEMM time goes."""

from collections.abc import Sequence
from typing import NamedTuple

from .chart import Plot, Point, panels_by_title
from .model import Estimate, Row, Run
from .suites import call_words, suite_rows
from .text import counted, duration, percent


class Cost(NamedTuple):
    row: Row
    time: Estimate  # of all its calls
    share: float  # of the run's total


def costs(run: Run) -> list[Cost]:
    """Largest first. A row without a count stands for one call."""
    times = [
        (row, timing.time.scaled(row.counters.get("calls", 1)))
        for _, row, timing in suite_rows([run], "replay")
    ]
    total = sum(time.value for _, time in times)
    shares = (Cost(row, time, time.value / total if total else 0) for row, time in times)
    return sorted(shares, key=lambda cost: -cost.time.value)


def _total_sentences(run: Run) -> list[str]:
    """Sentences on the total and on what it lacks. There are none if the run has no replay."""
    rows = [row for row in run.rows.values() if row.family == "replay" and row.is_from_suite]
    sentences = []
    if spent := costs(run):
        total = duration(sum(cost.time.value for cost in spent), 3)
        logged = str(run.context.get("suites_logged_calls", ""))
        timed = sum(cost.row.counters.get("calls", 1) for cost in spent)
        if logged.isascii() and logged.isdigit() and float(logged) > timed:
            sentences.append(
                f"{timed:.0f} of the program's {logged} GEMMs were timed, and take {total}."
            )
        else:
            sentences.append(f"The program's GEMMs take {total} in all.")
    if uncounted := sum("calls" not in cost.row.counters for cost in spent):
        sentences.append(
            f"One call is assumed where the log gave no count ({counted(uncounted, 'row')})."
        )
    if missing := len(rows) - len(spent):
        sentences.append(f"{counted(missing, 'row')} couldn't be replayed.")
    return sentences


def replay(runs: Sequence[Run]) -> Plot:
    points = [
        Point(index, "", call_words(row), time, row.name, remark=percent(share))
        for index, run in enumerate(runs)
        for row, time, share in costs(run)
    ]
    points.sort(key=lambda point: -point.y.value)
    panels = panels_by_title((("Calls × median, and share", point) for point in points), "time")
    notes = (
        f"Run {index}: " * (len(runs) > 1) + " ".join(sentences)
        for index, run in enumerate(runs, 1)
        if (sentences := _total_sentences(run))
    )
    caption = "m×n×k, largest first."
    return Plot("Where the GEMM time goes", caption, panels, " ".join(notes), leading=points)
