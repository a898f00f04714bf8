"""How near a row of the bundled suites comes to what the card is rated for."""

from typing import NamedTuple

from .model import Row


class Share(NamedTuple):
    value: float
    peak: str


def share_of_peak(row: Row) -> Share | None:
    """Only compute-bound rows have `ceiling_share`. A user's bytes may not be the device memory's."""
    if not (row.timing and row.is_from_suite):
        return None
    if "ceiling_share" in row.counters:
        return Share(row.counters["ceiling_share"], "compute")
    is_on_device = row.family != "collectives" and row.keys.get("direction", "d2d") == "d2d"
    if row.family in ("launch", "tune") or not is_on_device or row.phases:
        return None
    rate, rated = row.timing.bytes_per_second, row.card.rated_bandwidth
    return Share(rate / rated, "bandwidth") if rate and rated else None
