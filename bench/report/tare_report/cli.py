"""The command line. Exit status: 0 for success, 1 for a failed comparison, 2 for anything refused."""

import argparse
import io
import math
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .allowance import ALLOWANCES
from .compare import compare
from .drawing_commands import add_drawing_commands
from .model import ReportError
from .read import read_run
from .text import printable
from .verdicts import as_markdown, as_text


def _share(text: str) -> float:
    try:
        percent = float(text.removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage of 0 or more, such as 5 or 2.5")
    return percent / 100


def _allowance(text: str) -> tuple[str, float]:
    kind, equals, percent = text.partition("=")
    if kind not in ALLOWANCES or not equals:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not KIND=PERCENT; the kinds are {', '.join(ALLOWANCES)}"
        )
    return kind, _share(percent)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tare-report", description="Reads tare's JSON result files.")
    commands = parser.add_subparsers(dest="command", required=True)

    add_drawing_commands(commands)

    check = commands.add_parser("compare", help="print a verdict a row; exit 1 on a regression")
    check.add_argument("old", type=Path, metavar="OLD")
    check.add_argument("new", type=Path, metavar="NEW")
    check.add_argument("--format", choices=("text", "markdown"), default="text")
    check.add_argument(
        "--threshold", type=_share, default=0, metavar="PERCENT", help="let slowdowns up to this pass"
    )
    check.add_argument(
        "--allow",
        type=_allowance,
        action="append",
        default=[],
        metavar="KIND=PERCENT",
        help=f"the variation between runs for a kind of row: {', '.join(ALLOWANCES)}",
    )
    check.add_argument("--filter", type=_pattern, metavar="REGEX", help="only rows whose names match")
    check.set_defaults(action=_compare)
    return parser


def _compare(arguments: argparse.Namespace) -> int:
    old, new = read_run(arguments.old), read_run(arguments.new)
    if wanted := arguments.filter:
        old, new = (
            replace(run, rows={n: row for n, row in run.rows.items() if wanted.search(n)})
            for run in (old, new)
        )
        if not (old.rows or new.rows):
            raise ReportError(f"--filter {wanted.pattern} matches no row.")
    table = {
        **ALLOWANCES,
        **{kind: replace(ALLOWANCES[kind], share=share) for kind, share in arguments.allow},
    }
    comparison = compare(old, new, arguments.threshold, table)
    try:
        print(
            (as_markdown if arguments.format == "markdown" else as_text)(comparison), end="", flush=True
        )
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would fail again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return comparison.conclusion[0]


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    try:
        return int(arguments.action(arguments))
    except ReportError as error:
        message = str(error)
    except ModuleNotFoundError as error:
        message = f"drawing needs matplotlib 3.7 or later ({error}). Install it with pip."
    print(f"tare-report: {printable(message)}", file=sys.stderr)
    return 2
