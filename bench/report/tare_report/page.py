"""The self-contained page. Every word from a file passes through `as_html`."""

import base64
import json
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

from .card_table import render_cards
from .chart import DURATIONS, SPEED_UP, Panel, Plot, Point
from .contents import page_plots
from .figures import panel_images
from .machine import FACTS, fact
from .markup import as_code, run_tag, status_words
from .model import Run, Status
from .summary import summarise
from .table import render_tables
from .text import as_html, counted, printable, shorten
from .twins import Standing, standings

_LONGEST_OPEN_LIST = 5


def render_page(runs: Sequence[Run]) -> str:
    cards = " and ".join(dict.fromkeys(fact(run, "tare_gpu_name") or "Unknown card" for run in runs))
    twins = [standings(run) for run in runs]
    sections = {
        **({"cards": ("Cards", render_cards(runs, twins))} if any(twins) else {}),
        **{name: (plot.title, _plot(plot, runs)) for name, plot in page_plots(runs).items()},
        "findings": ("Failures and findings", _attention(runs)),
        "rows": ("All rows", render_tables(runs)),
        "machine": ("Machine", _machine(runs)),
    }
    links = "".join(
        f'<a href="#{name}">{as_html(shorten(title, 40))}</a>' for name, (title, _) in sections.items()
    )
    body = "\n".join(
        f'<section id="{name}"><h2>{as_html(title)}</h2>\n{content}</section>'
        for name, (title, content) in sections.items()
    )
    assets = files("tare_report")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{as_html(cards)}: tare report</title>
<style>{(assets / "page.css").read_text("utf-8")}</style></head>
<body><header><h1>{as_html(cards)}</h1>
{"".join(_tally(runs, i) + _alerts(runs[i], twins[i]) + _summary(runs[i]) for i in range(len(runs)))}
<nav>{links}</nav></header>
<main>{body}</main>
<footer class="quiet">Points are medians, and their bars 95% intervals, often smaller than the marker.
A curve is drawn wider where another would hide it.</footer>
<div id="ring" hidden></div><div id="tip" role="tooltip" hidden></div>
<script>{(assets / "page.js").read_text("utf-8")}</script></body></html>
"""


def _tally(runs: Sequence[Run], index: int) -> str:
    """The plots come first, so this is where a reader learns that something went wrong."""
    run = runs[index]
    counts = Counter(row.status for row in run.rows.values())
    parts = [f'<b class="{s.value}">{counts[s]:,} {status_words(s)}</b>' for s in Status if counts[s]]
    if findings := sum(len(row.warnings) for row in run.rows.values()):
        parts.append(f"<mark>{counted(findings, 'finding')}</mark>")
    tally = ", ".join(parts)
    if findings or counts[Status.OK] < len(run.rows):
        tally = f'<a href="#findings">{tally}</a>'
    return f"<p>{run_tag(runs, index)}{as_code(run.source)}: {tally}</p>"


def _alerts(run: Run, cards: Sequence[Standing]) -> str:
    slow = [card.sentence for card in cards if card.slow_in]
    if len(slow) > _LONGEST_OPEN_LIST:
        slow = [f"{len(slow):,} cards are slower than their twins. The table of cards names them."]
    return "".join(f'<p class="alert">{as_html(words)}</p>' for words in (*run.cautions, *slow))


def _summary(run: Run) -> str:
    lines = "".join(
        f"<dt>{topic}</dt><dd>{as_html(line)}</dd>" for topic, line in summarise(run).items()
    )
    return lines and f'<dl class="summary">{lines}</dl>'


def _machine(runs: Sequence[Run]) -> str:
    entries = []
    for key, title in FACTS.items():
        values = [fact(run, key) for run in runs]
        if len(set(values)) > 1:
            lines = (
                f"<dd>{run_tag(runs, i)}{as_html(v or 'unknown')}</dd>" for i, v in enumerate(values)
            )
            entries.append(f"<div><dt>{title}</dt>{''.join(lines)}</div>")
        elif values[0]:
            entries.append(f"<div><dt>{title}</dt><dd>{as_html(values[0])}</dd></div>")
    return f"<dl>{''.join(entries)}</dl>"


def _attention(runs: Sequence[Run]) -> str:
    troubles: dict[Status, list[str]] = {Status.FAILED: [], Status.NOT_RUN: [], Status.SKIPPED: []}
    findings: dict[str, list[str]] = {}
    for index, run in enumerate(runs):
        for row in run.rows.values():
            if row.status is Status.OK and not row.warnings:
                continue
            subject = run_tag(runs, index) + as_code(row.name)
            if row.status is not Status.OK:
                troubles[row.status].append(f"{subject}<br>{as_html(row.reason)}")
            for f in row.warnings:
                phase = f" [{as_html(f.phase)}]" if f.phase else ""
                words = f'{as_html(f.evidence)} <span class="quiet">{as_html(f.remedy)}</span>'
                findings.setdefault(f.pitfall, []).append(f"{subject}{phase}<br>{words}")
    parts = [
        _list(status_words(s), s.value, troubles[s], "row") for s in (Status.FAILED, Status.NOT_RUN)
    ]
    parts += [_list(pitfall, "finding", items, "finding") for pitfall, items in findings.items()]
    parts.append(_list("skipped", "skipped", troubles[Status.SKIPPED], "row"))
    return "".join(parts) or "<p>No row failed, and there are no findings.</p>"


def _list(title: str, style: str, items: Sequence[str], noun: str) -> str:
    if not items:
        return ""
    state = " open" if style == "failed" or len(items) <= _LONGEST_OPEN_LIST else ""
    summary = f"<summary><b>{as_html(title)}</b>: {counted(len(items), noun)}</summary>"
    entries = "".join(f"<li>{item}</li>\n" for item in items)
    return f'<details class="{style}"{state}>{summary}<ul>{entries}</ul></details>'


def _reading(panel: Panel, point: Point, runs: Sequence[Run]) -> tuple[str, str, str]:
    """What pointing at a mark shows: the row, its value and its label."""
    value, low, high = (panel.figure(y) for y in (point.y.value, point.y.low, point.y.high))
    unit = (
        ""
        if panel.quantity in DURATIONS or panel.quantity.startswith(SPEED_UP)
        else f" {panel.quantity}"
    )
    interval = f" (95%: {low} to {high})" if low != high else ""
    phase = f" [{point.phase}]" if point.phase else ""
    name = point.row + phase + (f", run {point.run + 1}" if len(runs) > 1 else "")
    figures = ", ".join(filter(None, (value + unit + interval, point.remark)))
    return printable(name), figures, printable(runs[point.run].rows[point.row].label)


def _plot(plot: Plot, runs: Sequence[Run]) -> str:
    images = []
    for panel, (image, marks) in zip(plot.panels, panel_images(plot, len(runs)), strict=True):
        readings = [
            (round(x, 4), round(y, 4), *_reading(panel, point, runs)) for point, (x, y) in marks
        ]
        name = ": ".join(filter(None, (plot.title, panel.title, panel.quantity)))
        # As images, the drawings can't clash over ids, and nothing in them can run.
        images.append(
            f'<img alt="{as_html(name)}" data-marks="{as_html(json.dumps(readings))}" '
            f'src="data:image/svg+xml;base64,{base64.b64encode(image).decode()}">\n'
        )
    words = f"{plot.caption} {plot.note}".strip()
    caption = f'<p class="quiet">{as_html(words)}</p>' if words else ""
    return f'{caption}<div class="panels columns-{plot.columns}">{"".join(images)}</div>'
