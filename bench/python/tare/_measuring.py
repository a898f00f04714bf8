"""The measurements. A body launches work on the current stream, and tare calls it many times."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from . import _engine
from ._engine import Comparison, Energy, Explanation, Ranking, Report, Result, Trace
from ._job import Body, Job, Options
from ._race import Candidates, named, race

if TYPE_CHECKING:
    from typing_extensions import Unpack


def measure(body: Body, **options: Unpack[Options]) -> Result:
    """How long does one call take on the GPU? `tare.Options` describes the keywords."""
    return Job(options).run([body], _engine.measure)


def compare(baseline: Body, candidate: Body, **options: Unpack[Options]) -> Comparison:
    """Is `candidate` faster? Outputs, and what it returns, are held against the baseline's.

    `tare.Options` describes the keywords.
    """
    return Job(options).run([baseline, candidate], _engine.compare)


def rank(
    candidates: Candidates | Callable[[], Candidates],
    *,
    isolate: bool = False,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> Ranking:
    """Which is fastest? A candidate whose outputs or return value differ from most others' can't win.

    `candidates` is a dictionary of names and bodies. One that raises is listed with its reason.

    With `isolate`, it is an importable function that returns that dictionary, and the race runs in
    a worker process. A candidate that faults or aborts there is listed too, as is one whose call
    takes over `timeout` seconds (150). `tare.Options` describes the other keywords.
    """
    if isolate:
        from ._isolation import race_in_worker  # multiprocessing is slow to import

        return race_in_worker(candidates, timeout, options)
    if timeout is not None:
        raise ValueError("timeout needs isolate=True, since only a worker process can be stopped.")
    return race(named(candidates), options)


def trace(body: Body, **options: Unpack[Options]) -> Trace:
    """Where does the time go? It times each kernel and copy by CUPTI's trace, and so also suits a
    body that waits for the GPU. `tare.Options` describes the keywords."""
    return Job(options).run([body], _engine.trace)


def explain(body: Body, *, metrics: Sequence[str] = (), **options: Unpack[Options]) -> Explanation:
    """Why does it take that long? `metrics` are any more to count, by Nsight Compute's names.

    `tare.Options` describes the other keywords.
    """
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    return Job(options).run([body], lambda job, bound: _engine.explain(job, bound, names))


def measure_energy(body: Body, **options: Unpack[Options]) -> Energy:
    """How many joules does a call take, under sustained load? `tare.Options` describes the keywords."""
    if options.get("setup") is not None:
        raise ValueError("measure_energy takes no setup, since its energy would count too.")
    options.setdefault("mode", "batch")
    return Job(options).run([body], _engine.measure_energy)


def report(rows: Mapping[str, Result | Comparison | Ranking | Energy] | None = None) -> Report:
    """Named rows, such as `softmax/cols:1024`, to print or to save for tare-report."""
    if not isinstance(rows, Mapping | None):
        raise TypeError(f"report takes a dictionary of names and results, not {type(rows).__name__}.")
    made = Report()
    for name, measured in (rows or {}).items():
        if not isinstance(measured, Result | Comparison | Ranking | Energy):
            raise TypeError(
                f"The row {name!r} is {type(measured).__name__}, not one of tare's results."
            )
        made.add(name, measured)
    return made
