"""Find the header among a sheet's first rows, and name its columns."""

import re
from collections.abc import Sequence
from statistics import median_high, mode
from typing import NamedTuple

from fraudlang.io.reading.columns import usual_roles
from fraudlang.io.reading.first_row import is_data, is_names

SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 30
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+-]+")


class Start(NamedTuple):
    """Where a table starts."""

    names: list[str]  # blank where it has no header
    first_row: int  # of its data


def filled_width(cells: Sequence[str]) -> int:
    """Count the cells up to the last one that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def looks_like_names(cells: Sequence[str]) -> bool:
    return all(len(cell) <= 64 and not _NUMBER_OR_DATE.fullmatch(cell) for cell in cells)


def find_start(rows: Sequence[Sequence[str]], header: bool | None) -> Start | None:
    """Find the header and the first row of data, or give None if every row is empty.

    Unless `header` says whether there is one, the cells decide.
    """
    widths = {index: width for index, row in enumerate(rows) if (width := filled_width(row))}
    if not widths:
        return None
    unnamed = [""] * mode(len(rows[index]) for index in widths)
    if header is False:
        return Start(unnamed, 0)
    position = _find_header(rows, widths)
    if header or not is_data(rows[position], rows[position + 1 :]):
        return Start(list(rows[position]), position + 1)
    for index in reversed(range(position)):
        if index not in widths:  # what stands above a gap is a title
            return Start(unnamed, index + 1)
        if widths[index] > 1 and is_names(rows[index], rows[position:]):
            return Start(list(rows[index]), index + 1)
    return Start(unnamed, 0)


def is_unnamed(columns: Sequence[str]) -> bool:
    """Whether these are the names that `distinct_names` gives to a table with no header."""
    return all(name == f"column_{position}" for position, name in enumerate(columns, 1))


def _find_header(rows: Sequence[Sequence[str]], widths: dict[int, int]) -> int:
    """Find the header's position, below any titles. `widths` are those of the filled rows."""
    usual_width = median_high(widths.values())
    candidates = list(widths)[:_MOST_TITLE_ROWS]
    # A title may be as wide as the table, but then a gap and the usual names give it away.
    for index in candidates:
        row = rows[index]
        if index - 1 not in widths and len(usual_roles(row)) > 1 and looks_like_names(row):
            return index
        # Among bare texts, a line such as "message" may be one of them.
        if usual_width == 1 and 0 < index <= 4 and index - 1 not in widths and usual_roles(row):
            return index
        if usual_roles(row):
            break
    above = None
    for index in candidates:
        row, width = rows[index], widths[index]
        if usual_width == width == 1 or (width > 1 and usual_roles(row)):
            return index
        is_note = row[0].rstrip().endswith(":") or row[0].startswith("# ")
        if width >= usual_width and not is_note:
            # A wide row of data means that the header above it was merely short.
            return index if above is None or looks_like_names(row) else above
        if width > 1:
            above = index
    return candidates[0]


def distinct_names(header: Sequence[str]) -> list[str]:
    """Trim the names, call blank ones `column_3` by position, and number repeats as `text_2`."""
    trimmed = [name.replace("\ufeff", "").strip() for name in header]
    taken = set(trimmed)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for position, name in enumerate(trimmed, start=1):
        if not name or name in names:
            stem = name = name or f"column_{position}"
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
            taken.add(name)
        names[name] = None
    return list(names)
