"""Gets from a file to its JSON object, or says what kind of file it is instead."""

import json
import re
from pathlib import Path
from typing import Any

from .model import ReportError
from .text import binary

FORMAT = 1
MOST_BYTES = 128 * 2**20
_HOW = "Write one with --benchmark_out=FILE."
_OTHER_TOOLS = {
    "NVBench": {"devices", "benchmarks"},
    "pytest-benchmark": {"machine_info", "benchmarks"},
    "a profiler": {"traceEvents"},
}


def load_document(path: Path) -> dict[str, Any]:
    document = _parse(_decode(path))
    context = document.get("context") if isinstance(document, dict) else None
    if not isinstance(context, dict) or not ("tare_format" in context or "benchmarks" in document):
        raise ReportError(f"it is {_kind_of(document)}, but not a tare result file. {_HOW}")
    version = context.get("tare_format", FORMAT)  # Google Benchmark's own files have none
    if type(version) not in (int, float) or not version >= FORMAT:
        raise ReportError(f"its tare_format is {version!r:.40}, which is not a format version.")
    if version > FORMAT:
        raise ReportError(
            f"it has the newer format {version}, and this tare-report reads format {FORMAT}. "
            "Install the tare-report that came with the program that wrote it."
        )
    return dict(document)


def _kind_of(document: object) -> str:
    keys = document.keys() if isinstance(document, dict) else set()
    return next((f"{tool}'s JSON" for tool, own in _OTHER_TOOLS.items() if own <= keys), "JSON")


def _decode(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise ReportError(f"it can't be read: {error.strerror}.") from error
    if len(data) > MOST_BYTES:
        raise ReportError(
            f"it is larger than {binary(MOST_BYTES)}, the most that tare-report reads. "
            "Split the run with --benchmark_filter."
        )
    if data.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise ReportError("it is compressed. Unpack it first.")
    # PowerShell's redirection writes UTF-16.
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise ReportError("it is truncated: it ends in the middle of a character.") from error
        raise ReportError(
            f"byte {error.start} isn't {encoding.upper()} text, so it is not a tare result file, "
            "or was saved in another encoding."
        ) from error


def _parse(text: str) -> Any:
    # A file system that lost power leaves zeros where the end was.
    text = text.rstrip("\0 \t\r\n")
    start = text.lstrip()
    if not start:
        raise ReportError("it is empty. The program may have stopped before its first row.")
    if re.match(r'"?name"?[,;\t]', start):
        raise ReportError("it is CSV, and tare-report reads JSON. Use --benchmark_out_format=json.")
    try:
        # Google Benchmark writes NaN and Infinity where tare writes null.
        return json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        if not start.startswith("{"):
            raise ReportError(f"it is not JSON: it starts with {start[:30]!r}. {_HOW}") from error
        if _ran_out(error):
            raise ReportError(
                f"it is truncated: the JSON breaks off in line {error.lineno}. Copy it again, or rerun."
            ) from error
        raise ReportError(
            f"its JSON is damaged at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from error
    except (RecursionError, ValueError) as error:
        raise ReportError("it is not a tare result file: its JSON is too deep or too long.") from error


def _ran_out(error: json.JSONDecodeError) -> bool:
    """Whether all that follows the error is one unfinished token."""
    if error.msg.startswith("Unterminated string"):
        return True
    return error.msg != "Extra data" and bool(re.fullmatch(r"[\w.+\\-]*", error.doc[error.pos :]))
