"""Read times of day that have a column of their own, beside one of dates."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Floats
from fraudlang.io.reading.dates import DAY, read_dates

CLOCK = r"^\d\d?(?::\d\d|\.\d\d\.\d\d)|^\d{6}$"


def read_clocks(texts: pa.Array) -> Floats:
    """Read `21:30`, `9:30:05 PM`, `213005` or Excel's share of a day as seconds since midnight."""
    written = pc.replace_substring_regex(texts, r"^(\d\d?)\.?(\d\d)\.?(\d\d)$", r"\1:\2:\3")
    written = pc.if_else(pc.match_substring(written, ":"), written, None)
    seconds = read_dates(pc.utf8_replace_slice(written, 0, 0, "1970-01-01 "), None) % DAY
    shares = pc.if_else(pc.match_substring_regex(texts, r"^0(?:[.,]\d+)?$"), texts, None)
    shares = pc.replace_substring(shares, ",", ".").cast(pa.float64())
    return np.fmax(seconds, np.round(shares.to_numpy(zero_copy_only=False) * DAY))


def at_clock(dates: Floats, clocks: Floats) -> Floats:
    """Set each date to its time of day, where that is known."""
    return np.where(np.isnan(clocks), dates, dates - dates % DAY + clocks)
