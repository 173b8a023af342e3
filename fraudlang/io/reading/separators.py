"""Working out, from its first lines, how a CSV file is laid out."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from fraudlang.io.formulas import unguard_formula
from fraudlang.io.reading.columns import usual_roles
from fraudlang.io.reading.header import SAMPLE_ROWS, filled_width, find_header, looks_like_names

# Stands in for the separator of a one-column file, whose commas are part of the text.
NO_SEPARATOR = "\x1f"
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    header: list[str]
    lines_before_data: int
    # Typed by hand as `1, "some text", 0`.
    spaced: bool


class _Trial(NamedTuple):
    """The sample as one separator would split it. The fields are in order of weight."""

    roles: int
    agreement: float
    width: int
    below_title: bool
    layout: Layout


def find_layout(lines: Sequence[str]) -> Layout | None:
    """None if there is nothing but blank lines."""
    if lines and (declared := _DECLARATION.fullmatch(lines[0])):
        trial = _try(declared[1], ["\n", *lines[1:]])
        return trial.layout if trial else None
    whole_lines = _try(NO_SEPARATOR, lines)
    if whole_lines is None:
        return None
    trials = [
        trial
        for separator in ",\t;|"
        if (trial := _try(separator, lines)) and _is_credible(trial, whole_lines)
    ]
    return max(trials, key=lambda trial: trial[:3], default=whole_lines).layout


def _try(separator: str, lines: Sequence[str]) -> _Trial | None:
    reader = csv.reader(lines, delimiter=separator)
    parsed = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    rows = [row for row, _ in parsed]
    position = find_header(rows)
    if position is None:
        return None
    header, end = parsed[position]
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    if spaced:
        start = parsed[position - 1][1] if position else 0
        header = next(csv.reader(lines[start:end], delimiter=separator, skipinitialspace=True))
    fits = [len(row) == len(header) for row in rows[position + 1 :] if filled_width(row)]
    return _Trial(
        roles=len(usual_roles(header)),
        agreement=sum(fits) / len(fits) if fits else 0.0,
        width=len(header),
        below_title=any(map(filled_width, rows[:position])),
        layout=Layout(separator, list(map(unguard_formula, header)), end, spaced),
    )


def _is_credible(trial: _Trial, whole_lines: _Trial) -> bool:
    """Tell a title above a table from the header of one column whose texts hold commas."""
    if trial.width < 2:
        return False
    if not trial.below_title or trial.roles > 1:
        return True
    if whole_lines.roles:
        return False
    return trial.roles > 0 or (trial.agreement >= 0.9 and looks_like_names(trial.layout.header))
