"""What the reader of each format hands over: a header, and records of text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from fraudlang.errors import FraudlangError

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_BYTES = 4 * 2**20
_MOST_COLUMNS = 16_384  # as in a spreadsheet

# One cell for each column, and what is wrong with the row, if anything.
Record = tuple[Sequence[str], str | None]


class Marked(NamedTuple):
    """A batch, and what is wrong with any of its rows, by position."""

    batch: pa.RecordBatch
    problems: dict[int, str]

    def sound(self) -> pa.RecordBatch:
        """Leave out the rows with a problem, whose cells may be in the wrong columns."""
        if not self.problems:
            return self.batch
        return self.batch.filter([row not in self.problems for row in range(len(self.batch))])


@dataclass
class Rereadable[Item]:
    """An iterable that calls `read` for each pass. Starting a pass ends the one before it."""

    read: Callable[[], Iterator[Item]]

    def __iter__(self) -> Iterator[Item]:
        return self.read()


@dataclass
class Contents:
    """A table's header and rows. `records` and `batches` are lazy views: use one at a time."""

    header: Sequence[str]
    records: Iterable[Record]
    # Only where the format has a quicker way to Arrow than through `records`.
    batches: Iterable[Marked] | None = None
    # Only where the position in the file says nothing about progress.
    row_count: int | None = None


def check_width(columns: int, name: str) -> None:
    if columns > _MOST_COLUMNS:
        raise FraudlangError(
            f"{name} has over {_MOST_COLUMNS:,} columns. Save only those that you need, with one "
            "row, or one object, for each event."
        )


def batch_records(records: Iterable[Record]) -> Iterator[Marked]:
    """Gather records into batches of string columns, named by position."""
    rows: list[Sequence[str]] = []
    size, problems = 0, {}
    for cells, problem in records:
        if problem:
            problems[len(rows)] = problem
        rows.append(cells)
        size += sum(map(len, cells)) + 16 * len(cells)
        if size >= BATCH_BYTES:
            yield Marked(_batch(rows), problems)
            rows, size, problems = [], 0, {}
    if rows:
        yield Marked(_batch(rows), problems)


def _batch(rows: list[Sequence[str]]) -> pa.RecordBatch:
    import pyarrow as pa

    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    return pa.record_batch(columns, names=[str(index) for index in range(len(columns))])
