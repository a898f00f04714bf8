"""Checks a program against itself and against a slower build, as `tare-report ab` does by default."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

import claims

from tare_report.ab import alternate
from tare_report.compare import FAILING, Line, Verdict
from tare_report.model import ReportError
from tare_report.program import programs
from tare_report.variation import compare_several

LONG_ROW = 20e-6


def is_long(line: Line) -> bool:
    on_gpu = not (has_hooks(line) or is_unchanged(line))
    return on_gpu and line.old is not None and line.old.time.value > LONG_ROW


def has_hooks(line: Line) -> bool:
    return line.name.startswith("hooks")


def is_unchanged(line: Line) -> bool:
    """Even in the slower build."""
    return line.name.startswith("host_")


def check(title: str, old: str, new: str, keep: Path | None) -> tuple[list[Line], float]:
    start = time.monotonic()
    with programs(old, new, [], keep and keep / title) as (a, b):
        comparison = alternate(a.run, b.run, compare_several)
    seconds = time.monotonic() - start
    counts = Counter(line.verdict.value.lower() for line in comparison.lines)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    print(
        f"{title}: {tally}; {len(a.durations) + len(b.durations)} processes, {seconds:.1f} s",
        flush=True,
    )
    for line in comparison.lines:
        if line.allowance is None:
            raise ReportError(f"{line.name} wasn't compared: {line.verdict.value}. {line.note}")
        unchanged = old == new or is_unchanged(line)
        expected = Verdict.SAME if unchanged else Verdict.REGRESSION
        is_decided = unchanged or is_long(line) or has_hooks(line) or line.verdict is Verdict.FASTER
        if line.old and line.verdict is not expected and is_decided:
            change = line.change / line.old.of(line.figure).value
            print(f"  {line.verdict.value} {line.name} {line.figure} {change:+.1%}", flush=True)
    return comparison.lines, seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("same", nargs="?", type=int, default=20, help="checks of old against itself")
    parser.add_argument("slower", nargs="?", type=int, default=3, help="checks of old against new")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save every result file there")
    given = parser.parse_args()
    same = [check(f"same-{i + 1}", given.old, given.old, given.keep) for i in range(given.same)]
    slower = [check(f"slower-{i + 1}", given.old, given.new, given.keep) for i in range(given.slower)]

    of_slower = [line for lines, _ in slower for line in lines]
    unchanged = [line for lines, _ in same for line in lines] + list(filter(is_unchanged, of_slower))
    alarms = sum(line.verdict in FAILING for line in unchanged)
    print(f"False regressions: {alarms} in {len(unchanged)} unchanged rows")
    met = not alarms
    if slower:
        for what, is_planted in (
            (f"over {LONG_ROW * 1e6:g} µs", is_long),
            ("with more work on the host", has_hooks),
        ):
            caught = [line.verdict is Verdict.REGRESSION for line in filter(is_planted, of_slower)]
            share = sum(caught) / max(1, len(caught))
            print(f"Caught: {sum(caught)} of {len(caught)} rows {what} ({share:.0%})")
            met &= share >= claims.CAUGHT
    for title, checks in (("same", same), ("slower", slower)):
        if times := [seconds for _, seconds in checks]:
            print(f"Wall time, {title} build: median {median(times):.1f} s, longest {max(times):.1f} s")
    print("Met." if met else "MISSED.")
    return 0 if met else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ReportError as error:
        print(error, *error.notes, sep="\n  ", file=sys.stderr)
        sys.exit(2)
