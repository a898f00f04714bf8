"""The measurements. A body launches work on the current stream, and tare calls it many times."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from . import _engine
from ._engine import Comparison, Energy, Error, Explanation, Ranking, Report, Result
from ._job import Body, Job, Options

if TYPE_CHECKING:
    from typing_extensions import Unpack


def measure(body: Body, **options: Unpack[Options]) -> Result:
    """How long does one call take on the GPU?"""
    return Job(options).run([body], _engine.measure)


def compare(baseline: Body, candidate: Body, **options: Unpack[Options]) -> Comparison:
    """Is `candidate` faster? Outputs, and what it returns, are held against the baseline's."""
    return Job(options).run([baseline, candidate], _engine.compare)


def rank(candidates: Mapping[str, Body], **options: Unpack[Options]) -> Ranking:
    """Which is fastest? Outputs, and what they return, are held against those of the most."""
    if not isinstance(candidates, Mapping):
        raise TypeError(
            f"rank takes a dictionary of names and bodies, not {type(candidates).__name__}."
        )
    names = [str(name) for name in candidates]
    return Job(options).run(
        list(candidates.values()),
        lambda job, *bodies: _engine.rank(job, list(zip(names, bodies, strict=True))),
    )


def explain(body: Body, *, metrics: Sequence[str] = (), **options: Unpack[Options]) -> Explanation:
    """Why does it take that long? `metrics` are any more to count, by Nsight Compute's names."""
    names = [metrics] if isinstance(metrics, str) else list(metrics)

    def engine(job: Job, bound: Body) -> Explanation:
        try:
            from . import _cupti
        except ImportError as error:
            raise Error(f"explain needs the CUPTI library of the CUDA toolkit: {error}") from None
        return _cupti.explain(job, bound, names)

    return Job(options).run([body], engine)


def measure_energy(body: Body, **options: Unpack[Options]) -> Energy:
    """How many joules does a call take, under sustained load?"""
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
        made.add(name, measured)
    return made
