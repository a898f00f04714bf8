"""Takes a run with --tare_devices apart by card."""

from collections.abc import Sequence
from dataclasses import replace

from .axes import listed
from .model import ReportError, Row, Run


def by_device(run: Run) -> dict[int | None, Run]:
    """Rows without the axis are under None."""
    groups: dict[int | None, dict[str, Row]] = {}
    for name, row in run.rows.items():
        groups.setdefault(row.device, {})[name] = row
    return {device: replace(run, rows=rows) for device, rows in groups.items()}


def first_device(run: Run) -> tuple[Run, str]:
    """The rows of the first card that has a time, and a note if that leaves any out."""
    timed = {row.device for row in run.rows.values() if row.timing and row.device is not None}
    if not timed:
        return run, ""
    first = min(timed)
    note = f"Only device {first} is shown; --device N shows another." if len(timed) > 1 else ""
    return _only(run, first), note


def on_device(runs: Sequence[Run], device: int) -> list[Run]:
    """A run without --tare_devices stays whole, so that a card can be held against it."""
    known = [
        sorted({row.device for row in run.rows.values() if row.device is not None}) for run in runs
    ]
    if not any(known):
        raise ReportError("--device is for a run with --tare_devices, and no result is one.")
    for run, devices in zip(runs, known, strict=True):
        if devices and device not in devices:
            raise ReportError(
                f"--device: {run.source} has no device {device}; it has {listed(devices)}."
            )
    return [_only(run, device) if devices else run for run, devices in zip(runs, known, strict=True)]


def _only(run: Run, device: int) -> Run:
    return replace(
        run.only({name for name, row in run.rows.items() if row.device in (None, device)}),
        card_contexts=[each for each in run.card_contexts if each.get("tare_device") == device],
        nodes=(),
    )
