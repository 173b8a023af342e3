"""Settle a file's decimal mark and its order of day and month, once for the whole file.

`1.250` and `03/04/2024` can be read two ways. `12,50` and `13/04/2024` cannot, so they decide.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from fraudlang.io.reading import dates, numbers
from fraudlang.io.reading.columns import match_column
from fraudlang.io.reading.formats import (
    ColumnFormat,
    arrow_cells,
    filled_texts,
    holds_dates,
    holds_numbers,
)

_FIRST_ROWS = 1000
_SAFE_LEAD = 10  # more deciding cells than typing errors explain


def settle_formats(
    formats: Sequence[ColumnFormat], batches: Iterable[pa.RecordBatch]
) -> tuple[ColumnFormat, ...]:
    """Give each format the decimal mark or day order that most of its deciding cells show.

    A format stays as it is on a tie, and where its column is absent or holds categories. Reading
    stops after row 1,000, 2,000, 4,000 and so on, as soon as no column is in doubt. A column with
    no deciding cell is read to its end, since the last row may show what `1.250` meant, unless it
    has only whole numbers so far and another column has shown the same mark as its own.
    """
    votes = [_Votes(column) for column in formats]
    if in_doubt := [vote for vote in votes if vote.format.can_vary]:
        for batch, at_checkpoint in _cut_at_checkpoints(batches):
            for vote in in_doubt:
                vote.count(batch)
            marks = {vote.result().decimal for vote in votes if vote.is_sure and vote.has_marks}
            in_doubt = [
                vote
                for vote in in_doubt
                if not (vote.needless or (at_checkpoint and (vote.is_sure or vote.fits(marks))))
            ]
            if not in_doubt:
                break
    return tuple(vote.result() for vote in votes)


class _Votes:
    """What the cells of one column have shown so far."""

    def __init__(self, column: ColumnFormat) -> None:
        self.format = column
        self.lead = 0  # of a decimal point over a comma, or of the day first over the month
        self.needless = False  # whether the column is absent or typed
        self.has_marks = False  # in numbers
        self._dotted_dates = False

    @property
    def is_sure(self) -> bool:
        return abs(self.lead) >= _SAFE_LEAD

    def fits(self, marks: set[str]) -> bool:
        """Whether it holds whole numbers, and expects the decimal mark that the others have."""
        return (
            self.format.kind == "number" and not self.has_marks and marks == {self.format.decimal}
        )

    def count(self, batch: pa.RecordBatch) -> None:
        if (name := match_column(batch.schema.names, self.format.name)) is None:
            self.needless = True
            return
        cells = arrow_cells(batch[name])
        if holds_numbers(cells) or holds_dates(cells):
            self.needless = True
            # `Table.rows` writes typed numbers with a point.
            self.lead = int(self.format.kind == "number" and holds_numbers(cells))
        elif self.format.kind == "date":
            texts = filled_texts(cells)
            for_day, for_month = dates.order_votes(texts)
            self.lead += for_day - for_month
            if self.format.day_first is None:
                self._dotted_dates |= dates.has_dotted_dates(texts)
        elif not pa.types.is_string(cells.type) or numbers.may_have_marks(cells):
            texts = filled_texts(cells)
            self.has_marks = self.has_marks or bool(numbers.matches(texts, "[.,]").any())
            for_point, for_comma = numbers.mark_votes(texts)
            self.lead += for_point - for_comma

    def result(self) -> ColumnFormat:
        if not self.lead:
            return replace(self.format, day_first=True) if self._dotted_dates else self.format
        if self.format.kind == "date":
            return replace(self.format, day_first=self.lead > 0)
        return replace(self.format, decimal="." if self.lead > 0 else ",")


def _cut_at_checkpoints(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, bool]]:
    """Yield the rows, cut at fixed counts, so that the batches' own sizes decide nothing."""
    done, checkpoint = 0, _FIRST_ROWS
    for batch in batches:
        while len(batch):
            part, batch = batch[: checkpoint - done], batch[checkpoint - done :]
            done += len(part)
            yield part, done == checkpoint
            if done == checkpoint:
                checkpoint *= 2
