"""How far one set of times lies above another, by ranks alone (Mann-Whitney, Hodges-Lehmann).

A row's times from several processes are often in two clusters. A few of them then say nothing of the
scatter of the next few, so an interval from a standard deviation would be far too narrow.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from statistics import NormalDist, median

from .model import Estimate

_MOST_COUNTED = 2500  # beyond, counting is slow, and the normal curve is close and on the safe side


class Shift:
    def __init__(self, groups: Iterable[tuple[Sequence[float], Sequence[float]]]) -> None:
        """Each group has old times and new ones, and no time is compared outside its group."""
        both = [(old, new) for old, new in groups if old and new]
        self._sizes = tuple(sorted((len(old), len(new)) for old, new in both))
        self._differences = sorted(b - a for old, new in both for a in old for b in new)

    def interval(self, risk: float) -> Estimate | None:
        """Each end is wrong with at most this probability. None if the times are too few for that."""
        place = _place(self._sizes, risk)
        if place < 0:
            return None
        differences = self._differences
        return Estimate(median(differences), differences[place], differences[-1 - place])


@cache
def _place(sizes: tuple[tuple[int, int], ...], risk: float) -> int:
    """The largest k for which chance makes at most k differences negative with at most that risk."""
    total = sum(m * n for m, n in sizes)
    if total > _MOST_COUNTED:
        sigma = math.sqrt(sum(m * n * (m + n + 1) for m, n in sizes) / 12)
        return math.floor(NormalDist(total / 2, sigma).inv_cdf(risk) - 0.5)
    # orders[k] counts the orders with k negative differences: a product of Gaussian binomials.
    orders = [1] + [0] * total
    for m, n in sizes:
        for i in range(1, n + 1):
            for k in range(total, m + i - 1, -1):
                orders[k] -= orders[k - m - i]
            for k in range(i, total + 1):
                orders[k] += orders[k - i]
    every = sum(orders)
    return bisect_right([count / every for count in accumulate(orders)], risk) - 1
