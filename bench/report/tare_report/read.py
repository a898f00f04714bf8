"""Reads the format of docs/result-format.md."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from .document import load_document
from .fields import LARGEST, Fields, is_number
from .model import (
    Baseline,
    Energy,
    Estimate,
    Explanation,
    Finding,
    Kernel,
    ReportError,
    Row,
    Run,
    Status,
    Timing,
    Value,
)
from .origins import Origins
from .repetitions import fold, margin_of_median
from .suites import with_suite_rows_marked

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
_STATISTICS = ("mean", "median", "stddev", "cv", "min", "max")
_COUNTERS = (
    *("calls", "ceiling_share", "relative_error", "sustained_flops_per_second"),
    *("bus_bytes_per_second", "skew", "padding_gains"),
)
_KERNEL_FIGURES = (
    *("count", "time", "registers", "local_bytes", "shared_bytes", "waves", "theoretical_occupancy"),
    *("achieved_occupancy", "dram_bytes", "l2_hit_rate", "sectors_per_load", "sectors_per_store"),
    *("bank_conflicts", "sm_use", "tensor_use"),
)


def read_run(path: Path) -> Run:
    try:
        run = run_of_document(load_document(path), str(path))
        if not run.rows:
            why = run.early_end or run.partial or "Did the filter match any?"
            raise ReportError(f"it has no rows. {why}")
    except ReportError as error:
        raise ReportError(f"{path}: {error}") from error
    return run


def run_of_document(values: dict[str, Any], source: str) -> Run:
    """It may have no rows."""
    document = Fields(values, "the file")
    summary = Fields(values.get("tare_summary", {}), "tare_summary")
    entries = document.objects("benchmarks")
    if "tare_format" not in values["context"]:
        _mark_old_aggregates(entries)
        for entry in entries:
            _add_name_and_status(entry)
    context = Fields(values["context"], "the context")
    origins = Origins(context)
    run = Run(
        source=source,
        context=values["context"],
        rows=_rows(entries, origins),
        outcome=summary.text("outcome", "complete"),
        culprit=summary.text("culprit"),
        card_contexts=origins.contexts,
        nodes=origins.nodes,
        shards=origins.shards,
        trace_warnings=context.child("tare_trace").texts("warnings"),
    )
    return with_suite_rows_marked(run)


def _mark_old_aggregates(entries: list[Fields]) -> None:
    """Older versions of Google Benchmark mark an aggregate only by the end of its name."""
    names = {entry.text("name") for entry in entries}
    for entry in entries:
        if entry.has("aggregate_name") or entry.text("run_type") == "iteration":
            continue
        run, _, statistic = entry.text("name").rpartition("_")
        # Repetitions always give both of these, and a benchmark may well be called reduce_mean.
        is_repeated = {f"{run}_mean", f"{run}_stddev"} <= names
        is_marked = entry.has("rms") or entry.text("run_type") == "aggregate"
        if is_marked or (is_repeated and statistic in _STATISTICS):
            entry.values |= {"run_name": run, "run_type": "aggregate", "aggregate_name": statistic}


def _add_name_and_status(entry: Fields) -> None:
    """Gives a row of Google Benchmark's own output the keys that tare's adapter would have."""
    name = entry.text("run_name") or entry.text("name", None)
    status = "skipped" if entry.flag("skipped", False) else "ok"
    entry.values |= {
        "run_name": name,
        "tare_name": re.sub(r"/(iterations:\d+|manual_time)(?=/|$)", "", name),
        "tare_status": "failed" if entry.flag("error_occurred", False) else status,
        "tare_reason": entry.text("error_message") or entry.text("skip_message"),
    }


def _rows(entries: list[Fields], origins: Origins) -> dict[str, Row]:
    groups: dict[tuple[str, str], list[Fields]] = {}
    for entry in entries:
        if entry.has("big_o") or entry.text("aggregate_name") in ("BigO", "RMS"):
            continue
        name = entry.text("tare_name", None)
        entry.where = f'row "{name}"'
        # Two benchmarks may share a name, and aren't repetitions of each other.
        instance = [entry.values.get(key) for key in ("family_index", "per_family_instance_index")]
        groups.setdefault((name, str(instance)), []).append(entry)

    rows: dict[str, Row] = {}
    uses: Counter[str] = Counter()
    for (name, _), group in groups.items():
        unique = name
        while unique in rows:
            uses[name] += 1
            unique = f"{name}/#{uses[name] + 1}"
        repetitions = [_row(unique, e) for e in group if e.text("run_type") != "aggregate"]
        row = fold(repetitions) if repetitions else _from_aggregates(unique, group)
        rows[unique] = origins.placed(row, group[0])
    return rows


def _from_aggregates(name: str, group: list[Fields]) -> Row:
    by_name = {entry.text("aggregate_name"): entry for entry in group}
    centre = by_name.get("median") or by_name.get("mean")
    if centre is None:
        raise ReportError(f'row "{name}" has neither repetitions nor their median or mean.')
    count = max(1, int(centre.number("repetitions")))
    row = replace(_row(name, centre), repetitions=count, aggregates_only=True)
    if row.timing is None or "stddev" not in by_name:
        return row
    median = row.timing.time.value
    margin = margin_of_median(_stock_time(by_name["stddev"]), count)
    time = Estimate(median, max(0, median - margin), median + margin)
    return replace(row, timing=replace(row.timing, time=time))


def _row(name: str, entry: Fields) -> Row:
    try:
        status = Status(entry.text("tare_status", None))
    except ValueError:
        raise entry.wrong("tare_status", "ok, failed, skipped or not_run") from None
    findings = tuple(
        Finding(
            f.text("pitfall", None),
            f.text("phase"),
            f.text("evidence"),
            f.text("remedy"),
            f.flag("accepted", False),
        )
        for f in entry.objects("tare_findings")
    )
    row = Row(name, status, entry.text("tare_reason"), findings=findings, label=entry.text("label"))
    benchmark = entry.text("tare_benchmark") or entry.text("run_name")
    row = _placed_on_axes(replace(row, benchmark=benchmark), entry)
    if status is not Status.OK:
        return row
    phases = {p.text("name") or "(unnamed)": _timing(p, "") for p in entry.objects("tare_phases")}
    rank = int(entry.number("tare_rank")) or None
    return replace(
        row,
        timing=_timing(entry, "tare_"),
        phases=phases,
        baseline=_baseline(entry),
        rank=rank,
        tie=entry.flag("tare_tie", False) or rank == 1,
        cannot_win=entry.text("tare_cannot_win"),
        explanation=_explanation(entry),
        energy=_energy(entry),
        counters=_counters(entry),
    )


def _counters(entry: Fields) -> dict[str, float]:
    """A user's counter may have one of these names and any value, so none is refused."""
    values = ((key, entry.values.get(key, -1)) for key in _COUNTERS)
    return {key: entry.number(key) for key, value in values if is_number(value) and value >= 0}


