"""Read lengths of time, as options take them."""

import re

from fraudlang.errors import FraudlangError

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def read_duration(text: str, option: str) -> float:
    """Read `30m`, `24h` or `180d` as seconds. `option` is the flag that an error names."""
    # A capital M may well mean months, so it is not read as minutes.
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdwSHDW])", str(text).strip())):
        raise FraudlangError(
            f"{option} takes a period: a number and one of the units s, m, h, d and w, as in 30m, "
            f"24h or 180d, not {text!r}."
        )
    return float(found[1]) * _SECONDS[found[2].lower()]
