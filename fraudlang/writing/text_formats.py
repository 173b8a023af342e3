"""CSV, TSV, JSON and JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import IO

from fraudlang.reading.cells import JsonNumber, cell_text, json_text
from fraudlang.writing.values import WriteRow

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


@contextmanager
def delimited_rows(text: IO[str], names: Sequence[str], separator: str) -> Iterator[WriteRow]:
    # Not the csv module, which before Python 3.13 leaves a lone CR unquoted in files with LF ends.
    needs_quotes = re.compile(f'["\r\n{separator}]').search

    def write(row: Sequence[object]) -> None:
        cells = (
            '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell
            for cell in map(_inert_text, row)
        )
        text.write((separator.join(cells) or '""') + "\n")

    write(names)
    yield write


def _inert_text(value: object) -> str:
    """Text that a spreadsheet will not run as a formula."""
    if isinstance(value, float):
        return repr(value)
    text = cell_text(value)
    if text.startswith(_FORMULA_STARTS) and not _PLAIN_NUMBER.fullmatch(text):
        return "'" + text
    return text


@contextmanager
def json_lines_rows(text: IO[str], names: Sequence[str]) -> Iterator[WriteRow]:
    def write(row: Sequence[object]) -> None:
        text.write(_json_object(names, row) + "\n")

    yield write


@contextmanager
def json_array_rows(text: IO[str], names: Sequence[str]) -> Iterator[WriteRow]:
    before = "\n"

    def write(row: Sequence[object]) -> None:
        nonlocal before
        text.write(before + _json_object(names, row))
        before = ",\n"

    text.write("[")
    yield write
    text.write("\n]\n")


def _json_object(names: Sequence[str], row: Sequence[object]) -> str:
    values = (
        JsonNumber(value) if isinstance(value, Decimal) and value.is_finite() else value
        for value in row
    )
    return json_text(dict(zip(names, values, strict=True)))
