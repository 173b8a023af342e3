"""Read CSV and TSV.

Python's `csv` module decides what a file means, since it can report a stray quote where Arrow
would swallow the rows after it. Arrow takes over for stretches that are provably regular.
"""

import csv
import io
from collections import deque
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from fraudlang.errors import FraudlangError
from fraudlang.io.formulas import unguard_formula
from fraudlang.io.reading.header import filled_width
from fraudlang.io.reading.records import (
    BATCH_BYTES,
    Contents,
    Marked,
    Record,
    Rereadable,
    batch_records,
)
from fraudlang.io.reading.separators import NO_SEPARATOR, Layout, find_layout

if TYPE_CHECKING:
    import pyarrow as pa

_LONGEST_CELL = 64 * 2**20
_SAMPLE_CHARACTERS = 2**17


def read_delimited(text: IO[str], name: str, header: bool | None) -> Contents:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    sample = text.readlines(_SAMPLE_CHARACTERS)
    while not any(map(str.strip, sample[-_SAMPLE_CHARACTERS:])) and (
        more := text.readlines(_SAMPLE_CHARACTERS)
    ):
        sample += more
    try:
        layout = find_layout(sample, header, name)
    except csv.Error as error:
        raise FraudlangError(
            f"Cannot read {name}: one of its first rows is over {_LONGEST_CELL // 2**20} MB. "
            "Shorten it, or leave out the column that holds files or images."
        ) from error
    if layout is None:
        return Contents([], [])
    if any("\n" in cell and layout.separator in cell.partition("\n")[2] for cell in layout.header):
        raise FraudlangError(
            f"Cannot read {name}: a quote in the header line runs on into the rows. Close it."
        )

    def body() -> Body:
        text.seek(0)
        for _ in range(layout.lines_before_data):
            text.readline()
        return Body(text, layout, name)

    return Contents(
        layout.header, Rereadable(lambda: body().records()), Rereadable(lambda: body().batches())
    )


class Body:
    """Reads the lines below the header, as records or as Arrow batches."""

    def __init__(self, text: IO[str], layout: Layout, name: str) -> None:
        self._text = text
        self._waiting = deque[str]()
        self._layout = layout
        self._name = name
        self._width = len(layout.header)
        self._lines_done = layout.lines_before_data

    def records(self) -> Iterator[Record]:
        while lines := self._text.readlines(_SAMPLE_CHARACTERS):
            self._waiting.extend(lines)
            yield from self._waiting_records()

    def batches(self) -> Iterator[Marked]:
        while block := self._text.read(BATCH_BYTES):
            block += "" if block.endswith("\n") else self._text.readline()
            batches = self._parse_with_arrow(block)
            if batches is None:
                self._waiting.extend(io.StringIO(block, newline=""))
                yield from batch_records(self._waiting_records())
            else:
                lone_returns = block.count("\r") - block.count("\r\n") if "\r" in block else 0
                self._lines_done += block.count("\n") + lone_returns
                yield from (Marked(batch, {}) for batch in batches)

    def _waiting_records(self) -> Iterator[Record]:
        """Parse the waiting lines, and as many more as their last record needs."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            while line := self._waiting.popleft() if self._waiting else self._text.readline():
                taken.append(line)
                yield line

        def new_reader() -> Iterator[list[str]]:
            separator, spaced = self._layout.separator, self._layout.spaced
            return csv.reader(lines(), delimiter=separator, skipinitialspace=spaced, strict=True)

        reader = new_reader()
        while self._waiting:
            line_number = self._lines_done + 1
            try:
                cells = next(reader)
            except csv.Error:
                cells = self._without_quoting(taken[0], line_number)
                self._waiting.extendleft(reversed(taken[1:]))
                del taken[1:]
                reader = new_reader()
            self._lines_done += len(taken)
            filled = filled_width(cells)
            if "'" in taken[0] or len(taken) > 1:
                cells = list(map(unguard_formula, cells))
            taken.clear()
            # A lone "" is how one-column files write an empty text.
            if filled or (cells == [""] and self._width == 1):
                yield self._fit(cells, line_number)

    def _without_quoting(self, line: str, line_number: int) -> list[str]:
        """Split a line with its quotes as plain text, as in a TSV file written with no quoting."""
        cells = line.rstrip("\r\n").split(self._layout.separator)
        unquoted_format = self._layout.separator in ("\t", NO_SEPARATOR)
        if unquoted_format and len(cells) == self._width and len(line) < _LONGEST_CELL:
            return cells
        raise FraudlangError(
            f"Cannot read {self._name}: the row at line {line_number:,} has a quote that is not "
            f"closed, or a cell over {_LONGEST_CELL // 2**20} MB. "
            'Close the quote, and write any quote inside a quoted cell twice ("").'
        )

    def _fit(self, cells: list[str], line_number: int) -> Record:
        """Pad or cut a row to the header's width. Cutting off a filled cell is a problem."""
        if len(cells) <= self._width:
            return cells + [""] * (self._width - len(cells)), None
        if self._layout.separator == NO_SEPARATOR:
            return [NO_SEPARATOR.join(cells)], None
        problem = None
        if filled_width(cells) > self._width:
            problem = (
                f"line {line_number:,} has {len(cells)} cells but the header has {self._width}; "
                f"put quotes around cells that hold {self._layout.separator!r}"
            )
        return cells[: self._width], problem

    def _parse_with_arrow(self, block: str) -> list[pa.RecordBatch] | None:
        """Parse a block quickly. Give None unless every row is complete, filled and well quoted."""
        import pyarrow as pa
        import pyarrow.compute
        import pyarrow.csv

        separator = self._layout.separator
        if self._layout.spaced or separator not in ",\t;|" or block.startswith("\ufeff"):
            return None
        data = block.encode()
        if b'"' in data:
            cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{separator}]*)'
            well_quoted = rf"\A{cell}(?:[\r\n{separator}]{cell})*\z"
            whole = pa.array([data], pa.binary())
            if not pa.compute.match_substring_regex(whole, well_quoted)[0].as_py():
                return None
        names = [str(index) for index in range(self._width)]
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(data),
                pa.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                pa.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        # The first few columns mostly prove that no row is empty.
        filled = pa.scalar(0)
        for column in table.columns:
            lengths = pa.compute.binary_length(pa.compute.utf8_trim_whitespace(column))
            filled = pa.compute.add(filled, lengths)
            if pa.compute.min(filled).as_py():
                return [
                    _unguarded(batch) if b"'" in data else batch for batch in table.to_batches()
                ]
        return None


def _unguarded(batch: pa.RecordBatch) -> pa.RecordBatch:
    import pyarrow as pa
    import pyarrow.compute as pc

    columns = batch.columns
    for position, column in enumerate(columns):
        if (marked := pc.starts_with(column, "'")).true_count:
            cells = pa.array(map(unguard_formula, column.filter(marked).to_pylist()), pa.string())
            columns[position] = pc.replace_with_mask(column, marked, cells)
    return pa.record_batch(columns, schema=batch.schema)
