"""What the page says under a row: its explanation, its energy and its kernels."""

from collections.abc import Callable, Mapping, Sequence

from .model import Energy, Estimate, Explanation, Kernel, Row
from .text import as_html, binary, counted, decimal, duration, joules

_Format = Callable[[float], str]
_share: _Format = "{:.0%}".format
_whole: _Format = "{:,.0f}".format


def _plain(value: float) -> str:
    return _whole(value) if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _bytes(value: float) -> str:
    return decimal(value, "B")


def _watts(value: float) -> str:
    return decimal(value, "W")


_COLUMNS: Mapping[str, tuple[str, _Format]] = {
    "time": ("Time", duration),
    "count": ("Launches", _plain),
    "dram_bytes": ("DRAM", _bytes),
    "sm_use": ("SM use", _share),
    "tensor_use": ("Tensor use", _share),
    "achieved_occupancy": ("Achieved occupancy", _share),
    "theoretical_occupancy": ("Theoretical occupancy", _share),
    "waves": ("Waves", _plain),
    "l2_hit_rate": ("L2 hits", _share),
    "sectors_per_load": ("Sectors a load", _plain),
    "sectors_per_store": ("Sectors a store", _plain),
    "bank_conflicts": ("Bank conflicts", _plain),
    "registers": ("Registers", _whole),
    "local_bytes": ("Local memory", binary),
    "shared_bytes": ("Shared memory", binary),
}


def render_details(row: Row) -> str:
    """Empty if the row has neither an explanation nor energy."""
    why = row.explanation
    sentence = f"<p>{as_html(why.sentence)}</p>" if why and why.sentence else ""
    return sentence + (_energy(row.energy) if row.energy else "") + (_evidence(why) if why else "")


def _line(figures: Sequence[tuple[str, Estimate | float | None, _Format]]) -> str:
    """Leaves out the figures that the file doesn't have."""
    parts = [
        f"<span>{title} {_figure(value, show)}.</span>"
        for title, value, show in figures
        if value is not None
    ]
    return f"<p>{' '.join(parts)}</p>" if parts else ""


def _figure(value: Estimate | float, show: _Format) -> str:
    if not isinstance(value, Estimate):
        return f"<b>{show(value)}</b>"
    interval = f' <span class="quiet">(95%: {show(value.low)} to {show(value.high)})</span>'
    return _figure(value.value, show) + (interval if value.low != value.high else "")


def _energy(energy: Energy) -> str:
    return _line(
        [
            ("Energy a call:", energy.joules, joules),
            ("Power:", energy.watts, _watts),
            ("Idle:", energy.idle_watts, _watts),
            ("Efficiency:", energy.flops_per_joule, lambda value: decimal(value, "FLOP/J")),
            ("A call under sustained load:", energy.time, duration),
        ]
    )


def _evidence(why: Explanation) -> str:
    # A sum over only some of the kernels would look like less traffic.
    moved = [k.figures["dram_bytes"] for k in why.kernels if "dram_bytes" in k.figures]
    dram = sum(moved) if moved and len(moved) == len(why.kernels) else None
    ratio = dram / why.declared_bytes if dram is not None and why.declared_bytes else None
    totals = _line(
        [
            ("GPU busy:", why.busy, duration),
            ("The kernels' DRAM traffic:", dram, _bytes),
            ("Declared:", why.declared_bytes, _bytes),
            ("Traffic over declared:", ratio, "{:.3g}×".format),
        ]
    )
    metrics = "".join(
        f"<p><code>{as_html(name)}</code>: {'unknown' if value is None else _figure(value, _plain)}</p>"
        for name, value in why.metrics.items()
    )
    title = counted(len(why.kernels), "kernel")
    if why.metrics:
        title += f", {counted(len(why.metrics), 'metric')}"
    return f"<details><summary>{title}</summary>{totals}{metrics}{_kernels(why.kernels)}</details>"


def _kernel_cells(kernel: Kernel) -> dict[str, str]:
    def shape(sizes: Sequence[int | None]) -> str:
        return "×".join("?" if size is None else str(size) for size in sizes) if any(sizes) else ""

    figures = {
        title: show(kernel.figures[key]) if key in kernel.figures else ""
        for key, (title, show) in _COLUMNS.items()
    }
    return {
        "Kernel": f"<code>{as_html(kernel.name)}</code>",
        "Phase": as_html(kernel.phase),
        **figures,
        "Grid": shape(kernel.grid),
        "Block": shape(kernel.block),
    }


def _kernels(kernels: Sequence[Kernel]) -> str:
    if not kernels:
        return ""
    rows = [_kernel_cells(k) for k in sorted(kernels, key=lambda k: -k.figures.get("time", 0))]
    titles = [title for title in rows[0] if any(cells[title] for cells in rows)]
    header = "".join(f"<th>{title}</th>" for title in titles)
    body = "".join(f"<tr>{''.join(f'<td>{cells[t]}</td>' for t in titles)}</tr>\n" for cells in rows)
    return f'<div class="kernels"><table><thead><tr>{header}</tr></thead>\n{body}</table></div>'
