"""Check how many rows a listing is asked for."""

from numbers import Integral

from fraudlang.errors import FraudlangError

ALL = 2**31 - 1  # the most that the shipped queries take


def checked_limit(count: int, option: str = "--top", least: int = 1) -> int:
    """Refuse a count that is not a whole number from `least`, and cap it at `ALL`."""
    if not isinstance(count, Integral) or count < least:
        raise FraudlangError(f"{option} takes a whole number from {least}, not {count!r}.")
    return min(int(count), ALL)
