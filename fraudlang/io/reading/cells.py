"""Turn a value of any type into the text of a cell."""

import json
import math
import re
from decimal import Decimal
from typing import Any

UNSPACED_LETTER = "[\u0e00-\u0eff\u3040-\u9fff]"  # Thai, Lao, kana and Chinese, as a pattern
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENTITY_PAIR = re.compile(
    r"&#(5[56]\d{3}|xd[89ab][\da-f]{2});&#(5[67]\d{3}|xd[c-f][\da-f]{2});", re.I
)


class JsonNumber(str):
    """A number as it was written, so that `1e5` and twenty-digit ids survive."""


def replace_surrogates(text: str) -> str:
    """Replace halves of emoji, which JSON allows but UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def join_surrogate_entities(text: str) -> str:
    """Make one emoji of `&#55357;&#56838;`, as Java programs write it."""

    def joined(found: re.Match[str]) -> str:
        high, low = (int(half) if half.isdigit() else int(half[1:], 16) for half in found.groups())
        if not 0xD800 <= high < 0xDC00 <= low < 0xE000:
            return found[0]
        return chr(0x10000 + ((high - 0xD800) << 10) + low - 0xDC00)

    return _ENTITY_PAIR.sub(joined, text) if "&#" in text else text


def python_value(value: Any) -> Any:
    """Unwrap NumPy's scalars and arrays, and give None for NaN, NA and NaT."""
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        if value.dtype.kind in "mM":  # In nanoseconds, they would become integers.
            value = value.astype(f"{value.dtype.kind}8[us]")
        elif value.dtype == "float32":  # So that 0.1 does not become 0.10000000149.
            value = value.astype(str).astype(float)
        value = value.tolist()
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else value
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def cell_text(value: object) -> str:
    """Write a value as a person would have typed it, or as "" if it is missing."""
    if isinstance(value, str):
        return replace_surrogates(str.__str__(value))  # of an enumeration too, its value
    match value := python_value(value):
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if value.is_integer() and abs(value) < 1e21:
            # Spreadsheets, and pandas columns with gaps, store whole numbers as floats.
            return str(int(value))
        case dict() | list() | tuple():
            return json_text(value)
        case bytes() | bytearray() | memoryview():
            try:
                return bytes(value).decode()
            except UnicodeDecodeError:
                return "\\x" + value.hex()
    return str(value)


def json_text(value: object) -> str:
    """Write any value as valid JSON. Unlike `json.dumps`, it keeps numbers as they were typed."""
    value = python_value(value)
    if isinstance(value, dict):
        pairs = (f"{json_text(str(key))}: {json_text(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(json_text, value)) + "]"
    if isinstance(value, JsonNumber):
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    if value is None or isinstance(value, int | float):
        return json.dumps(value)
    return json.dumps(cell_text(value), ensure_ascii=False)
