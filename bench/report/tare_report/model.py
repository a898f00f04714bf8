"""What a result file says, once its repetitions are folded. Times are in seconds."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Literal

from .text import spelled

Value = int | float | str  # on an axis
Figure = Literal["time", "loop"]
PROGRAM_MODE = "program"  # of a kernel that was timed where a program launched it


class ReportError(Exception):
    """The user can put this right, so it is shown without a traceback."""

    def __init__(self, message: str, notes: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.notes = notes  # lines to show below the message


class Status(Enum):
    """From best to worst: a row with several repetitions gets the worst of theirs."""

    OK = "ok"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"
    FAILED = "failed"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @staticmethod
    def exact(value: float) -> "Estimate":
        return Estimate(value, value, value)

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)


@dataclass(frozen=True)
class Timing:
    time: Estimate
    mode: str = ""
    load: str = ""
    timer: str = ""
    gated: bool = True
    samples: int = 0
    sm_clock: float = 0
    flops_per_second: float = 0
    bytes_per_second: float = 0
    items_per_second: float = 0
    spread: float = 0
    mean: float = 0  # 0 if the file doesn't have it
    write_back: float = 0
    enqueue: float = 0  # what a call costs the host
    loop: Estimate = Estimate(0, 0, 0)  # of one call among calls back to back; 0 if there is none

    def of(self, figure: Figure) -> Estimate:
        return self.loop if figure == "loop" else self.time

    def figures_against(self, other: "Timing") -> tuple[Figure, ...]:
        """Those to compare. Only a gated time is the GPU's alone, but all loops are timed alike."""
        if not (self.loop.value and other.loop.value):
            return ("time",)
        return ("time", "loop") if self.gated and other.gated else ("loop",)

    def rate(self, at_median: float) -> Estimate:
        """Carries the time's interval over to a rate, up to a thousandfold if it reaches zero."""
        time = self.time
        if time.value == 0:
            return Estimate.exact(at_median)
        fastest = time.value / time.low if time.low > time.value / 1000 else 1000
        return Estimate(1, time.value / time.high, fastest).scaled(at_median)


@dataclass(frozen=True)
class Finding:
    pitfall: str
    phase: str
    evidence: str
    remedy: str
    accepted: bool = False  # the benchmark intends it


@dataclass(frozen=True)
class Baseline:
    name: str  # of the row compared with
    ratio: Estimate  # this row's time over that row's
    verdict: str  # same, faster, slower or unsure
    loop_ratio: float = 0  # 0 unless both rows have a loop


@dataclass(frozen=True)
class Kernel:
    name: str
    phase: str
    grid: tuple[int | None, ...]
    block: tuple[int | None, ...]
    figures: Mapping[str, float]  # those that the file has, under its keys


@dataclass(frozen=True)
class Explanation:
    limit: str
    sentence: str
    share: float | None  # of the limit's ceiling
    busy: float | None
    causes: tuple[str, ...]
    declared_bytes: float | None
    kernels: tuple[Kernel, ...]
    metrics: Mapping[str, float | None]


@dataclass(frozen=True)
class Energy:
    """Of one call under sustained load."""

    joules: Estimate | None
    watts: Estimate | None
    flops_per_joule: Estimate | None
    idle_watts: float | None
    time: float | None


@dataclass(frozen=True)
class Card:
    ordinal: int = 0
    uuid: str = ""
    host: str = ""
    name: str = ""
    compute_capability: str = ""
    sm_count: str = ""
    rated_bandwidth: float = 0  # in bytes a second; 0 if unknown
    l2_bytes: float = 0

    @property
    def kind(self) -> str:
        """Without memory and its clock: they vary with the driver, and with a fault."""
        facts = (
            self.compute_capability and f"compute {self.compute_capability}",
            self.sm_count and f"{self.sm_count} SMs",
        )
        return ", ".join(filter(None, (self.name or "Unknown card", *facts)))


