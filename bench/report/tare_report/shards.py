"""Reads the files of a run with --tare_shard, and says what keeps them from making one run."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .axes import listed
from .document import load_document
from .fields import Fields
from .machine import FACTS, fact
from .model import ReportError, Run, Shards, Status
from .origins import card_of
from .read import run_of_document

PARTIAL, MIXED_CARDS = "--partial", "--mixed-cards"
_MENTIONED = (
    *("tare_driver_release", "tare_driver_version", "tare_runtime_version", "tare_cublas_version"),
    *("tare_cufft_version", "collectives_nccl_version", "tare_version", "tare_peak_bytes_per_second"),
)


@dataclass(frozen=True)
class Shard:
    document: dict[str, Any]
    run: Run
    row_set: str
    counts: dict[str, int]  # of its summary, by status

    @property
    def index(self) -> int:
        return self.run.shards.held[0]


class Problem(NamedTuple):
    words: str
    flag: str = ""  # that lets the merge go on, if any does


def read_shard(path: Path) -> Shard:
    try:
        document = load_document(path)
        context = Fields(document["context"], "the context")
        if context.has("tare_merged"):
            raise ReportError("it is merged already. Name only the shards.")
        if not context.has("tare_shard"):
            raise ReportError("it is no shard: its program ran without --tare_shard=I/N.")
        run = run_of_document(document, str(path))
        summary = Fields(document.get("tare_summary"), "tare_summary")
        counts = {status.value: summary.whole(status.value) for status in Status}
        try:
            json.dumps(document, allow_nan=False)
        except (RecursionError, ValueError) as error:
            raise ReportError("its JSON is too deep, or has a number that is too large.") from error
        return Shard(document, run, context.text("tare_shard_set", None), counts)
    except ReportError as error:
        raise ReportError(f"{path}: {error}") from error


def problems(shards: Sequence[Shard]) -> Iterator[Problem]:
    counts = _disagreement(shards, lambda shard: str(shard.run.shards.count))
    row_sets = _disagreement(shards, lambda shard: shard.row_set)
    if counts:
        yield Problem(f"The number of shards differs: {counts}.")
    if row_sets:
        yield Problem(f"The set of rows differs, as after another build, filter or flag: {row_sets}.")
    if not (counts or row_sets):  # or else the indices mean different things
        files = _files_by(shards, lambda shard: str(shard.index))
        for index, names in files.items():
            if len(names) > 1:
                yield Problem(f"Shard {index} is repeated, in {' and '.join(names)}. Name one of them.")
        if missing := Shards(shards[0].run.shards.count, tuple(sorted(map(int, files)))).missing:
            yield Problem(f"Missing: {missing}.", PARTIAL)
    yield from (Problem(shard.run.early_end, PARTIAL) for shard in shards if shard.run.early_end)
    if kinds := _disagreement(shards, _kinds):
        yield Problem(f"The kind of card differs: {kinds}.", MIXED_CARDS)


def remarks(shards: Sequence[Shard]) -> Iterator[str]:
    """Differences that don't stop a merge."""
    for key in _MENTIONED:
        if values := _disagreement(shards, partial(_fact, key)):
            yield f"{FACTS[key]} differs: {values}."


def _fact(key: str, shard: Shard) -> str:
    return fact(shard.run, key)


def _kinds(shard: Shard) -> str:
    return " + ".join(dict.fromkeys(card_of(context).kind for context in shard.run.card_contexts))


def _files_by(shards: Sequence[Shard], value_of: Callable[[Shard], str]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for shard in shards:
        files.setdefault(value_of(shard), []).append(shard.run.source)
    return files


def _disagreement(shards: Sequence[Shard], value_of: Callable[[Shard], str]) -> str:
    """Each value with its files, the rarest first; empty if there is only one."""
    groups = sorted(_files_by(shards, value_of).items(), key=lambda group: len(group[1]))
    if len(groups) == 1:
        return ""
    return "; ".join(f"{value or 'unknown'} in {listed(names)}" for value, names in groups)
