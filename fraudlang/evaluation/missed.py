"""Estimate the fraud among passed records from a random sample of them."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.special import betaincinv, gammaincinv

LEAST_CHECKS = 30
_TAIL = 0.025  # on each side of a 95% interval


class Stratum(NamedTuple):
    """Records that all had the same chance of being checked."""

    records: int
    checked: int
    frauds: int


class Estimate(NamedTuple):
    share: tuple[float, float, float]  # the estimate, and the ends of its 95% interval
    total: tuple[float, float, float]  # how many frauds, likewise


def estimate_missed(strata: Sequence[Stratum]) -> Estimate | None:
    """Estimate for strata that all have checks, or give None if those are too few.

    Unevenly spread checks count as fewer (Kish's effective size). The share has a Clopper-Pearson
    interval. The count has a Poisson one, which allows for `records` being an estimate too.
    """
    if not (records := sum(own.records for own in strata)):
        return None
    share = sum(own.records * own.frauds / own.checked for own in strata) / records
    size = round(records**2 / sum(own.records**2 / own.checked for own in strata), 6)
    if size < LEAST_CHECKS:
        return None
    frauds = share * size
    low = betaincinv(frauds, size - frauds + 1, _TAIL) if share > 0 else 0
    high = betaincinv(frauds + 1, size - frauds, 1 - _TAIL) if share < 1 else 1
    fewest = gammaincinv(frauds, _TAIL) if share > 0 else 0
    most = gammaincinv(frauds + 1, 1 - _TAIL)
    return Estimate(
        (share, float(low), float(high)),
        (share * records, float(fewest) * records / size, float(most) * records / size),
    )