def _placed_on_axes(row: Row, entry: Fields) -> Row:
    """Only a file without `tare_axes` has its axes read from the name."""
    saved = entry.child("tare_axes")
    axes = {key: value for key, value in saved.values.items() if saved.has(key)}
    rest = f"{row.name}/"
    for key, value in axes.items():
        if not (is_number(value) or isinstance(value, str)):
            raise saved.wrong(key, "text or a finite number")
        rest = rest.replace(f"/{key}:{value}/", "/", 1)  # the value may have a slash
    arguments = []
    for part in rest.split("/")[1:-1]:
        # As in coordinates.hpp, the colons of `cub::Sum` make no key.
        if not (pair := re.fullmatch("([^:]+):(?!:)(.*)", part, re.DOTALL)):
            arguments.append(_number_or_text(part))
        elif not entry.has("tare_axes"):
            axes[pair[1]] = _number_or_text(pair[2])
    return replace(row, axes=axes, arguments=tuple(arguments))


def _number_or_text(text: str) -> Value:
    if re.fullmatch(r"-?[0-9]{1,99}", text):
        return int(text)
    is_real = re.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text)
    return float(text) if is_real and abs(float(text)) < LARGEST else text


def _baseline(entry: Fields) -> Baseline | None:
    if not (entry.has("tare_baseline") and entry.has("tare_ratio")):
        return None
    ratio = _estimate(entry, entry.number("tare_ratio"), "tare_ratio_")
    verdict = entry.text("tare_verdict", "unsure")
    return Baseline(entry.text("tare_baseline"), ratio, verdict, entry.number("tare_loop_ratio"))


