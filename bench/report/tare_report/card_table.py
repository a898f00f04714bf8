"""The page's table of the cards that --tare_devices ran on."""

from collections.abc import Sequence

from .markup import run_tag
from .model import Run
from .text import as_html
from .twins import Standing

_COLUMNS = ("Card", "UUID", "Kind", "Rows", "Time against twins", "Verdict")
_CAPTION = (
    "Twins are a node's cards of one kind. Each row that they all ran is held against the middle"
    " card's time, and a card's figure is the geometric mean of those ratios."
)


def _line(tag: str, standing: Standing) -> str:
    verdict = "not slower" if standing.rows else "no twin with the same rows"
    if standing.slow_in:
        places = "".join(f"<br>{as_html(each.words)}" for each in standing.slow_in)
        verdict = f'<b class="failed">slower</b>{places}'
    cells = (
        tag + as_html(standing.title),
        f"<code>{as_html(standing.card.uuid)}</code>",
        as_html(standing.card.name),
        f"{standing.rows:,}" if standing.rows else "",
        f"<b>{standing.ratio:.3f}×</b>" if standing.rows else "",
        verdict,
    )
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>\n"


def render_cards(runs: Sequence[Run], standings: Sequence[Sequence[Standing]]) -> str:
    """`standings` has each run's."""
    header = "".join(f"<th>{column}</th>" for column in _COLUMNS)
    lines = "".join(_line(run_tag(runs, i), each) for i, own in enumerate(standings) for each in own)
    return (
        f'<p class="quiet">{as_html(_CAPTION)}</p>'
        f"<table><thead><tr>{header}</tr></thead><tbody>{lines}</tbody></table>"
    )
