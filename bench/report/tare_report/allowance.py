"""How far a row moves between two runs when nothing has changed."""

from collections.abc import Mapping
from dataclasses import dataclass

from .model import Figure, Row, Timing


@dataclass(frozen=True)
class Allowance:
    """The largest applies."""

    share: float
    seconds: float
    spreads: float = 0  # times the interquartile range of the samples


# For `gpu`, both must stay well under 5% of 20 µs, the smallest slowdown that has to be caught.
ALLOWANCES: Mapping[str, Allowance] = {
    # A cold body of several kernels has its samples in two clusters, and the median in either.
    "gpu": Allowance(0.025, 0.6e-6, spreads=2),
    "pcie": Allowance(0.035, 2e-6),
    # Between a job's other phases, an upload was seen to drift by 11% within one run.
    "pcie_phase": Allowance(0.20, 2e-6),
    "ungated": Allowance(0.50, 10e-6),
    "host": Allowance(0.50, 5e-6),
    "cpu": Allowance(0.50, 1e-9),
    # A memory-bound loop moves by 3%, and a bare launch costs the host 2.5 to 4.5 µs.
    "loop": Allowance(0.10, 2.5e-6),
    # Between what noise makes (30% slow against 15% fast) and a doubling.
    "host_loop": Allowance(0.65, 2.5e-6),
}

# Several runs a side show the variation, so these only say which changes are too small to report.
FINE_ALLOWANCES: Mapping[str, Allowance] = {
    "gpu": Allowance(0.01, 0.3e-6),
    "pcie": Allowance(0.02, 1e-6),
    "pcie_phase": Allowance(0.05, 1e-6),
    "ungated": Allowance(0.05, 2e-6),
    "host": Allowance(0.05, 1e-6),
    "cpu": Allowance(0.02, 0.5e-9),
    "loop": Allowance(0.03, 0.5e-6),
    "host_loop": Allowance(0.05, 0.5e-6),
}

_PCIE_PHASES = ("upload", "download", "h2d", "d2h")
_FAMILIES_WITH_PLANS = ("fft_phases", "convolution")
# The host may set the pace of a loop that is this many times the GPU's work,
_HOST_BOUND_FACTOR = 1.1
# or if enqueuing takes this share of it. A loop with a warm cache can be shorter than the time.
_HOST_BOUND_SHARE = 0.6


def kind_of(row: Row, timing: Timing, phase: str | None = None) -> str:
    """The file doesn't say what crosses the bus, so that goes by name."""
    if timing.timer == "google_benchmark":
        return "cpu"
    if timing.timer == "host_clock" or (row.aggregates_only and row.family in _FAMILIES_WITH_PLANS):
        return "host"
    if not timing.gated or row.keys.get("memory") == "pageable":
        return "ungated"
    if row.keys.get("direction") in ("h2d", "d2h"):
        return "pcie"
    if phase in _PCIE_PHASES:
        return "pcie_phase"
    return "gpu"


def _kind_of_loop(timing: Timing) -> str:
    loop, work = timing.loop.value, timing.time.value + timing.write_back
    host_bound = loop > _HOST_BOUND_FACTOR * work or timing.enqueue > _HOST_BOUND_SHARE * loop
    return "host_loop" if host_bound else "loop"


def allowed(
    row: Row, timing: Timing, phase: str | None, table: Mapping[str, Allowance], figure: Figure = "time"
) -> tuple[float, str]:
    """The allowance in seconds, and its kind. A sum of phases moves by as much as they all do."""
    if phase is None and row.phases:
        return sum(allowed(row, part, name, table)[0] for name, part in row.phases.items()), "phases"

    def by(kind: str, time: float) -> tuple[float, str]:
        rule = table[kind]
        return max(rule.share * time, rule.seconds, rule.spreads * timing.spread), kind

    own = by(kind_of(row, timing, phase), timing.time.value)
    # Whatever moves the time moves the loop too.
    return max(own, by(_kind_of_loop(timing), timing.loop.value)) if figure == "loop" else own
