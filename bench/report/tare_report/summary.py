"""A run of the bundled suites in a few lines of plain text."""

from collections.abc import Sequence

from .collectives import rank_words
from .devices import first_device
from .model import Run
from .replay import account, costs
from .suites import GEMM_FAMILIES, call_words, is_from_suite, largest_copy, size_of, suite_rows, type_of
from .text import binary, counted, decimal, duration, percent
from .tuning import Tuning, tunings


def _bandwidth(rate: float) -> str:
    return decimal(rate, "B/s", 3)


def _teraflops(rate: float) -> str:
    return f"{float(f'{rate / 1e12:.3g}'):,g}"


def _memory(run: Run) -> str:
    copy = largest_copy(run)
    if not (copy and is_from_suite(copy.row)):
        return ""
    rate, rated = copy.timing.bytes_per_second, copy.row.card.rated_bandwidth
    share = f", {percent(rate / rated)} of the rated {_bandwidth(rated)}" if rated else ""
    return f"{_bandwidth(rate)} in a copy of {binary(size_of(copy.row, 'bytes'))}{share}."


def _transfers(run: Run) -> str:
    sentences = []
    for direction, word in (("h2d", "Upload"), ("d2h", "Download")):
        best: dict[str, float] = {}
        for _, row, timing in suite_rows([run], "transfer"):
            if row.keys["direction"] == direction and timing.bytes_per_second:
                memory = row.keys.get("memory", "")
                best[memory] = max(best.get(memory, 0), timing.bytes_per_second)
        if best:
            rates = ", ".join(f"{_bandwidth(rate)} {memory}" for memory, rate in best.items())
            sentences.append(f"{word} {rates}.")
    return " ".join(sentences)


def _gemm(run: Run) -> str:
    best: dict[str, tuple[float, float]] = {}
    for _, row, timing in suite_rows([run], *GEMM_FAMILIES):
        if timing.flops_per_second:
            burst, sustained = best.get(type_of(row), (0, 0))
            best[type_of(row)] = (
                max(burst, timing.flops_per_second),
                max(sustained, row.counters.get("sustained_flops_per_second", 0)),
            )
    rates = ", ".join(
        f"{name} {_teraflops(burst)}" + (f" ({_teraflops(sustained)} sustained)" if sustained else "")
        for name, (burst, sustained) in best.items()
    )
    unit = "TFLOP/s in bursts" if any(sustained for _, sustained in best.values()) else "TFLOP/s"
    return rates and f"{unit}: {rates}."


def _launch(run: Run) -> str:
    """From the longest series, where the wait for the last kernel counts least."""
    longest: dict[str, tuple[float, float]] = {}
    for _, row, timing in suite_rows([run], "launch"):
        if n := size_of(row, "kernels"):
            via = row.keys["via"]
            longest[via] = max(longest.get(via, (0, 0)), (n, timing.time.value / n))
    times = ", ".join(f"{duration(each, 3)} a kernel in a {via}" for via, (_, each) in longest.items())
    return times and f"{times}."


def _collectives(run: Run) -> str:
    best: dict[str, dict[str, float]] = {}
    for _, row, _ in suite_rows([run], "collectives"):
        if run.shared_cards:
            return "No measurement of a collective: several ranks took turns on one card."
        if rate := row.counters.get("bus_bytes_per_second"):
            rates, op = best.setdefault(rank_words(row), {}), row.keys.get("op", "")
            rates[op] = max(rates.get(op, 0), rate)
    sentences = []
    for ranks, rates in best.items():
        figures = ", ".join(f"{op} {_bandwidth(rate)}" for op, rate in rates.items())
        sentences.append(f"Best bus bandwidth of {ranks}: {figures}.")
    return " ".join(sentences)


def _replay(run: Run) -> str:
    sentences = account(run)
    for row, time, share in costs(run)[:1]:
        cost = f"{duration(time.value, 3)} ({percent(share)})"
        sentences.insert(1, f"The largest part, {cost}, is {call_words(row)}.")
    return " ".join(sentences)


def _gains(found: Sequence[Tuning], noun: str, deed: str) -> str:
    if not found:
        return ""
    tally = f"{sum(each.won for each in found):,} of {counted(len(found), noun)} {deed}."
    best = found[0]
    return tally + f" The largest gain is {best.gain.value:.3g}×, for {best.words}." * best.won


def summarise(run: Run) -> dict[str, str]:
    """Each line by its topic, as far as the run has rows for it."""
    run, note = first_device(run)
    tuned = tunings(run)
    lines = {
        "Device memory": _memory(run),
        "Transfers": _transfers(run),
        "Best GEMM": _gemm(run),
        "Launch": _launch(run),
        "Collectives": _collectives(run),
        "Replay": _replay(run),
        "GEMM tuning": _gains([t for t in tuned if not t.is_fft], "tuned row", "beat the default"),
        "FFT padding": _gains(
            [t for t in tuned if t.is_fft], "transform", "ran faster at a larger size"
        ),
    }
    lines["Card"] = note if any(lines.values()) else ""
    return {topic: line for topic, line in lines.items() if line}
