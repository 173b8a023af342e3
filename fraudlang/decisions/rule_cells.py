"""Find listed values in a column, a whole batch at a time."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Integers
from fraudlang.decisions.rule_words import plain

_MOST_DECIMALS = 6


def spellings(value: str) -> set[str]:
    """List the plain cells that equal a value. Exports write 100 as 100.0 or 100.00 too."""
    if not (number := re.fullmatch(r"(-?\d+)(?:\.(\d*?)0*)?", value := plain(value))):
        return {value}
    whole, decimals = number.groups("")
    padded = (f"{whole}.{decimals.ljust(width, '0')}" for width in range(_MOST_DECIMALS + 1))
    return {value, *(number_text.rstrip(".") for number_text in padded)}


def plain_cells(cells: pa.Array) -> pa.Array:
    """Apply `plain` to a column of text. Only what is not ASCII needs Python."""
    lower = pc.ascii_lower(pc.ascii_trim_whitespace(cells))
    is_foreign = pc.invert(pc.string_is_ascii(cells))
    if not is_foreign.true_count:
        return lower
    foreign = cells.filter(is_foreign).dictionary_encode()
    unmasked = pa.array(map(plain, foreign.dictionary.to_pylist()), pa.string())
    return pc.replace_with_mask(lower, is_foreign, unmasked.take(foreign.indices))


def as_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Give one array of text, in which a missing cell is empty."""
    cells = cells.cast(pa.string()).fill_null("")
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def rows_by_value(cells: pa.Array, values: pa.Array) -> Iterator[tuple[str, Integers]]:
    """Give each of `values` that is among the cells, with its rows."""
    codes = pc.index_in(cells, values).fill_null(-1).to_numpy()
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    found, starts = np.unique(codes[rows], return_index=True)
    return zip(values.take(found).to_pylist(), np.split(rows, starts)[1:], strict=True)
