"""The command `merge`."""

import argparse
import sys
from pathlib import Path

from .document import MOST_BYTES
from .merge import encoded, merged
from .model import ReportError
from .output import save
from .shards import MIXED_CARDS, PARTIAL, Shard, problems, read_shard, remarks
from .text import binary, counted, printable


def add_merge_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    merge = commands.add_parser(
        "merge", help="join the shards of a run in one file, and print its path"
    )
    merge.add_argument("shards", nargs="+", type=Path, metavar="SHARDS", help="from --tare_shard=I/N")
    merge.add_argument("-o", "--output", type=Path, required=True, help="the result file to write")
    for flag, words in (
        (PARTIAL, "go on if a shard is missing or ended early"),
        (MIXED_CARDS, "go on if the shards ran on different kinds of card"),
    ):
        merge.add_argument(
            flag, action="append_const", const=flag, dest="flags", default=[], help=words
        )
    merge.set_defaults(action=_merge)


def _read(paths: list[Path]) -> list[Shard]:
    """Names every bad file at once, since a job array can leave many."""
    shards, errors = [], []
    for path in paths:
        try:
            shards.append(read_shard(path))
        except ReportError as error:
            errors.append(str(error))
    if errors:
        raise ReportError(f"nothing was merged, because of {counted(len(errors), 'file')}:", errors)
    return sorted(shards, key=lambda shard: shard.index)


def _merge(arguments: argparse.Namespace) -> int:
    shards = _read(arguments.shards)
    found, warnings = list(problems(shards)), list(remarks(shards))
    if refusals := [each for each in found if each.flag not in arguments.flags]:
        lines = [words + f" {flag} merges all the same." * bool(flag) for words, flag in refusals]
        raise ReportError("nothing was merged:", [*lines, *warnings])
    content = encoded(merged(shards))
    if len(content) > MOST_BYTES:
        warnings.append(
            f"The file is larger than {binary(MOST_BYTES)}, the most that tare-report reads."
        )
    for words in (*(each.words for each in found), *warnings):
        print(f"Warning: {printable(words)}", file=sys.stderr)
    save(arguments.output, content, arguments.shards)
    return 0
