"""Read tables that are already in memory as columns: pandas DataFrames and Arrow tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from numbers import Number
from typing import TYPE_CHECKING

import pyarrow as pa

from fraudlang.io.reading.cells import cell_text
from fraudlang.io.reading.records import BATCH_BYTES, Contents, Marked, Record, Rereadable

if TYPE_CHECKING:
    import pandas as pd

MOST_BATCH_ROWS = 65_536
MOST_RECORD_ROWS = 512  # few, since a long text that repeats is stored once but read many times


def read_frame(frame: pd.DataFrame) -> Contents:
    """Read the columns and then the named levels of the index, as in pandas' Parquet files."""
    columns = [*frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None:
            columns.append((name, frame.index.get_level_values(level)))
    names = [_column_name(label) for label, _ in columns]
    return read_arrow(pa.table([_arrow_column(values) for _, values in columns], names=names))


def read_arrow(source: pa.Table | pa.RecordBatch) -> Contents:
    # Few of Arrow's functions take the string views that Polars and DuckDB make.
    columns = [
        column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column
        for column in source.columns
    ]
    table = pa.table(columns, names=source.schema.names)

    def batches(most_rows: int) -> Iterator[pa.RecordBatch]:
        rows = BATCH_BYTES * len(table) // max(table.nbytes, 1)
        return filter(len, table.to_batches(max(1, min(rows, most_rows))))

    return Contents(
        table.column_names,
        Rereadable(lambda: text_records(batches(MOST_RECORD_ROWS))),
        Rereadable(lambda: (Marked(batch, {}) for batch in batches(MOST_BATCH_ROWS))),
        len(table),
    )


def text_records(batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    for batch in batches:
        for cells in zip(*map(cell_texts, batch.columns), strict=True):
            yield cells, None


def cell_texts(column: pa.Array) -> list[str]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_float32(column.type):
        # By way of text, so that 0.1 does not become 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    elif (coarser := _with_leaves(column.type, _in_microseconds)) != column.type:
        column = column.cast(coarser, safe=False)
    try:
        return [cell_text(value) for value in column.to_pylist()]
    except OverflowError, ValueError:
        return [_far_text(column.slice(row, 1)) for row in range(len(column))]


def _far_text(cell: pa.Array) -> str:
    """Write one cell as text, even a date that Python cannot hold, such as one after 9999."""
    try:
        return cell_text(cell[0].as_py())
    except OverflowError, ValueError:
        zoneless = cell.cast(_with_leaves(cell.type, _without_zone))
        return cell_text(zoneless.cast(_with_leaves(zoneless.type, _as_text))[0].as_py())


def _with_leaves(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """Apply `change` to each plain type inside a type's lists, maps and structs."""

    def changed(field: pa.Field) -> pa.Field:
        return field.with_type(_with_leaves(field.type, change))

    if pa.types.is_struct(kind):
        return pa.struct(map(changed, kind))
    if pa.types.is_map(kind):
        return pa.map_(changed(kind.key_field), changed(kind.item_field))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        field = changed(kind.value_field)
        return kind if field == kind.value_field else pa.large_list(field)
    return change(kind)


def _in_microseconds(kind: pa.DataType) -> pa.DataType:
    """Replace nanoseconds with microseconds, the finest unit of Python's times."""
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")


def _without_zone(kind: pa.DataType) -> pa.DataType:
    return pa.timestamp(kind.unit) if pa.types.is_timestamp(kind) else kind


def _as_text(kind: pa.DataType) -> pa.DataType:
    return pa.string() if pa.types.is_temporal(kind) else kind


def _column_name(label: object) -> str:
    """Join the levels of a label such as ("amount", "sum") into `amount_sum`."""
    return "_".join(filter(None, map(cell_text, label if isinstance(label, tuple) else [label])))


def _arrow_column(values: pd.Series | pd.Index) -> pa.Array | pa.ChunkedArray:
    """Keep the column's type where Arrow has one that changes no value, or else give its text."""
    if values.dtype != object or _is_of_one_type(values):
        # Among the failures are integers over 64 bits, lone surrogates and complex numbers.
        with suppress(pa.ArrowException, ValueError, TypeError, OverflowError):
            column = pa.array(values, from_pandas=True)
            # Periods and intervals would be read as the integers that they are stored as.
            if not isinstance(getattr(column.type, "value_type", column.type), pa.ExtensionType):
                return column
        if values.dtype != object:  # Sparse numbers, for one, convert as objects.
            return _arrow_column(values.astype(object))
    texts = zip(values, values.isna(), strict=True)
    return pa.array((None if gap else cell_text(value) for value, gap in texts), pa.large_string())


def _is_of_one_type(values: pd.Series | pd.Index) -> bool:
    """Whether objects share one type. Arrow would coerce a mix, reading True as 1.0."""
    types = set(map(type, values.dropna()))
    return types == {int, float} or (
        len(types) == 1 and issubclass(types.pop(), str | Number | date)
    )
