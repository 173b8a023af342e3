"""Finding the header among a sheet's first rows, and naming its columns."""

import re
from collections.abc import Sequence
from statistics import median_high

from fraudlang.io.reading.columns import usual_roles

SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 30
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+-]+")


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def looks_like_names(cells: Sequence[str]) -> bool:
    return all(len(cell) <= 64 and not _NUMBER_OR_DATE.fullmatch(cell) for cell in cells)


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The position of the header, below any title rows; None if every row is empty."""
    widths = {index: width for index, row in enumerate(rows) if (width := filled_width(row))}
    if not widths:
        return None
    usual_width = median_high(widths.values())
    candidates = list(widths)[:_MOST_TITLE_ROWS]
    # A title may be as wide as the table, but then a gap and the usual names give it away.
    for index in candidates:
        row = rows[index]
        if index - 1 not in widths and len(usual_roles(row)) > 1 and looks_like_names(row):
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
