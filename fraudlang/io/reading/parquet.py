"""Parquet, a few megabytes at a time."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.frames import MOST_BATCH_ROWS, MOST_RECORD_ROWS, text_records
from fraudlang.io.reading.records import BATCH_BYTES, Contents, Marked, Rereadable


def read_parquet(stream: IO[bytes], name: str) -> Contents:
    try:
        # Without a buffer size, Arrow loads a whole row group, which may be the whole file.
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    except pa.ArrowException as error:
        raise _damaged(name, error) from error
    return Contents(
        file.schema_arrow.names,
        Rereadable(lambda: text_records(_batches(file, name, MOST_RECORD_ROWS))),
        Rereadable(lambda: (Marked(batch, {}) for batch in _batches(file, name, MOST_BATCH_ROWS))),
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


def _damaged(name: str, error: Exception) -> FraudlangError:
    too_large = isinstance(error, MemoryError)
    advice = "Leave out its largest cells" if too_large else "Copy or export it again"
    return FraudlangError(f"Cannot read {name} as Parquet: {str(error).rstrip('.')}. {advice}.")
