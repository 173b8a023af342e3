"""Write CSV, TSV, JSON and JSON Lines."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import reduce
from typing import IO, Any

from fraudlang.io.formulas import FORMULA_STARTS, guard_formula
from fraudlang.io.reading.cells import JsonNumber, cell_text, json_text
from fraudlang.io.writing.values import WriteRow, WriteRowOrBatch


@contextmanager
def delimited_rows(text: IO[str], names: Sequence[str], separator: str) -> Iterator[WriteRow]:
    def write(row: Sequence[object]) -> None:
        cells = (_cell(value, separator) for value in row)
        text.write((separator.join(cells) or '""') + "\n")

    write(names)
    yield WriteRowOrBatch(write, lambda batch: _write_lines(text, batch, separator))


def _write_lines(text: IO[str], batch: Any, separator: str) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    cells: list[Any] = []
    for column in batch.columns:  # the risks are often the scores again
        same = (own for own, other in zip(cells, batch.columns, strict=False) if other == column)
        cells.append(next(same, None) or _cells(column, separator))
    lines = pc.binary_join_element_wise(*cells, separator)
    if batch.num_columns == 1:
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)
    text.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py())
    text.write("\n")


def _cells(column: Any, separator: str) -> Any:
    """Format a column as CSV cells. The few that need quotes or a guard go through `_cell`."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_floating(column.type):
        distinct = column.dictionary_encode()
        return _reprs(distinct.dictionary.cast(pa.float64())).take(distinct.indices).fill_null("")
    texts = column.cast(pa.string()).fill_null("")
    # Searching the bytes at once is far quicker than searching cell by cell.
    data = bytes(texts.buffers()[2] or b"")
    starts = (*FORMULA_STARTS, "'")
    found = [pc.starts_with(texts, mark) for mark in starts if mark.encode() in data]
    found += [pc.match_substring(texts, m) for m in f'"\r\n{separator}' if m.encode() in data]
    special = reduce(pc.or_, found, pa.repeat(False, len(texts)))
    if not special.true_count:
        return texts
    cells = [_cell(value, separator) for value in texts.filter(special).to_pylist()]
    return pc.replace_with_mask(texts, special, pa.array(cells, pa.string()))


def _reprs(numbers: Any) -> Any:
    """Write numbers as `repr` does. Arrow gives the same digits faster, but other exponents."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts, values = numbers.cast(pa.string()), numbers.to_numpy()
    done = (abs(values) >= 1e-4) & (abs(values) < 1e9) & (values != values.round())
    for zeros, low, high in ((4, 1e-5, 1e-4), (5, 1e-6, 1e-5)):  # where many scores are
        small = (values >= low) & (values < high)
        digits = pc.binary_slice(texts.filter(small).cast(pa.binary()), 2 + zeros, 99)
        first, others = pc.binary_slice(digits, 0, 1), pc.binary_slice(digits, 1, 99)
        point = pc.if_else(pc.equal(others, b""), b"", b".")
        written = pc.binary_join_element_wise(first, point, others, b"e-0%d" % (zeros + 1), b"")
        texts, done = pc.replace_with_mask(texts, small, written.cast(pa.string())), done | small
    others = pa.array(map(repr, values[~done].tolist()), pa.string())
    return pc.replace_with_mask(texts, ~done, others)


def _cell(value: object, separator: str) -> str:
    text = repr(value) if isinstance(value, float) else guard_formula(cell_text(value))
    if '"' in text or separator in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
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
