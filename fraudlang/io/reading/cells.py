"""The text of a cell, whatever type its file gave it."""

import json
import math
import re

_SURROGATE = re.compile("[\ud800-\udfff]")


class JsonNumber(str):
    """A number as it was written, so that `1e5` and twenty-digit ids survive."""


def replace_surrogates(text: str) -> str:
    """Replace halves of emoji, which JSON allows but UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def cell_text(value: object) -> str:
    """What a person would have typed for this value; "" where it is missing."""
    match value:
        case str():
            return replace_surrogates(str(value))
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if math.isnan(value):
            return ""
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
    """Valid JSON for any value. Unlike `json.dumps`, it keeps numbers as they were written."""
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
