"""The self-contained page. Every word from a file passes through `as_html`."""

import base64
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

from .chart import Plot
from .figures import panel_images
from .machine import FACTS, fact
from .model import Row, Run, Status, Timing
from .plots import make_plots
from .text import as_html, counted, decimal, duration

_LONGEST_OPEN_LIST = 5


def render_page(runs: Sequence[Run]) -> str:
    cards = " and ".join(dict.fromkeys(fact(run, "tare_gpu_name") or "Unknown card" for run in runs))
    sections = {
        "machine": ("Machine", _machine(runs)),
        "findings": ("Failures and findings", _attention(runs)),
        **{name: (plot.title, _plot(plot, len(runs))) for name, plot in make_plots(runs).items()},
        "rows": ("All rows", _table(runs)),
    }
    links = "".join(f'<a href="#{name}">{title}</a>' for name, (title, _) in sections.items())
    body = "\n".join(
        f'<section id="{name}"><h2>{title}</h2>\n{content}</section>'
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
{"".join(_tally(runs, index) for index in range(len(runs)))}
<p class="quiet">Points are medians, and their bars 95% intervals, often smaller than the marker.
Axes are logarithmic. A curve is drawn wider where another would hide it.</p>
<nav>{links}</nav></header>
<main>{body}</main>
<script>{(assets / "page.js").read_text("utf-8")}</script></body></html>
"""


def _tag(runs: Sequence[Run], index: int) -> str:
    return f'<span class="run">run {index + 1}</span> ' if len(runs) > 1 else ""


def _name(name: str) -> str:
    return f"<code>{'/<wbr>'.join(map(as_html, name.split('/')))}</code>"


def _status(status: Status) -> str:
    return status.value.replace("_", " ")


def _tally(runs: Sequence[Run], index: int) -> str:
    counts = Counter(row.status for row in runs[index].rows.values())
    parts = (f'<b class="{s.value}">{counts[s]:,} {_status(s)}</b>' for s in Status if counts[s])
    return f"<p>{_tag(runs, index)}{_name(runs[index].source)}: {', '.join(parts)}</p>"


def _machine(runs: Sequence[Run]) -> str:
    entries = []
    for key, title in FACTS.items():
        values = [fact(run, key) for run in runs]
        if len(set(values)) > 1:
            lines = (f"<dd>{_tag(runs, i)}{as_html(v or 'unknown')}</dd>" for i, v in enumerate(values))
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
            subject = _tag(runs, index) + _name(row.name)
            if row.status is not Status.OK:
                troubles[row.status].append(f"{subject}<br>{as_html(row.reason)}")
            for f in row.warnings:
                phase = f" [{as_html(f.phase)}]" if f.phase else ""
                words = f'{as_html(f.evidence)} <span class="quiet">{as_html(f.remedy)}</span>'
                findings.setdefault(f.pitfall, []).append(f"{subject}{phase}<br>{words}")
    parts = [f'<p class="failed">{as_html(run.early_end)}</p>' for run in runs if run.early_end]
    parts += [_list(_status(s), s.value, troubles[s], "row") for s in (Status.FAILED, Status.NOT_RUN)]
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


def _plot(plot: Plot, runs: int) -> str:
    # As images, the drawings can't clash over ids, and nothing in them can run.
    images = "".join(
        f'<img alt="{as_html(f"{plot.title}: {panel.title}")}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(image).decode()}">\n'
        for panel, image in zip(plot.panels, panel_images(plot, runs), strict=True)
    )
    caption = f'<p class="quiet">{as_html(plot.caption)}</p>' if plot.caption else ""
    return f'{caption}<div class="panels">{images}</div>'


def _figures(timing: Timing, repetitions: int) -> str:
    time = timing.time
    rates = [
        (timing.flops_per_second, "FLOP/s"),
        (timing.bytes_per_second, "B/s"),
        (timing.items_per_second, " items/s"),
    ]
    method = [timing.mode, timing.load, timing.timer, "" if timing.gated else "ungated"]
    evidence = [
        counted(timing.samples, "sample") if timing.samples else "",
        counted(repetitions, "repetition") if repetitions > 1 else "",
        f"{timing.sm_clock / 1e6:.0f} MHz" if timing.sm_clock else "",
    ]
    cells = [
        f"<b>{duration(time.value)}</b>",
        f"{duration(time.low)} – {duration(time.high)}" if time.low < time.high else "",
        "<br>".join(decimal(rate, unit) for rate, unit in rates if rate),
        "<br>".join(as_html(", ".join(filter(None, words))) for words in (method, evidence)),
    ]
    return "".join(f"<td>{cell}</td>" for cell in cells)


def _table_rows(tag: str, row: Row) -> str:
    notes = "".join(
        f" <mark>{as_html(p)}</mark>" for p in dict.fromkeys(f.pitfall for f in row.warnings)
    )
    label = f' <span class="quiet">{as_html(row.label)}</span>' if row.label else ""
    head = f"<td>{tag}{_name(row.name)}{label}{notes}</td>"
    if row.timing is None:
        why = f'<b class="{row.status.value}">{_status(row.status)}</b>: {as_html(row.reason)}'
        return f'<tr>{head}<td colspan="4">{why}</td></tr>\n'
    return f"<tr>{head}{_figures(row.timing, row.repetitions)}</tr>\n" + "".join(
        f'<tr class="phase"><td>{as_html(name)}</td>{_figures(part, row.repetitions)}</tr>\n'
        for name, part in row.phases.items()
    )


def _table(runs: Sequence[Run]) -> str:
    rows = "".join(
        _table_rows(_tag(runs, index), run.rows[name])
        for name in dict.fromkeys(name for run in runs for name in run.rows)
        for index, run in enumerate(runs)
        if name in run.rows
    )
    header = "".join(
        f"<th>{title}</th>" for title in ("Row", "Median", "95% interval", "Rate", "Method")
    )
    return (
        '<input id="filter" type="search" aria-label="Filter the rows" '
        'placeholder="Filter: gemm bf16" hidden>'
        f"<table><thead><tr>{header}</tr></thead><tbody>\n{rows}</tbody></table>"
    )
