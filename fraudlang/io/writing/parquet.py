"""Write Parquet, a row group at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import cell_text
from fraudlang.io.writing.values import WriteRow, WriteRowOrBatch

_GROUP_BYTES = 16 * 2**20
_ARROW_TYPES: dict[type, pa.DataType] = {
    str: pa.string(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    Decimal: pa.float64(),
    date: pa.date32(),
    bytes: pa.binary(),
    memoryview: pa.binary(),
}


@contextmanager
def parquet_rows(stream: IO[bytes], columns: Mapping[str, type]) -> Iterator[WriteRow]:
    rows: list[Sequence[object]] = []
    size = 0
    writer: pq.ParquetWriter | None = None

    def opened(cells: list[list[Any]]) -> pq.ParquetWriter:
        nonlocal writer
        if writer is None:
            types = map(_arrow_type, columns.values(), cells)
            schema = pa.schema(zip(columns, types, strict=True))
            writer = stack.enter_context(pq.ParquetWriter(stream, schema, compression="zstd"))
        return writer

    def flush() -> None:
        nonlocal size
        cells = [[row[index] for row in rows] for index in range(len(columns))]
        file = opened(cells)
        file.write_table(pa.table(list(map(_array, file.schema, cells)), schema=file.schema))
        rows.clear()
        size = 0

    def write(row: Sequence[object]) -> None:
        nonlocal size
        rows.append(row)
        size += sum(len(value) + 32 if isinstance(value, str) else 32 for value in row)
        if size >= _GROUP_BYTES:
            flush()

    def write_batch(batch: pa.RecordBatch) -> None:
        if rows:
            flush()
        file = opened([[]] * len(columns))
        file.write_batch(batch.cast(file.schema))

    with ExitStack() as stack:
        yield WriteRowOrBatch(write, write_batch)
        if rows or writer is None:
            flush()


def _arrow_type(kind: type, first_values: list[Any]) -> pa.DataType:
    """Choose a column's type. One of any type goes by its first row group, or else is text."""
    if kind is not object:
        return _ARROW_TYPES[kind]
    present = [value for value in first_values if value is not None]
    kinds = set(map(type, present))
    if kinds == {datetime}:
        return pa.timestamp("us", "UTC" if present[0].tzinfo else None)
    if len(kinds) > 1 and kinds <= {int, float, Decimal}:
        return pa.float64()
    return _ARROW_TYPES.get(kinds.pop(), pa.string()) if len(kinds) == 1 else pa.string()


def _array(field: pa.Field, values: list[Any]) -> pa.Array:
    try:
        if field.type in (pa.string(), pa.float64()):
            convert = cell_text if field.type == pa.string() else float
            values = [None if value is None else convert(value) for value in values]
        # Unlike a conversion, a cast refuses to cut 2.5 down to 2.
        return pa.array(values).cast(field.type)
    except (ValueError, TypeError, OverflowError) as error:
        raise FraudlangError(
            f"Column {field.name!r} has a value that Parquet cannot store as {field.type}. "
            "Cast the column to one type, or write .csv or .jsonl."
        ) from error
