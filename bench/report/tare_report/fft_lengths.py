"""The plot of an FFT's bandwidth and error at every length in a range."""

from collections.abc import Sequence

from .chart import Plot, Point, panels_by_title
from .model import Estimate, Run
from .suites import size_of, suite_rows, type_of

_DRAWING_ORDER = ("other", "prime", "smooth", "pow2")  # the rarest on top
_WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23)  # enough for any number of 18 digits


def _is_prime(n: int) -> bool:
    """Miller and Rabin's test, for n above 7. Trial division could take minutes."""
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    odd = (n - 1) >> twos
    return n in _WITNESSES or all(
        pow(base, odd, n) == 1 or any(pow(base, odd << i, n) == n - 1 for i in range(twos))
        for base in _WITNESSES
    )


def length_class(n: int) -> str:
    if n.bit_count() == 1:
        return "pow2"
    if pow(2 * 3 * 5 * 7, n.bit_length(), n) == 0:
        return "smooth"
    return "prime" if _is_prime(n) else "other"


def fft_lengths(runs: Sequence[Run]) -> Plot:
    rates, errors = [], []
    for run, row, timing in suite_rows(runs, "fft_length"):
        if row.keys.get("n", "").isdecimal() and (n := size_of(row, "n")):
            rate = timing.rate(timing.bytes_per_second / 1e9)
            point = Point(run, length_class(int(row.keys["n"])), n, rate, row.name, joined=False)
            error = row.counters.get("relative_error", 0)
            rates.append((type_of(row), point))
            errors.append((type_of(row), point._replace(y=Estimate.exact(error))))

    for points in (rates, errors):
        points.sort(key=lambda pair: (pair[0], _DRAWING_ORDER.index(pair[1].series)))
    above = panels_by_title(rates, "GB/s", "length", "linear")
    below = panels_by_title(errors, "relative error", "length", "linear")
    caption = "A smooth length has no prime factor above 7. An error of zero isn't drawn."
    return Plot("FFT by length", caption, above + below, columns=len(above) or 1)
