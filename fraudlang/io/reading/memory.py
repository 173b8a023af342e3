"""Refuse a table that will not fit in memory, before it has filled it."""

import os

from fraudlang.errors import FraudlangError

_ENOUGH_TO_JUDGE_BY = 128 * 2**20


def check_room(name: str, bytes_held: int, fraction_read: float | None) -> None:
    if bytes_held < _ENOUGH_TO_JUDGE_BY or not fraction_read:
        return
    if (needed := bytes_held / fraction_read) > (memory := _memory()):
        raise FraudlangError(
            f"{name} holds about {needed / 2**30:,.1f} GB, which this command would keep in "
            f"memory, and it may use {memory / 2**30:,.1f} GB. Use fewer rows or columns."
        )


def _memory() -> float:
    if not hasattr(os, "sysconf"):  # Windows
        return float("inf")
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical, *(limit for limit in limits if limit != resource.RLIM_INFINITY)])
