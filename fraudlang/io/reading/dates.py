"""Read dates and times as seconds since 1970. One without a time zone is taken as UTC.

The functions take trimmed text in which a missing cell is null.
"""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats
from fraudlang.io.reading.numbers import matches

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_GERMAN_AND_DUTCH = {"mär": 3, "mrz": 3, "mrt": 3, "mai": 5, "mei": 5, "okt": 10, "dez": 12}
_MONTH_NUMBERS = {name: number for number, name in enumerate(_MONTHS, 1)} | _GERMAN_AND_DUTCH
_PART = r"\d{1,4}|[a-zä]{3,9}"
_RUN_TOGETHER = r"(?i)^(\d\d?)([a-zä]{3})(\d\d(?:\d\d)?)\b"  # 04MAR2024, as SAS writes it
_ORDINAL = r"(?i)\b(\d\d?)(?:st|nd|rd|th)\b"
_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    rf"(?P<first>{_PART})[-/. ]+(?P<second>{_PART})(?:[-/.] ?|,? +)(?P<third>\d{{1,4}})"
    r"(?:(?:[T:]|,? +)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))?)?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<east>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?$"
_COMPACT_WITH_TIME = r"^((?:19|20)\d\d)(\d\d)(\d\d)[T _-]?(\d\d):?(\d\d):?(\d\d)(Z?)$"
_SERIAL = r"^[1-7]\d{4}(?:[.,]\d+)?$"
_SERIAL_OF_1970 = 25_569
_SHORT = r"^(?P<first>\d\d)[-/.](?P<second>\d\d)[-/.](?P<third>\d\d)(?:\D|$)"
_NAME = re.compile(r"(?<!up)(?<!vali)(?<!candi)(?<!man)date|datum|fecha|buchungstag|valuta", re.I)
DAY = 86_400
_TICKS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_dates(texts: pa.Array, day_first: bool | None) -> Floats:
    """Read each cell as Unix time, or as NaN if it is missing or no date.

    With `day_first` None, a date that could be two, such as `03/04/2024`, is NaN too.
    """
    # `_both_readings` gives the very same value for each cell that Arrow can read.
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            texts.slice(0, 100).cast(pa.timestamp("us", zone))  # failing on all of them is slow
            return seconds_of(texts.cast(pa.timestamp("us", zone)))
    as_day_first, as_month_first = _both_readings(texts)
    if day_first is not None:
        seconds = as_day_first if day_first else as_month_first
    else:
        differ = np.abs(as_day_first - as_month_first) > 0
        seconds = np.where(differ, np.nan, np.fmax(as_day_first, as_month_first))
    if (unread := np.isnan(seconds)).any():
        others = texts.filter(unread)
        seconds[unread] = np.fmax(_compact_dates(others), _serial_dates(others))
    return seconds


def is_named_as_date(name: str) -> bool:
    return bool(_NAME.search(name))


def are_dates_in_digits(name: str, texts: pa.Array) -> bool:
    """Whether what looks like numbers is dates: `20240301`, or Excel's count of days."""
    if not len(texts) or not matches(texts[:20], r"^\d{5}").any():
        return False
    read = ~np.isnan(_compact_dates(texts))
    if not is_named_as_date(name):
        return bool(read.all()) and len(texts.unique()) >= 5
    return bool((read | (_serial_dates(texts) > 6.3e8)).mean() >= 0.9)  # since 1990


def may_have_year_first(texts: pa.Array) -> bool:
    """Whether dates like `24/03/01` have few first parts, and last parts that run as days do."""
    found = pc.extract_regex(texts.unique(), _SHORT).drop_null()
    first, second, third = (np.unique(_number(part)) for part in found.flatten())
    is_month_and_day = len(third) >= 8 and second[-1] <= 12 and third[0] >= 1 and third[-1] <= 31
    return bool(is_month_and_day and len(first) <= 3 and first[0] > 12)


def _compact_dates(texts: pa.Array) -> Floats:
    dashed = pc.replace_substring_regex(texts, _COMPACT, r"\1-\2-\3")
    dashed = pc.replace_substring_regex(dashed, _COMPACT_WITH_TIME, r"\1-\2-\3 \4:\5:\6")
    return _both_readings(pc.if_else(pc.equal(dashed, texts), None, dashed))[0]


def _serial_dates(texts: pa.Array) -> Floats:
    days = _number(pc.replace_substring(pc.if_else(matches(texts, _SERIAL), texts, None), ",", "."))
    return np.round((days - _SERIAL_OF_1970) * DAY, 3)


def seconds_of(moments: pa.Array) -> Floats:
    """Convert Arrow's own dates or timestamps to Unix time."""
    if pa.types.is_date(moments.type):
        moments = moments.cast(pa.timestamp("ms"))
    ticks = moments.cast(pa.int64()).cast(pa.float64(), safe=False)
    return ticks.to_numpy(zero_copy_only=False) / _TICKS[moments.type.unit]


