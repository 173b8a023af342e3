"""Find the rows of totals and balances that statements and spreadsheets put among their rows."""

import re
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.io.reading.formats import arrow_cells, filled_texts, texts_of
from fraudlang.io.reading.numbers import looks_like_number, matches, read_numbers

_WORDS = (
    "total|totaal|totaux|sum|somme|gesamt|razem|saldo|solde|balance|brought forward|"
    "carried forward|итого|合计|合計"
)
_TITLE = (
    r"(?i)^[\s*=-]*(?:(?:grand|sub|page|daily|monthly|net|opening|closing|ending|beginning|"
    rf"zwischen|end|anfangs|sous)[ -]?)?(?:{_WORDS}|sum(?:me|a|ma)|gesamt\pL+|total(?:s|e|es|t))"
    r"(?:[\s:(].{0,40})?$|^.{1,30} total:?$"
)
# No payee is called so, unlike "Total" or "Balance transfer".
_SURE_TITLE = (
    r"(?i)^[\s*=-]*(?:(?:grand|sub|page|daily|monthly|day)[ -]?totals?|totals|"
    r"total (?:for|debits?|credits?|amount)\b.{0,30}|(?:opening|closing|ending|beginning) balance|"
    r"(?:balance )?(?:brought|carried) forward|(?:anfangs|end)saldo|(?:gesamt|zwischen)summe)"
    r"[\s*=:-]*$"
)
# "Total" is a chain of petrol stations too.
_OF_NAMES = re.compile(r"merchant|payee|name|brand|vendor|shop|store|party|company|supplier", re.I)
_OF_KEYS = re.compile(r"(?:^|[\W_])(?:id|no|ref)$|date|time", re.I)
_OF_IDS = re.compile(r"(?:^|[\W_])id$", re.I)
_OF_DATES = re.compile(r"date|datum|time", re.I)
_LEAST_SUMMED = 3
_MOST_GAPS = 100


def totals_rows(batch: pa.RecordBatch | pa.Table) -> list[int]:
    """List the positions of the rows that are totals or balances, and not transactions."""
    return sorted({*_undated_totals(batch), *_dated_totals(batch)})


def _dated_totals(batch: pa.RecordBatch | pa.Table) -> list[int]:
    """Find the rows that have a date, then a title, and a gap.

    A plain `Total` may be a petrol station, unless it stands for an id or beside a column's sum.
    """
    names, found = batch.column_names, list[int]()
    if not (batch.num_rows and _OF_DATES.search(names[0])):
        return []
    for name, column in zip(names[1:4], batch.columns[1:4], strict=True):
        if not (_is_text(cells := arrow_cells(column)) and _may_hold_title(cells)):
            continue
        is_sure = matches(cells, _TITLE if _OF_IDS.search(name) else _SURE_TITLE)
        if len(cells) > _LEAST_SUMMED and not is_sure[-1] and matches(cells[-1:], _TITLE)[0]:
            is_sure = np.append(is_sure[:-1], any(map(_ends_in_sum, batch.columns[1:])))
        places = np.flatnonzero(is_sure)
        filled = [
            filled_texts(arrow_cells(column.take(places))).is_valid() for column in batch.columns
        ]
        found += places[~np.all([column.to_pylist() for column in filled], axis=0)].tolist()
    return found


def _undated_totals(batch: pa.RecordBatch | pa.Table) -> list[int]:
    """Find the rows that have a title such as `Total`, and otherwise only numbers and gaps.

    A last row that starts with a gap, and holds the sum of a column, needs no title.
    """
    first = arrow_cells(batch.column(0))
    if not len(first) or not (_is_text(first) or first.null_count):
        return []
    gaps = first.is_null()
    if _is_text(first):
        gaps = pc.or_(gaps, pc.equal(pc.binary_length(first), 0)).fill_null(True)
    doubtful = gaps.to_numpy(zero_copy_only=False)
    if doubtful.sum() > max(_MOST_GAPS, len(first) / 10):  # then a gap is no sign
        doubtful = doubtful & (np.arange(len(first)) >= len(first) - _MOST_GAPS)
    if _is_text(first) and _may_hold_title(first):
        doubtful = doubtful | matches(first, _TITLE)
    if not (places := np.flatnonzero(doubtful)).size:
        return []
    cells = [filled_texts(arrow_cells(column.take(places))) for column in batch.columns]
    filled = np.array([column.is_valid().to_numpy(zero_copy_only=False) for column in cells])
    numbers = np.array([looks_like_number(column) for column in cells])
    words = filled & ~numbers & ~np.array([matches(column, "^[A-Z]{3}$") for column in cells])
    names = batch.column_names
    titles = np.array(
        [
            matches(column, _TITLE) & (not _OF_NAMES.search(name))
            for name, column in zip(names, cells, strict=True)
        ]
    )
    in_key = titles[[bool(_OF_KEYS.search(name)) for name in names]].any(axis=0)
    bare = numbers.any(axis=0) & ~(words & ~titles).any(axis=0)
    has_gap = ~filled.all(axis=0)
    found = (in_key & (bare | has_gap)) | (titles.any(axis=0) & bare & has_gap)
    if places[-1] == len(first) - 1 >= _LEAST_SUMMED and bare[-1] and not found[-1]:
        found[-1] = any(map(_ends_in_sum, compress(batch.columns, numbers[:, -1])))
    return places[found].tolist()


def without_totals[Batch: (pa.RecordBatch, pa.Table)](batch: Batch) -> tuple[Batch, int]:
    """Empty the rows of totals, so that the others keep their numbers, and count them."""
    if not (places := totals_rows(batch)):
        return batch, 0
    rows = np.arange(batch.num_rows)
    return batch.take(pa.array(rows, mask=np.isin(rows, places))), len(places)


def _is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def _may_hold_title(cells: pa.Array) -> bool:
    """Search all the bytes at once, which is far quicker than cell by cell."""
    data = pa.concat_arrays([cells]).buffers()[2]
    return bool(data and matches(pa.array([data.to_pybytes()]).cast("string"), f"(?i){_WORDS}")[0])


def _ends_in_sum(cells: pa.Array | pa.ChunkedArray) -> bool:
    texts = filled_texts(texts_of(cells))
    for mark in ".,":
        values = read_numbers(texts, mark)
        summed = np.count_nonzero(np.nan_to_num(values[:-1])) >= _LEAST_SUMMED
        if summed and values[-1] and abs(np.nansum(values[:-1]) - values[-1]) < 0.015:
            return True
    return False
