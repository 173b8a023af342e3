"""Read Weka's ARFF files."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.records import Contents, Record, Rereadable, check_width

START = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.I)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)", re.I)
_CELL = re.compile(rf"(?:^|[,\t]) *+((?:{_QUOTED})(?= *(?:[,\t]|$))|[^,\t]*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(text: IO[str], name: str) -> Contents:
    header, above = [], 0
    for line in text:
        above += 1
        if line.strip().lower() == "@data":
            break
        if found := _ATTRIBUTE.match(line):
            header.append(_unquoted(found[1]))
            check_width(len(header), name)

    def records() -> Iterator[Record]:
        text.seek(0)
        for number, line in islice(enumerate(map(str.strip, text), 1), above, None):
            if line.startswith("{"):
                raise FraudlangError(
                    f"{name} is sparse ARFF. Save it as CSV in Weka, with Tools > ArffViewer."
                )
            if line and not line.startswith("%"):
                cells = [_unquoted(cell.strip()) for cell in _CELL.findall(line)]
                if len(cells) == len(header):
                    yield cells, None
                else:
                    problem = f"line {number:,} has {len(cells)} values, not {len(header)}"
                    yield [""] * len(header), problem

    return Contents(header, Rereadable(records))


def _unquoted(cell: str) -> str:
    if not re.fullmatch(_QUOTED, cell):
        return "" if cell == "?" else cell
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
