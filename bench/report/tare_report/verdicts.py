"""Writes a comparison as text or Markdown."""

from collections import Counter

from .compare import Comparison, Line, Verdict
from .text import as_code_span, duration, printable

_HEADER = ["Verdict", "Old", "New", "Change", "Allowance", "Row", "Note"]


def _cells(line: Line) -> list[str]:
    change = allowance = ""
    if line.old and line.new and line.allowance is not None:
        base = line.old.of(line.figure).value
        change = f"{line.change / base:+.1%}" if base else ""
        amount = f"{line.allowance / base:.1%}" if line.allowance < base else duration(line.allowance)
        allowance = f"{line.kind} ±{amount}"
    times = [
        duration(timing.of(line.figure).value) if timing else "" for timing in (line.old, line.new)
    ]
    name = line.name if line.phase is None else f"{line.name} [{line.phase}]"
    runs = "{}+{} runs".format(*line.runs) if line.runs else ""
    note = "; ".join(filter(None, [runs, line.note]))
    return [line.verdict.value, *times, change, allowance, name, note]


def _rules(comparison: Comparison) -> str:
    kinds = (f"{k} {a.share * 100:g}% or {duration(a.seconds)}" for k, a in comparison.table.items())
    threshold = f"{comparison.threshold * 100:g}%"
    spread = "; for gpu also twice the old spread" if comparison.table["gpu"].spreads else ""
    return f"Allowances, whichever is larger: {'; '.join(kinds)}{spread}. Threshold: {threshold}."


def _tally(comparison: Comparison) -> str:
    counts = Counter(line.verdict for line in comparison.lines)
    return ", ".join(f"{counts[v]} {v.value.lower()}" for v in Verdict if counts[v]) + "."


def as_text(comparison: Comparison) -> str:
    """The worst comes last, where a terminal or a log leaves the reader."""
    ranks = {verdict: -rank for rank, verdict in enumerate(Verdict)}
    table = [_HEADER, *map(_cells, sorted(comparison.lines, key=lambda line: ranks[line.verdict]))]
    widths = [max(len(cells[i]) for cells in table) for i in range(5)]
    out = [f"Old: {comparison.old.source}", f"New: {comparison.new.source}", ""]
    for cells in table:
        figures = (cells[i].rjust(widths[i]) for i in range(1, 5))
        out.append("  ".join([cells[0].ljust(widths[0]), *figures, *cells[5:]]).rstrip())
    out += ["", *(f"Warning: {warning}" for warning in comparison.warnings), _rules(comparison)]
    out += [_tally(comparison), comparison.conclusion[1]]
    return "".join(printable(line) + "\n" for line in out)


def _markdown_table(lines: list[Line]) -> list[str]:
    rows = [_HEADER, ["---", "--:", "--:", "--:", "--:", "---", "---"]]
    rows += [[*cells[:5], *map(as_code_span, cells[5:])] for cells in map(_cells, lines)]
    return [*(f"| {' | '.join(cells)} |" for cells in rows), ""]


def as_markdown(comparison: Comparison) -> str:
    """The worst comes first, and the rows without news are folded away."""
    ranks = {verdict: rank for rank, verdict in enumerate(Verdict)}
    lines = sorted(comparison.lines, key=lambda line: ranks[line.verdict])
    news = [line for line in lines if ranks[line.verdict] < ranks[Verdict.SAME]]
    out = [f"**{comparison.conclusion[1]}** {_tally(comparison)}", ""]
    out += [
        f"- Old: {as_code_span(comparison.old.source)}",
        f"- New: {as_code_span(comparison.new.source)}",
    ]
    out += [f"- **Warning:** {as_code_span(warning)}" for warning in comparison.warnings]
    out += [f"- {_rules(comparison)}", ""]
    if news:
        out += _markdown_table(news)
    if rest := lines[len(news) :]:
        out += ["<details><summary>Unchanged</summary>", "", *_markdown_table(rest), "</details>"]
    return "\n".join(out) + "\n"
