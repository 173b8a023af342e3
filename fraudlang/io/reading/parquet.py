"""Read Parquet, a few megabytes at a time."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.frames import MOST_BATCH_ROWS, MOST_RECORD_ROWS, text_records
from fraudlang.io.reading.parquet_sizes import Sizes
from fraudlang.io.reading.records import Contents, Marked, Rereadable


def read_parquet(stream: IO[bytes], name: str) -> Contents:
    try:
        # Without a buffer size, Arrow loads a whole row group, which may be the whole file.
        # Spark's and Hive's INT96 times would wrap round in nanoseconds, after the year 2262.
        file = pq.ParquetFile(
            stream, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
    except pa.ArrowException as error:
        raise _damaged(name, error) from error
    return Contents(
        file.schema_arrow.names,
        Rereadable(lambda: text_records(_batches(stream, file, name, MOST_RECORD_ROWS))),
        Rereadable(
            lambda: (Marked(batch, {}) for batch in _batches(stream, file, name, MOST_BATCH_ROWS))
        ),
        file.metadata.num_rows,
    )


def _batches(
    stream: IO[bytes], file: pq.ParquetFile, name: str, most_rows: int
) -> Iterator[pa.RecordBatch]:
    try:
        sizes, unpacked = Sizes(stream, file, name), 0
        for index in range(file.num_row_groups):
            rows = min(sizes.batch_rows(index), most_rows)
            for batch in file.iter_batches(rows, [index], use_threads=False):
                sizes.check(unpacked := unpacked + batch.nbytes)
                yield batch
    except pa.ArrowException as error:
        raise _damaged(name, error) from error


def _damaged(name: str, error: Exception) -> FraudlangError:
    too_large = isinstance(error, MemoryError)
    advice = "Leave out its largest cells" if too_large else "Copy or export it again"
    return FraudlangError(f"Cannot read {name} as Parquet: {str(error).rstrip('.')}. {advice}.")