@dataclass(frozen=True)
class Shards:
    """Which shards of a run a file holds."""

    count: int = 1
    held: tuple[int, ...] = (0,)  # rising

    @property
    def missing(self) -> str:
        """Such as `shards 1, 4 to 7 of 8`, or empty."""
        edges = zip((-1, *self.held), (*self.held, self.count), strict=True)
        gaps = [f"{a + 1}" if b == a + 2 else f"{a + 1} to {b - 1}" for a, b in edges if b > a + 1]
        noun = "shard" if self.count == len(self.held) + 1 else "shards"
        return f"{noun} {', '.join(gaps)} of {self.count}" if gaps else ""


@dataclass(frozen=True)
class Row:
    name: str
    status: Status
    reason: str = ""
    timing: Timing | None = None  # present exactly when the status is OK
    phases: Mapping[str, Timing] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    label: str = ""
    repetitions: int = 1
    aggregates_only: bool = False  # then the file can't say whether the row has phases
    axes: Mapping[str, Value] = field(default_factory=dict)  # in their order
    arguments: tuple[Value, ...] = ()  # the parts of its name that have no key, as in `saxpy/65536`
    baseline: Baseline | None = None
    rank: int | None = None  # 1 is the best
    tie: bool = False
    cannot_win: str = ""  # the reason why the row is never a gain
    benchmark: str = ""  # the name that --benchmark_filter sees, which several rows may share
    explanation: Explanation | None = None
    energy: Energy | None = None
    counters: Mapping[str, float] = field(default_factory=dict)  # of the suites and of traces
    is_from_suite: bool = False
    card: Card = Card()  # the one that ran it
    device: int | None = None  # its value on the axis that --tare_devices adds

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if not f.accepted)

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    @cached_property
    def keys(self) -> Mapping[str, str]:
        """Its axes as text, without that of --tare_devices."""
        added = None if self.device is None else "device"
        return {key: spelled(value) for key, value in self.axes.items() if key != added}


@dataclass(frozen=True)
class Run:
    source: str
    context: Mapping[str, object]
    rows: Mapping[str, Row]
    outcome: str = "complete"
    culprit: str = ""
    card_contexts: Sequence[Mapping[str, object]] = ()  # the context as each card of each shard had it
    nodes: Sequence[tuple[Card, ...]] = ()  # the cards that --tare_devices ran on, for each node
    shards: Shards = Shards()
    trace_warnings: Sequence[str] = ()

    @property
    def is_trace(self) -> bool:
        """Whether its rows are the kernels of a whole program."""
        return "tare_trace" in self.context

    def only(self, names: Container[str]) -> "Run":
        return replace(self, rows={name: row for name, row in self.rows.items() if name in names})

    @property
    def early_end(self) -> str:
        """Empty if the run was complete."""
        if self.outcome == "complete":
            return ""
        place = f" in {self.culprit}" if self.culprit else ""
        return f"{self.source} ended early ({self.outcome.replace('_', ' ')}){place}."

    @property
    def partial(self) -> str:
        """Empty unless shards are missing."""
        shards = self.shards
        if not shards.missing:
            return ""
        if "tare_merged" in self.context:
            return f"{self.source} is only a part of a run: it lacks {shards.missing}."
        return (
            f"{self.source} is only a part of a run: shard {shards.held[0]} of {shards.count}. "
            "Join the shards with tare-report merge."
        )

    @property
    def shared_cards(self) -> str:
        """Empty unless ranks of the collectives suite shared a card."""
        if all(each.get("collectives_shared_cards") != "true" for each in self.card_contexts):
            return ""
        return (
            f"In {self.source} several ranks took turns on one card, "
            "so its figures are no measurement of a collective."
        )

    @property
    def mixed_cards(self) -> str:
        """Empty unless rows that are plotted together ran on different kinds of card."""
        cards = {(row.device, row.card.kind) for row in self.rows.values() if row.timing}
        if len(cards) == len({device for device, _ in cards}):
            return ""
        kinds = "; ".join(sorted({kind for _, kind in cards}))
        return f"{self.source} has rows from different kinds of card, so it shows no one card: {kinds}."

    @property
    def cautions(self) -> list[str]:
        """What a reader has to know before any figure."""
        of_trace = (f"{self.source}: {warning}" for warning in self.trace_warnings)
        of_run = (self.shared_cards, self.mixed_cards, self.partial, self.early_end)
        return list(filter(None, (*of_run, *of_trace)))
