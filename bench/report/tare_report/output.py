"""Writes a command's file."""

import os
import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path

from .model import ReportError


def save(path: Path, content: bytes, inputs: Sequence[Path]) -> None:
    """Prints the path. If it fails, a file that was there is left as it was."""
    try:
        if path.exists() and any(path.samefile(each) for each in inputs):
            raise ReportError(f"{path} is one of the results. Name another file with --output.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # such as a pipe
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise ReportError(f"{path} can't be written: {error.strerror}.") from error
    print(path)


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".tare-report-{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        if path.exists():
            path.open("ab").close()  # renaming alone would replace a read-only file
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
