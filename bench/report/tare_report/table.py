"""The page's tables of rows: one for each family, which page.js sorts and filters."""

from collections.abc import Sequence

from .baselines import speed_up
from .chart import CANNOT_WIN
from .details import render_details
from .devices import by_device
from .markup import as_code, run_tag, status_words
from .model import Row, Run, Status, Timing
from .peaks import Share, share_of_peak
from .replay import Cost, costs
from .text import as_html, counted, decimal, duration, joules, percent
from .tuning import with_defaults_as_baselines

_MOST_UNFOLDED = 60


def _cell(content: str, order: float | None = None) -> str:
    return f"<td>{content}</td>" if order is None else f'<td data-order="{order:.6g}">{content}</td>'


def _rates(row: Row, timing: Timing) -> str:
    """`timing` is the row's, or that of one of its phases."""
    counters = row.counters if row.is_from_suite else {}
    sustained = counters.get("sustained_flops_per_second", 0)
    bus = counters.get("bus_bytes_per_second", 0)
    # Older files give a launch the few bytes of its kernel.
    bytes_matter = "ceiling_share" not in counters and not (
        row.family == "launch" and row.is_from_suite
    )
    amounts = [
        (timing.flops_per_second, "FLOP/s burst" if sustained else "FLOP/s"),
        (sustained, "FLOP/s sustained"),
        (timing.bytes_per_second if bytes_matter else 0, "B/s algorithm" if bus else "B/s"),
        (bus, "B/s bus"),
        (timing.items_per_second, " items/s"),
    ]
    rates = [(rate, unit) for rate, unit in amounts if rate]
    return _cell("<br>".join(decimal(*rate) for rate in rates), rates[0][0] if rates else None)


def _figures(row: Row, timing: Timing, optional: Sequence[str]) -> str:
    time = timing.time
    method = [timing.mode, timing.load, timing.timer, "" if timing.gated else "ungated"]
    skew = row.counters.get("skew") if row.is_from_suite else None
    evidence = [
        counted(timing.samples, "sample") if timing.samples else "",
        counted(row.repetitions, "repetition") if row.repetitions > 1 else "",
        f"{timing.sm_clock / 1e6:.0f} MHz" if timing.sm_clock else "",
        f"skew {duration(skew, 3)}" if skew else "",
    ]
    width = (time.high - time.low) / time.value if time.value else 0
    cells = [
        _cell(f"<b>{duration(time.value)}</b>", time.value),
        _cell(f"{duration(time.low)} – {duration(time.high)}", width) if width else _cell(""),
        _rates(row, timing),
        *optional,
        _cell("<br>".join(as_html(", ".join(filter(None, words))) for words in (method, evidence))),
    ]
    return "".join(cells)


def _speed_up_and_rank(row: Row, is_baseline: bool) -> str:
    if row.cannot_win and not is_baseline:
        return _cell(CANNOT_WIN)
    lines, order = (["baseline"], 1.0) if is_baseline else ([], None)
    if row.baseline and (gain := speed_up(row)).value:
        hint = as_html(f"{gain.low:.4g}× to {gain.high:.4g}× over {row.baseline.name}")
        verdict = row.baseline.verdict and f" ({as_html(row.baseline.verdict)})"
        lines = [f'<b title="{hint}">{gain.value:.3g}×</b>{verdict}']
        if row.baseline.loop_ratio:
            lines.append(f"loop {1 / row.baseline.loop_ratio:.3g}×")
        order = gain.value
    if row.rank and not row.cannot_win:
        lines.append("best" if row.rank == 1 else f"rank {row.rank}{', a tie' if row.tie else ''}")
    return _cell("<br>".join(lines), order)


def _loop(row: Row) -> str:
    loop = row.timing and row.timing.loop.value
    return _cell(duration(loop), loop) if loop else _cell("")


def _share(share: Share | None) -> str:
    return (
        _cell(f"{as_html(percent(share.value))} of {share.peak}", share.value) if share else _cell("")
    )


def _cost(cost: Cost | None) -> str:
    if not cost:
        return _cell("")
    calls = cost.row.counters.get("calls")
    count = "no count" if calls is None else counted(round(calls), "call")
    total = f"<b>{duration(cost.time.value)}</b>, {as_html(percent(cost.share))}"
    return _cell(f"{total}<br>{count}", cost.time.value)


def _limit(row: Row) -> str:
    if not (why := row.explanation):
        return _cell("")
    share = "" if why.share is None else f" {why.share:.0%}"
    causes = "".join(f'<br> <span class="quiet">{as_html(c)}</span>' for c in dict.fromkeys(why.causes))
    return _cell(f"<b>{as_html(why.limit)}</b>{share}{causes}")