def _explanation(row: Fields) -> Explanation | None:
    if not row.has("tare_explanation"):
        return None
    entry = row.child("tare_explanation")
    metrics = entry.child("metrics")
    for name, value in metrics.values.items():
        if metrics.has(name) and not is_number(value):
            raise metrics.wrong(name, "a finite number")
    return Explanation(
        limit=entry.text("limit", None),
        sentence=entry.text("sentence"),
        share=entry.optional_number("share"),
        busy=entry.optional_number("busy"),
        causes=entry.texts("causes"),
        declared_bytes=entry.optional_number("declared_bytes"),
        kernels=tuple(map(_kernel, entry.objects("kernels"))),
        metrics=metrics.values,
    )


def _kernel(entry: Fields) -> Kernel:
    return Kernel(
        name=entry.text("name", None),
        phase=entry.text("phase"),
        grid=entry.dimensions("grid"),
        block=entry.dimensions("block"),
        figures={key: entry.number(key) for key in _KERNEL_FIGURES if entry.has(key)},
    )


def _energy(row: Fields) -> Energy | None:
    if not row.has("tare_energy"):
        return None
    entry = row.child("tare_energy")

    def estimate(key: str) -> Estimate | None:
        return _estimate(entry, entry.number(key), f"{key}_") if entry.has(key) else None

    return Energy(
        joules=estimate("joules"),
        watts=estimate("watts"),
        flops_per_joule=estimate("flops_per_joule"),
        idle_watts=entry.optional_number("idle_watts"),
        time=entry.optional_number("time"),
    )


def _estimate(entry: Fields, value: float, prefix: str) -> Estimate:
    low, high = (entry.number(prefix + end, value) for end in ("low", "high"))
    return Estimate(value, min(low, value), max(high, value))


def _stock_time(entry: Fields) -> float:
    unit = entry.text("time_unit")
    if unit not in _SECONDS:
        raise entry.wrong("time_unit", "ns, us, ms or s")
    return entry.number("real_time", None) * _SECONDS[unit]


def _timing(entry: Fields, prefix: str) -> Timing:
    is_stock = bool(prefix) and "tare_median" not in entry.values
    median = _stock_time(entry) if is_stock else entry.number(prefix + "median", None)
    return Timing(
        time=_estimate(entry, median, prefix),
        mode=entry.text(prefix + "mode"),
        load=entry.text(prefix + "load"),
        timer=entry.text(prefix + "timer", "google_benchmark"),
        gated=entry.flag(prefix + "gated", True),
        samples=int(entry.number(prefix + "samples")),
        spread=entry.number(prefix + "spread"),
        mean=entry.number(prefix + "mean"),
        write_back=entry.number(prefix + "write_back"),
        enqueue=entry.number(prefix + "enqueue"),
        loop=Estimate.exact(entry.number(prefix + "loop")),
        sm_clock=entry.number(prefix + "sm_clock"),
        flops_per_second=entry.number("flops_per_second"),
        bytes_per_second=entry.number("bytes_per_second"),
        items_per_second=entry.number("items_per_second"),
    )
