"""From a batch of cells to the values of a design's features."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.clocks import at_clock
from fraudlang.io.reading.columns import match_column
from fraudlang.io.reading.formats import Cells, arrow_cells, filled_texts, texts_of
from fraudlang.io.reading.totals import totals_rows
from fraudlang.models.tables.design import Design, Feature
from fraudlang.models.tables.windows import DAY, ratio
from fraudlang.records import Batch

_LONGEST_CATEGORY = 200
_CURES = {"date": "; write it as in 2024-12-31 23:59", "clock": " time; write it as in 23:59"}
_WORDS = pa.array(["none", "na"])


@dataclass(frozen=True)
class Rows:
    """The columns that a design needs, read by their remembered formats."""

    count: int
    numbers: dict[str, Floats]  # the time column is in seconds
    categories: dict[str, pa.DictionaryArray]
    problems: dict[int, str]  # by place, why a row cannot be scored


def read_rows(design: Design, batch: Batch, problems: Mapping[int, str] | None = None) -> Rows:
    """`problems` are those that the reader found already."""
    names = find_columns(design, batch.column_names)
    rows = Rows(batch.num_rows, {}, {}, dict(problems or {}))
    if design.roles.time or design.roles.amount:  # transactions, not people
        for place in totals_rows(batch):
            rows.problems.setdefault(place, "a row of totals")
    for column in design.formats:
        cells = arrow_cells(batch[names[column.name]])
        if column.kind == "category":
            rows.categories[column.name] = read_categories(cells)
            continue
        rows.numbers[column.name], unreadable = column.read(cells)
        places = np.flatnonzero(unreadable)
        for place, text in zip(places.tolist(), texts_of(cells.take(places)), strict=True):
            problem = f"cannot read {text.as_py()[:40]!r} in {column.name} as a {column.kind}"
            problem += _CURES.get(column.kind, "")
            rows.problems.setdefault(place, problem)
    for column in design.optional_formats:
        if name := match_column(batch.column_names, column.name):
            rows.numbers[column.name] = column.numbers(batch[name])
    if (time := design.roles.time) in rows.numbers:
        rows.numbers[time] = rows.numbers[time] * (design.roles.seconds_per_unit or 1)
        if (clock := design.roles.clock) in rows.numbers:
            rows.numbers[time] = at_clock(rows.numbers[time], rows.numbers[clock])
        if design.roles.entities:
            for place in np.flatnonzero(np.isnan(rows.numbers[time])).tolist():
                rows.problems.setdefault(place, f"{time} is missing, so the history is unknown")
    return rows


def find_columns(design: Design, present: Sequence[str]) -> dict[str, str]:
    """Find what this file calls each column that the design needs."""
    found = {column.name: match_column(present, column.name) for column in design.formats}
    if missing := [name for name, match in found.items() if match is None]:
        spare = [name[:60] for name in present if name not in found.values()][:30]
        raise FraudlangError(
            f"The model needs columns that the file lacks: {', '.join(map(repr, missing))}. "
            f"Its other columns are: {', '.join(map(repr, spare)) or 'none'}. "
            "Rename them, or train a model without."
        )
    return {name: match or name for name, match in found.items()}


def read_categories(cells: Cells) -> pa.DictionaryArray:
    """Read categories, ignoring case, surrounding spaces and the .0 that pandas adds."""
    typed = texts_of(cells).dictionary_encode()
    names = typed.dictionary
    if pc.string_is_ascii(names).false_count:  # macOS writes an accent as a character of its own
        names = pa.array([unicodedata.normalize("NFKC", name) for name in names.to_pylist()])
    names = pc.utf8_lower(pc.utf8_trim_whitespace(names))
    # Words such as "none" and "na" may well be categories, so they are not taken for gaps.
    is_gap = pc.and_(filled_texts(names).is_null(), pc.invert(pc.is_in(names, _WORDS)))
    names = pc.replace_substring_regex(pc.if_else(is_gap, "", names), r"^(\d+)\.0$", r"\1")
    merged = pc.utf8_slice_codeunits(names, 0, _LONGEST_CATEGORY).dictionary_encode()
    return pa.DictionaryArray.from_arrays(merged.indices.take(typed.indices), merged.dictionary)


def feature_values(
    design: Design, rows: Rows, history: Floats | None = None, kind: type = np.float64
) -> Floats:
    """Compute each row's features. `history` holds those that have a window."""
    values: Floats = np.empty((rows.count, len(design.features)), kind, order="F")
    windowed = np.array([feature.days > 0 for feature in design.features])
    if windowed.any():
        values[:, windowed] = history
    for place in np.flatnonzero(~windowed):
        # Beyond this, a number would be infinite in the single precision that trees use.
        values[:, place] = np.clip(_evaluate(design.features[place], rows), -1e38, 1e38)
    return values


def _evaluate(feature: Feature, rows: Rows) -> Floats | Integers:
    if feature.op == "category":
        cells = rows.categories[feature.columns[0]]
        known = pc.index_in(cells.dictionary, pa.array(feature.categories, pa.string()))
        return known.fill_null(len(feature.categories)).to_numpy()[cells.indices.to_numpy()]
    first = rows.numbers[feature.columns[0]]
    match feature.op:
        case "value":
            return first
        case "size":
            return np.abs(first)
        case "negative":
            return np.heaviside(-first, 0)
        case "hour":
            return np.floor(first / 3600) % 24
        case "weekday":
            return np.floor(first / DAY + 3) % 7
        case "days_before":
            return (rows.numbers[feature.columns[1]] - first) / DAY
        case "roundness":
            divides = sum(np.rint(first / unit) * unit == first for unit in (1, 10, 100, 1000))
            return np.where(np.isnan(first), np.nan, divides)
        case "ratio":
            above, below = (
                np.nansum([np.abs(rows.numbers[name]) for name in names], axis=0)
                for names in (feature.columns, feature.over)
            )
            return ratio(above, below)
    raise FraudlangError(f"The model has a feature of a newer kind, {feature.op!r}. Upgrade.")
