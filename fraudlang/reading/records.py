"""What the reader of each format hands over: a header, and records of text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fraudlang.errors import FraudlangError

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_BYTES = 4 * 2**20

# One cell for each column, and what is wrong with the row, if anything.
Record = tuple[Sequence[str], str | None]


@dataclass
class Contents:
    """`records` and `batches` are lazy views of the same rows: only one of them is consumed."""

    header: Sequence[str]
    records: Iterable[Record]
    # Only where the format has a quicker way to Arrow than through `records`.
    batches: Iterable[pa.RecordBatch] | None = None
    # Only where the position in the file says nothing about progress.
    row_count: int | None = None


def batch_records(records: Iterable[Record], name: str) -> Iterator[pa.RecordBatch]:
    """Gather records into batches of string columns, named by position."""
    rows, size = [], 0
    for cells, problem in records:
        if problem:
            # A batch has no place for the problem, and the cells would pass for good ones.
            raise FraudlangError(f"Cannot read {name}: {problem}.")
        rows.append(cells)
        size += sum(map(len, cells)) + 16 * len(cells)
        if size >= BATCH_BYTES:
            yield _batch(rows)
            rows, size = [], 0
    if rows:
        yield _batch(rows)


def _batch(rows: list[Sequence[str]]) -> pa.RecordBatch:
    import pyarrow as pa

    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    return pa.record_batch(columns, names=[str(index) for index in range(len(columns))])