def _energy(row: Row) -> str:
    spent = row.energy and row.energy.joules
    return _cell(joules(spent.value), spent.value) if spent else _cell("")


def _body(tag: str, row: Row, optional: Sequence[str]) -> str:
    """A row with its details and phases, which stay together when sorted."""
    notes = "".join(
        f" <mark>{as_html(p)}</mark>" for p in dict.fromkeys(f.pitfall for f in row.warnings)
    )
    if row.cannot_win:
        notes += f"<br><mark>{CANNOT_WIN}</mark> {as_html(row.cannot_win)}"
    label = f' <span class="quiet">{as_html(row.label)}</span>' if row.label else ""
    head = f"<td>{tag}{as_code(row.name)}{label}{notes}</td>"
    if row.timing is None:
        why = f'<b class="{row.status.value}">{status_words(row.status)}</b>: {as_html(row.reason)}'
        return f'<tbody><tr>{head}<td colspan="{4 + len(optional)}">{why}</td></tr></tbody>\n'
    blank = [_cell("")] * len(optional)
    phases = "".join(
        f'<tr class="phase"><td>{as_html(name)}</td>{_figures(row, part, blank)}</tr>'
        for name, part in row.phases.items()
    )
    if details := render_details(row):
        details = f'<tr class="details"><td colspan="{5 + len(optional)}">{details}</td></tr>'
    figures = _figures(row, row.timing, optional)
    return f"<tbody><tr>{head}{figures}</tr>{details}{phases}</tbody>\n"


def _table(runs: Sequence[Run], title: str, names: Sequence[str], unfolded: bool) -> str:
    rows = [(i, run.rows[name]) for name in names for i, run in enumerate(runs) if name in run.rows]
    bases = {(i, row.baseline.name) for i, row in rows if row.baseline}
    optional: dict[str, list[str]] = {}
    if any(row.timing and row.timing.loop.value for _, row in rows):
        optional["Loop"] = [_loop(row) for _, row in rows]
    if any(shares := [share_of_peak(row) for _, row in rows]):
        optional["Of rated peak"] = [_share(share) for share in shares]
    if any(row.family == "replay" for _, row in rows):
        spent = {
            (i, cost.row.name): cost
            for i, run in enumerate(runs)
            for own in by_device(run).values()
            for cost in costs(own)
        }
        if spent:
            optional["All calls"] = [_cost(spent.get((i, row.name))) for i, row in rows]
    if bases or any(row.rank for _, row in rows):
        cells = [_speed_up_and_rank(row, (i, row.name) in bases) for i, row in rows]
        optional["Speed-up" if bases else "Rank"] = cells
    if any(row.explanation for _, row in rows):
        optional["Limit"] = [_limit(row) for _, row in rows]
    if any(row.energy for _, row in rows):
        optional["Energy"] = [_energy(row) for _, row in rows]
    header = "".join(
        f"<th><button>{column}</button></th>"
        for column in ("Row", "Median", "95% interval", "Rate", *optional, "Method")
    )
    bodies = "".join(
        _body(run_tag(runs, i), row, cells)
        for (i, row), *cells in zip(rows, *optional.values(), strict=True)
    )
    failed = sum(row.status is Status.FAILED for _, row in rows)
    tally = counted(len(rows), "row") + (f', <b class="failed">{failed:,} failed</b>' if failed else "")
    return (
        f"<details{' open' if unfolded else ''}><summary><b>{as_html(title)}</b>: {tally}</summary>"
        f"<table><thead><tr>{header}</tr></thead>\n{bodies}</table></details>\n"
    )


def render_tables(runs: Sequence[Run]) -> str:
    runs = [with_defaults_as_baselines(run) for run in runs]
    families: dict[str, list[str]] = {}
    for name, row in {name: row for run in runs for name, row in run.rows.items()}.items():
        families.setdefault(row.family, []).append(name)
    groups = [(family, names) for family, names in families.items() if len(names) > 1]
    if lone := [names[0] for names in families.values() if len(names) == 1]:
        groups.append(("Single rows", lone))
    unfolded = sum(len(run.rows) for run in runs) <= _MOST_UNFOLDED
    return (
        '<input id="filter" type="search" aria-label="Filter the rows" '
        'placeholder="Filter: gemm bf16" hidden><p id="matches" class="quiet" role="status"></p>'
    ) + "".join(_table(runs, title, names, unfolded) for title, names in groups)
