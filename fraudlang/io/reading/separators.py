"""Work out a CSV file's separator and header from its first lines."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from fraudlang.io.formulas import unguard_formula
from fraudlang.io.reading.columns import usual_roles
from fraudlang.io.reading.first_row import has_typed_column, is_names, is_usual_name
from fraudlang.io.reading.header import SAMPLE_ROWS, filled_width, find_start, looks_like_names

# Stands in for the separator of a one-column file, whose commas are part of the text.
NO_SEPARATOR = "\x1f"
_TEXT_FILE = re.compile(r"\.txt(?:\.\w+)?$", re.IGNORECASE)
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    header: list[str]  # blank where the file has none
    lines_before_data: int
    # Typed by hand as `1, "some text", 0`.
    spaced: bool


class _Trial(NamedTuple):
    """The sample as one separator would split it. The fields are in order of weight."""

    roles: int
    agreement: float
    width: int
    below_title: bool
    # Whether the separator may be no more than the punctuation of bare texts.
    may_be_prose: bool
    layout: Layout


def find_layout(lines: Sequence[str], header: bool | None, file_name: str = "") -> Layout | None:
    """Choose the separator and header that fit the lines best, or None if all are blank."""
    layout = _best_layout(lines, header)
    if not (layout and header is None and _TEXT_FILE.search(file_name)):
        return layout
    # A list of texts seldom has a header, so `WINNER` at its top is one of them.
    if len(layout.header) == 1 and layout.header[0] and not is_usual_name(layout.header[0]):
        return layout._replace(header=[""], lines_before_data=0)
    return layout


def _best_layout(lines: Sequence[str], header: bool | None) -> Layout | None:
    if lines and (declared := _DECLARATION.fullmatch(lines[0])):
        trial = _try(declared[1], ["\n", *lines[1:]], header)
        return trial.layout if trial else None
    whole_lines = _try(NO_SEPARATOR, lines, header)
    if whole_lines is None:
        return None
    trials = [
        trial
        for separator in ",\t;|"
        if (trial := _try(separator, lines, header)) and _is_credible(trial, whole_lines)
    ]
    return max(trials, key=lambda trial: trial[:3], default=whole_lines).layout


def _try(separator: str, lines: Sequence[str], header: bool | None) -> _Trial | None:
    blank = next((index for index, line in enumerate(lines) if line.strip()), len(lines))
    reader = csv.reader(lines[blank:], delimiter=separator)
    parsed = [(row, blank + reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    rows, starts = [row for row, _ in parsed], [blank, *(end for _, end in parsed)]
    if (start := find_start(rows, header)) is None:
        return None
    names, first = start
    body = [row for row in rows[first:] if filled_width(row)]
    top = first - 1 if any(names) else first
    shown = names if any(names) else max(body, key=lambda row: len(row) == len(names))
    spaced = len(shown) > 1 and all(cell.startswith(" ") for cell in shown[1:])
    agreement = sum(len(row) == len(names) for row in body) / len(body) if body else 0.0
    is_table = len(names) > 1 and (
        (agreement >= 0.9 and not spaced)
        or is_names(names, body)
        or has_typed_column(body or [names])
    )
    if spaced and any(names):
        header_lines = lines[starts[top] : starts[first]]
        names = next(csv.reader(header_lines, delimiter=separator, skipinitialspace=True))
    return _Trial(
        roles=len(usual_roles(names)),
        agreement=agreement,
        width=len(names),
        below_title=any(map(filled_width, rows[:top])),
        may_be_prose=not is_table and (spaced or not any(names) or agreement < 0.5),
        layout=Layout(separator, list(map(unguard_formula, names)), starts[first], spaced),
    )


def _is_credible(trial: _Trial, whole_lines: _Trial) -> bool:
    """Tell a title above a table from the header of one column whose texts hold commas."""
    if trial.width < 2 or (trial.may_be_prose and not whole_lines.layout.header[0]):
        return False
    if not trial.below_title or trial.roles > 1:
        return True
    if whole_lines.roles:
        return False
    return trial.roles > 0 or (trial.agreement >= 0.9 and looks_like_names(trial.layout.header))
