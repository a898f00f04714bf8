"""Joins shards in one result file."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .model import Status
from .shards import Shard

Object = dict[str, Any]


def merged(shards: Sequence[Shard]) -> Object:
    """`shards` are of one run, in the order of their indices."""
    first = shards[0].document
    context = {key: value for key, value in first["context"].items() if key != "tare_shard"}
    context["tare_merged"] = [
        {key: value for key, value in shard.document.items() if key != "benchmarks"}
        | {"tare_file": shard.run.source}
        for shard in shards
    ]
    return first | {
        "context": context,
        "benchmarks": list(_rows(shards)),
        "tare_summary": _summary(shards),
    }


def encoded(document: Object) -> bytes:
    """A line for each row: indentation would bring the file nearer to the most that can be read."""
    rows = ",\n".join(map(json.dumps, document["benchmarks"]))
    parts = (
        f"{json.dumps(key)}: " + (f"[\n{rows}\n]" if key == "benchmarks" else json.dumps(value))
        for key, value in document.items()
    )
    return ("{\n" + ",\n".join(parts) + "\n}\n").encode()


def _benchmarks(shard: Shard) -> list[list[Object]]:
    """A benchmark's variants, repetitions and aggregates stay together."""
    groups: dict[str, list[Object]] = {}
    for row in shard.document.get("benchmarks") or []:
        indices = [row.get(key) for key in ("family_index", "per_family_instance_index")]
        key = str(indices if any(index is not None for index in indices) else row.get("tare_name"))
        groups.setdefault(key, []).append(row | {"tare_shard": shard.index})
    return list(groups.values())


def _natural_order(rows: Sequence[Object]) -> list[tuple[int, str]]:
    """Puts 512 before 4096. Digits are at the odd places."""
    parts = re.split("([0-9]+)", str(rows[0].get("tare_name")))
    return [(len(part) if place % 2 else 0, part) for place, part in enumerate(parts)]


def _rows(shards: Sequence[Shard]) -> Iterator[Object]:
    """Families roughly as they ran. Within one the files don't tell the order, so it is by name."""
    numbered = (each for shard in shards for each in enumerate(_benchmarks(shard)))
    families: dict[str, list[list[Object]]] = {}
    for _, rows in sorted(numbered, key=lambda each: each[0]):
        families.setdefault(str(rows[0].get("tare_name")).partition("/")[0], []).append(rows)
    for family, benchmarks in enumerate(families.values()):
        for instance, rows in enumerate(sorted(benchmarks, key=_natural_order)):
            indices = {"family_index": family, "per_family_instance_index": instance}
            yield from (row | indices for row in rows)


def _summary(shards: Sequence[Shard]) -> Object:
    """That of the first shard that ended early, if any did, with the counts of all."""
    worst = next((shard for shard in shards if shard.run.early_end), shards[0])
    summary: Object = dict(worst.document["tare_summary"])
    if not worst.run.early_end and len(shards) < worst.run.shards.count:
        summary["outcome"] = "unfinished"
    return summary | {s.value: sum(shard.counts[s.value] for shard in shards) for s in Status}
