"""Parquet, a few megabytes at a time."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import cell_text
from fraudlang.io.reading.records import BATCH_BYTES, Contents, Marked, Record


def read_parquet(stream: IO[bytes], name: str) -> Contents:
    try:
        # Without a buffer size, Arrow loads a whole row group, which may be the whole file.
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    except pa.ArrowException as error:
        raise _damaged(name, error) from error
    return Contents(
        file.schema_arrow.names,
        _records(file, name),
        (Marked(batch, {}) for batch in _batches(file, name, most_rows=65_536)),
        file.metadata.num_rows,
    )


def _batches(file: pq.ParquetFile, name: str, most_rows: int) -> Iterator[pa.RecordBatch]:
    try:
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            rows = BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
            yield from file.iter_batches(max(1, min(rows, most_rows)), [index], use_threads=False)
    except pa.ArrowException as error:
        raise _damaged(name, error) from error


def _records(file: pq.ParquetFile, name: str) -> Iterator[Record]:
    # Few rows, since a long text that repeats is stored once but read many times.
    for batch in _batches(file, name, most_rows=512):
        for cells in zip(*map(cell_texts, batch.columns), strict=True):
            yield cells, None


def cell_texts(column: pa.Array) -> list[str]:
    if pa.types.is_float32(column.type):
        # By way of text, so that 0.1 does not become 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_timestamp(column.type):
        # Python's datetimes have no nanoseconds.
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return [cell_text(value) for value in column.to_pylist()]


def _damaged(name: str, error: Exception) -> FraudlangError:
    too_large = isinstance(error, MemoryError)
    advice = "Leave out its largest cells" if too_large else "Copy or export it again"
    return FraudlangError(f"Cannot read {name} as Parquet: {str(error).rstrip('.')}. {advice}.")
