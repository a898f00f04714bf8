"""What tuning gains: another cuBLASLt algorithm over the default, or a larger FFT over the given."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .baselines import compared, speed_up
from .chart import SPEED_UP, Level, Plot, Point, panels_by_title
from .model import Estimate, Row, Run
from .suites import batch_words, call_words, sides, subject_family, suite_rows, type_of


class Tuning(NamedTuple):
    row: Row  # the best variant besides the default
    gain: Estimate
    won: bool

    @property
    def is_fft(self) -> bool:
        return subject_family(self.row) == "fft"

    @property
    def words(self) -> str:
        row = self.row
        if not self.is_fft:
            return call_words(row)
        kind = row.keys.get("kind", "").upper() + " in place" * (row.keys.get("place") == "in")
        return f"{type_of(row)} {kind} {sides(row, 'size')} → {sides(row, 'variant')}{batch_words(row)}"


def _rankings(run: Run) -> Iterator[tuple[Row, list[Row]]]:
    """Each default that has a time, with the other variants that have one."""
    groups: dict[str, dict[str, Row]] = {}
    for _, row, _ in suite_rows([run], "tune"):
        variant = row.keys.get("variant", "")
        groups.setdefault(row.name.replace(f"/variant:{variant}", ""), {})[variant] = row
    for variants in groups.values():
        size = next(iter(variants.values())).keys.get("size", "default")
        if (default := variants.pop(size, None)) and variants:
            yield default, list(variants.values())


def _tunings(run: Run) -> list[Tuning]:
    """The winners first, and among those the largest gain."""
    found = []
    for default, others in _rankings(run):
        best = min(others, key=lambda row: (bool(row.cannot_win), row.rank or len(others) + 2))
        if (gain := speed_up(replace(best, baseline=compared(best, default)))).value:
            is_worth_it = best.counters.get("padding_gains", 1) > 0.5  # in most repetitions
            # Over several repetitions, variants may take turns in first place.
            found.append(Tuning(best, gain, best.tie and not default.tie and is_worth_it))
    return sorted(found, key=lambda tuning: (not tuning.won, -tuning.gain.value))


def with_defaults_as_baselines(run: Run) -> Run:
    """A ranking that has a baseline already keeps it."""
    rebased = {
        row.name: replace(row, baseline=compared(row, default))
        for default, others in _rankings(run)
        if not any(row.baseline for row in (default, *others))
        for row in others
    }
    return replace(run, rows={**run.rows, **rebased})


def tune(runs: Sequence[Run]) -> Plot:
    found = [(index, each) for index, run in enumerate(runs) for each in _tunings(run)]
    points = [
        (
            "FFT: the best larger size" if each.is_fft else "GEMM: the best algorithm",
            Point(index, "faster" if each.won else "no gain", each.words, each.gain, each.row.name),
        )
        for index, each in found
    ]
    caption = (
        "Against the library's default algorithm, or the FFT's given size."
        " A GEMM's label, in its tooltip and its table, says how to select the algorithm."
    )
    note = f"Faster: {sum(each.won for _, each in found):,} of {len(found):,}."
    panels = panels_by_title(points, SPEED_UP, level=Level(1))
    return Plot("What would be faster", caption, panels, note, leading=[point for _, point in points])
