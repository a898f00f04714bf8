"""Reads the names of the bundled suites' rows. docs/suites.md has the names."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .chart import TimedRow, timed_rows
from .model import Row, Run

GEMM_FAMILIES = ("gemm", "linear", "replay")
VECTOR_FAMILIES = ("gemv", "syr", "axpy", "dot")
_FAMILIES = (
    *GEMM_FAMILIES,
    *VECTOR_FAMILIES,
    *("fft", "fft_length", "fft_phases", "convolution", "transfer", "launch", "collectives"),
)
_CONTEXT_KEYS = ("suites_arguments", "collectives_nccl_version")  # each of their programs adds one


def subject_family(row: Row) -> str:
    """The row's family, or that of the row that it tunes."""
    return row.name.removeprefix("tune/").partition("/")[0]


def with_suite_rows_marked(run: Run) -> Run:
    """A user's program may have a family of the same name, and a copy of the suites may have more."""
    if not any(key in run.context for key in _CONTEXT_KEYS):
        return run
    bundled = (row for row in run.rows.values() if subject_family(row) in _FAMILIES)
    marked = {row.name: replace(row, is_from_suite=True) for row in bundled}
    return replace(run, rows={**run.rows, **marked})


def suite_rows(runs: Sequence[Run], *families: str) -> Iterator[TimedRow]:
    return (each for each in timed_rows(runs, *families) if each.row.is_from_suite)


def size_of(row: Row, key: str) -> float:
    """The product of the sides in `512x512`; 0 for any other text."""
    text = row.keys.get(key, "")
    if not re.fullmatch(r"[0-9]{1,18}(x[0-9]{1,18}){0,2}", text):
        return 0
    return math.prod(map(float, text.split("x")))


def type_of(row: Row) -> str:
    return row.keys.get("type", "").upper()


def given_name(row: Row) -> str:
    """The user's name for a GEMM. In its label, a remark follows for each of these counters."""
    remarks = len({"ceiling_share", "sustained_flops_per_second"} & set(row.counters))
    return "; ".join(row.label.split("; ")[: -remarks or None])


def batch_words(row: Row) -> str:
    return f", batch {row.keys['batch']}" if size_of(row, "batch") > 1 else ""


def sides(row: Row, *keys: str) -> str:
    return "×".join(row.keys.get(key, "?").replace("x", "×") for key in keys)


def call_words(row: Row) -> str:
    """A GEMM, linear or replay row, or a tuned one, in few words: `BF16 TN 768×4096×768, bias`."""
    if "tokens" in row.keys:
        shape = f"{sides(row, 'out', 'in')}, tokens {row.keys['tokens']}"
    else:
        shape = sides(row, "m", "n", "k")
    extras = "" if row.keys.get("with", "none") == "none" else f", {row.keys['with']}"
    return f"{type_of(row)} {row.keys.get('op', '').upper()} {shape}{batch_words(row)}{extras}"
