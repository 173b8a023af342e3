"""Read amounts as people write them: `1.234,56`, `$1,200`, `(300)`, `58.05 CR`, `12%`.

The functions take trimmed text in which a missing cell is null.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|NGN|KES"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES}|kr\.?|zł|Kč)"
_SPACE = "[ \u00a0\u202f]"
_GAP = "[ \u00a0\u202f'’]"
_PARTS = (
    r"^(?P<side_before>(?:(?i:dr|db|cr)\.?|[SH]) +|)"
    rf"(?P<open>\(?)(?P<sign>[-+−]?){_SPACE}?(?P<before>{_CURRENCY}?){_SPACE}?"
    rf"(?P<inner>[-−(]?)(?P<digits>[.,]?\d(?:{_GAP}?[\d.,])*(?:[eE][-+]?\d+)?)"
    rf"{_SPACE}?(?P<after>{_CURRENCY}|%|)(?P<close>[-+)]?)"
    r"(?P<side_after> *\(?(?i:dr|db|cr|debit|credit)\.?\)?| [DC]"
    rf"|{_SPACE}?(?:[SH]|(?i:soll|haben|af|bij))|)$"
)
_CREDIT = "[cCH]|(?i:haben|bij)"  # Soll and Haben are German for debit and credit, af and bij Dutch
_SYMBOLS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "CNY": "¥", "INR": "₹"}


def read_numbers(texts: pa.Array, decimal: str, currency: str = "") -> Floats:
    """Read each cell with this decimal mark and currency, or as NaN if it does not fit."""
    if decimal == "." and (plain := plain_numbers(texts)) is not None:
        return plain
    parts = _parts(texts)
    readable = _fits(parts["digits"], decimal)
    digits = pc.replace_substring_regex(parts["digits"], rf"{_GAP}|[{_other_mark(decimal)}]", "")
    digits = pc.if_else(readable, pc.replace_substring(digits, decimal, "."), None)
    values = _finite(digits.cast(pa.float64()))
    opened = sum(_is_one_of(parts[name], "(").astype(int) for name in ("open", "inner"))
    minuses = sum(
        _is_one_of(parts[name], "-", "−").astype(int) for name in ("sign", "inner", "close")
    )
    # As on a card statement: a debit is money spent, and a credit is money back.
    credit = sum(matches(parts[name], _CREDIT) for name in ("side_before", "side_after"))
    negative = opened + minuses + credit
    readable &= (opened == _is_one_of(parts["close"], ")")) & (negative < 2)
    if currency:
        same = [currency, *(code for code, symbol in _SYMBOLS.items() if symbol == currency)]
        readable &= _is_one_of(parts["before"], "", *same) & _is_one_of(parts["after"], "", *same)
    values = np.where(negative, -values, values) / np.where(_is_one_of(parts["after"], "%"), 100, 1)
    return np.where(readable, values, np.nan)


def plain_numbers(texts: pa.Array) -> Floats | None:
    """Read cells quickly if all are written as a program writes numbers, or else give None."""
    try:
        return _finite(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def without_lone_separators(texts: pa.Array) -> pa.Array:
    """Drop the mark from `1.234` and `1,234`, which among whole numbers can only be 1234."""
    return pc.replace_substring_regex(texts, r"^([^\d.,]*[1-9]\d?\d?)[.,](\d{3}\D*)$", r"\1\2")


def looks_like_number(texts: pa.Array) -> Booleans:
    digits = _parts(texts)["digits"]
    return _fits(digits, ".") | _fits(digits, ",")


def currencies(texts: pa.Array) -> list[str]:
    parts = _parts(texts.filter(matches(texts, _CURRENCY)))
    found = {unit for side in ("before", "after") for unit in parts[side].unique().to_pylist()}
    return sorted({_SYMBOLS.get(unit, unit) for unit in found - {None, "", "%"}})


def may_have_marks(texts: pa.Array) -> bool:
    """Search all the bytes at once for a point or a comma, far quicker than cell by cell."""
    data = bytes(pa.concat_arrays([texts]).buffers()[2] or b"")  # of a slice, only its own
    return b"." in data or b"," in data


def mark_votes(texts: pa.Array) -> tuple[int, int]:
    """Count the cells that can only have a decimal point, and those that can only have a comma."""
    counted = texts.filter(matches(texts, "[.,]")).value_counts()
    digits, counts = _parts(counted.field("values"))["digits"], counted.field("counts").to_numpy()
    point, comma = _fits(digits, "."), _fits(digits, ",")
    return int(counts[point & ~comma].sum()), int(counts[comma & ~point].sum())


def decimal_mark(texts: pa.Array) -> str | None:
    """Find the decimal mark. None where the cells leave it open, as `1,234` and `5,678` do."""
    if not may_have_marks(texts):
        return "."
    for_point, for_comma = mark_votes(texts)
    if for_point or for_comma:
        settled = min(for_point, for_comma) <= 0.05 * max(for_point, for_comma)
        return ("." if for_point > for_comma else ",") if settled else None
    # What is left is whole, or has one mark with three digits after it.
    digits = _parts(texts.unique())["digits"].drop_null()
    marked = {mark: matches(digits, f"[{mark}]") for mark in ".,"}
    seen = [mark for mark in marked if marked[mark].any()]
    if len(seen) != 1:
        return None if seen else "."
    if currencies(texts):  # prices have two decimals, not three
        return _other_mark(seen[0])
    # A program that wrote the last 0 of 1.250 would also have written 850 as 850.000.
    grouped = matches(digits, r"[.,]\d\d0$").any() and matches(digits, r"^[1-9]\d*$").any()
    if seen == ["."]:
        return None if grouped else "."
    return "." if grouped else None


def matches(texts: pa.Array, pattern: str) -> Booleans:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _parts(texts: pa.Array) -> dict[str, pa.Array]:
    found = pc.extract_regex(texts, _PARTS)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    # Without cents, 24 H is more likely hours, and 18+ an age.
    around = (parts[name] for name in ("side_before", "close", "side_after"))
    marks = pc.binary_join_element_wise(*around, pa.scalar("", texts.type))
    if (is_marked := matches(marks, r"\+|^\PL*[SH]\PL*$")).any():
        is_other = is_marked & ~matches(parts["digits"], r"[.,]\d\d$")
        parts["digits"] = pc.if_else(is_other, None, parts["digits"])
    return parts


def _fits(digits: pa.Array, decimal: str) -> Booleans:
    group = f"(?:{_GAP}|[{_other_mark(decimal)}])"
    whole = rf"\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    if decimal == ".":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    return matches(digits, rf"^(?:{whole})(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?$")


def _other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def _is_one_of(texts: pa.Array, *choices: str) -> Booleans:
    return pc.is_in(texts, pa.array(choices, texts.type)).to_numpy(zero_copy_only=False)


def _finite(numbers: pa.Array) -> Floats:
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)
