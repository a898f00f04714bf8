"""The pieces of HTML that the page and its table share."""

from collections.abc import Sequence

from .model import Run, Status
from .text import as_html


def run_tag(runs: Sequence[Run], index: int) -> str:
    return f'<span class="run">run {index + 1}</span> ' if len(runs) > 1 else ""


def as_code(name: str) -> str:
    return f"<code>{'/<wbr>'.join(map(as_html, name.split('/')))}</code>"


def status_words(status: Status) -> str:
    return status.value.replace("_", " ")