def looks_like_date(texts: pa.Array, name: str = "date") -> Booleans:
    """Mark the cells that read as dates.

    Unless the column's name says date, 12-03-04 is as likely a sort code, and 1.2.10 a version.
    """
    read = ~np.isnan(np.fmax(*_both_readings(texts)))
    if is_named_as_date(name):
        return read
    return read & ~matches(texts, r"^(?:\d\d?[- ]\d\d?[- ]\d\d|\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d)$")


def order_votes(texts: pa.Array) -> tuple[int, int]:
    """Count the cells that can only have the day first, and those that can only have the month."""
    counted = texts.filter(matches(texts, r"^\D*\d\d?\D+\d\d?\D")).value_counts()
    day, month = (~np.isnan(reading) for reading in _both_readings(counted.field("values")))
    counts = counted.field("counts").to_numpy()
    return int(counts[day & ~month].sum()), int(counts[month & ~day].sum())


def has_dotted_dates(texts: pa.Array) -> bool:
    """Look for a date such as `03.04.2024`: no country writes the month first with dots."""
    return bool(matches(texts, r"^\d\d?\. ?\d\d?\. ?\d\d").any())


def day_comes_first(texts: pa.Array) -> bool | None:
    """Tell whether the day comes before the month. None if no cell shows it, or cells disagree."""
    for_day, for_month = map(bool, order_votes(texts))
    if for_day != for_month:
        return for_day
    return True if not for_day and has_dotted_dates(texts) else None


def _both_readings(texts: pa.Array) -> tuple[Floats, Floats]:
    """Read each cell as Unix time twice: with the day first, and with the month first."""
    if matches(texts, r"(?i)\d[a-z][a-zä]").any():
        texts = pc.replace_substring_regex(texts, _RUN_TOGETHER, r"\1 \2 \3")
        texts = pc.replace_substring_regex(texts, _ORDINAL, r"\1")
    found = pc.extract_regex(texts, _DATE)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    first, second, third = (_number(parts[name]) for name in ("first", "second", "third"))
    named_first, named_second = _named_month(parts["first"]), _named_month(parts["second"])
    year_first = matches(parts["first"], r"^\d{4}$") & matches(parts["third"], r"^\d\d?$")
    year = np.where(matches(parts["third"], r"^\d{4}$"), third, np.nan)
    short = matches(parts["third"], r"^\d\d$")
    year = np.where(short, third + np.where(third < 69, 2000, 1900), year)
    year = np.where(year_first, first, year)
    fixed = [year_first, ~np.isnan(named_first), ~np.isnan(named_second)]
    months, days = (
        [np.fmax(second, named_second), named_first, named_second],
        [third, second, first],
    )
    # In whole microseconds, so that the sum is rounded as that of a timestamp is.
    clock = np.round(_clock(parts) * 1e6)
    day_first, month_first = (
        _midnight(year, np.select(fixed, months, month), np.select(fixed, days, day)) * 1e6 + clock
        for day, month in ((first, second), (second, first))
    )
    return day_first / 1e6, month_first / 1e6


def _midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    real = (month >= 1) & (month <= 12) & (day >= 1) & (year >= 0)
    months = np.where(real, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    start, end = (
        edge.astype("datetime64[D]").astype(int)
        for edge in (months, months + np.timedelta64(1, "M"))
    )
    return np.where(real & (day <= end - start), (start + day - 1) * DAY, np.nan)


def _clock(parts: dict[str, pa.Array]) -> Floats:
    hour, minute, seconds, zone_hours, zone_minutes = (
        np.nan_to_num(_number(parts[name]))
        for name in ("hour", "minute", "seconds", "zone_hours", "zone_minutes")
    )
    halved = matches(parts["half"], ".")
    real = (hour < np.where(halved, 13, 24)) & (minute < 60) & (seconds < 61)
    hour = np.where(halved, hour % 12 + 12 * matches(parts["half"], "[pP]"), hour)
    zone = (zone_hours * 60 + zone_minutes) * np.where(matches(parts["east"], "-"), -1, 1)
    return np.where(real, (hour * 60 + minute - zone) * 60 + seconds, np.nan)


def _number(texts: pa.Array) -> Floats:
    digits = pc.if_else(matches(texts, r"^\d"), texts, None)
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _named_month(texts: pa.Array) -> Floats:
    starts = pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, 3))
    found = pc.index_in(starts, pa.array(_MONTH_NUMBERS, starts.type))
    months = pa.array(_MONTH_NUMBERS.values(), pa.float64())
    return months.take(found).to_numpy(zero_copy_only=False)
