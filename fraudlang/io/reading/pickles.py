"""Read pickles of plain data, such as the Enron course's, without running any code.

Python's own loader is never called. The instructions are listed by `pickletools`, and the few
that build dictionaries, texts and numbers are carried out here.
"""

import pickletools
from typing import IO, Any

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import cell_text
from fraudlang.io.reading.records import Contents

LARGEST_PICKLE = 20 * 2**20
_VALUES = {"INT", "LONG", "LONG1", "FLOAT", "BINFLOAT", "BININT", "BININT1", "BININT2"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}


def is_pickle(start: bytes) -> bool:
    binary = start[:1] == b"\x80" and start[1:2] in (b"\2", b"\3", b"\4", b"\5")
    return binary or start.startswith((b"(dp0\n", b"(dp0\r\n", b"(dp1\n", b"(dp1\r\n", b"}q"))


def read_pickle(stream: IO[bytes], name: str) -> Contents:
    """Read {name: {column: cell}} as a table whose first column is `name`."""
    data = stream.read(LARGEST_PICKLE + 1)
    if len(data) > LARGEST_PICKLE:
        raise FraudlangError(f"{name} is a pickle of over 20 MB. Save the table as CSV or Parquet.")
    if not data.startswith((b"\x80", b"}")):
        data = data.replace(b"\r\n", b"\n")  # Git on Windows takes the text protocol for text.
    try:
        rows = _build(data, name)
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        if any(isinstance(cell, dict) for row in rows.values() for cell in row.values()):
            raise TypeError("a cell holds a dictionary")
    except FraudlangError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise FraudlangError(
            f"{name} is damaged, or is not a pickle of one dictionary per row. Copy it again, or "
            "save the table as CSV."
        ) from error
    cells = ([key, *map(row.get, columns)] for key, row in rows.items())
    records = [(list(map(cell_text, row)), None) for row in cells]
    return Contents(["name", *map(cell_text, columns)], records, row_count=len(rows))


def _build(data: bytes, name: str) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for instruction, argument, _ in pickletools.genops(data):
        match instruction.name:
            case word if word in _VALUES or "STRING" in word or "UNICODE" in word:
                stack.append(argument)
            case word if word in _CONSTANTS:
                stack.append(_CONSTANTS[word])
            case "MARK":
                marks.append(len(stack))
            case "EMPTY_DICT":
                stack.append({})
            case "DICT" | "SETITEMS" | "SETITEM" as word:
                start = len(stack) - 2 if word == "SETITEM" else marks.pop()
                pairs = dict(zip(stack[start::2], stack[start + 1 :: 2], strict=True))
                stack[start:] = [{}] if word == "DICT" else []
                stack[-1].update(pairs)
            case "PUT" | "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "PROTO" | "FRAME" | "STOP":
                pass
            case word:
                raise FraudlangError(
                    f"{name} is a pickle that holds more than dictionaries, texts and numbers "
                    f"({word}), and loading it could run code. It was not loaded. "
                    "Save the table as CSV."
                )
    return stack.pop()
