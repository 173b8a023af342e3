"""Split a table into numbered pieces, which executors read with the local engine's reader."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from fraudlang.engines.spark.cluster import Cluster
from fraudlang.engines.spark.cutting import Span, cut
from fraudlang.engines.spark.files import File
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.delimited import Body
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.records import Contents, Marked, Record
from fraudlang.io.reading.settling import settle_formats
from fraudlang.io.reading.tables import Table, open_table


class Sizes(NamedTuple):
    """A piece's bounds in bytes: enough to be worth a task, and little to lose if one fails."""

    least: int
    most: int


TEXTS, ROWS = Sizes(2**16, 2**23), Sizes(2**20, 2**26)


@dataclass(frozen=True)
class Piece:
    file: File
    span: Span | None
    encoding: str | None
    sheet: str | None
    header: bool | None = None
    columns: tuple[str, ...] = ()
    rows: range = range(0)  # within the span, or else the file
    number: int = 0
    rows_before: int = 0  # in the whole table

    @contextmanager
    def open(self) -> Iterator[Table]:
        with self._unsliced() as table:
            yield self._table(Contents(self.columns, self._records(table), self._batches(table)))

    def numbered_batches(self) -> Iterator[tuple[int, Marked]]:
        """Yield each batch, with the number of rows before it in the whole table."""
        before = self.rows_before
        with self.open() as table:
            for marked in table.marked_batches():
                yield before, marked
                before += marked.batch.num_rows

    def counted(self) -> Piece:
        with self._unsliced() as table:
            count = self._stated_count() or sum(len(each.batch) for each in table.marked_batches())
        columns = tuple(dict.fromkeys([*table.columns, *self.file.constants]))
        return replace(self, columns=columns, rows=range(count))

    def _stated_count(self) -> int | None:
        if not self.file.name.endswith(".parquet"):
            return None
        with suppress(pa.ArrowException, FraudlangError), self.file.open() as stream:
            return pq.read_metadata(stream).num_rows
        return None  # it is only named so

    @contextmanager
    def _unsliced(self) -> Iterator[Table]:
        if self.span is None:
            with (
                self.file.on_disk() as path,
                open_table(
                    path, encoding=self.encoding, sheet=self.sheet, header=self.header
                ) as table,
            ):
                yield table
            return
        start, end, layout = self.span
        with self.file.open() as stream:
            part = stream.get_stream(start, end - start)
            text = io.TextIOWrapper(io.BufferedReader(part), self.encoding or "utf-8", newline="")
            body = Body(text, layout, self.file.name)
            yield self._table(Contents(layout.header, body.records(), body.batches()))

    def _table(self, contents: Contents) -> Table:
        return Table(self.file.name, contents, None, self.encoding, ExitStack())

    def _records(self, table: Table) -> Iterator[Record]:
        for values, problem in islice(table.rows(), self.rows.start, self.rows.stop):
            cells = self.file.constants | values
            yield [cells[name] for name in self.columns], problem

    def _batches(self, table: Table) -> Iterator[Marked]:
        done = 0
        for batch, problems in table.marked_batches():
            first, end = max(self.rows.start - done, 0), min(self.rows.stop - done, len(batch))
            done += len(batch)
            if first < end:
                batch = batch.slice(first, end - first)
                for name in self.file.constants.keys() - set(batch.column_names):
                    value = pa.repeat(self.file.constants[name], len(batch))
                    batch = batch.append_column(name, value)
                faults = {row - first: why for row, why in problems.items() if first <= row < end}
                yield Marked(batch.select(self.columns), faults)
            if done >= self.rows.stop:
                return


class Pieces:
    """The pieces as one table, as far as choosing columns and settling formats need it."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces, self.name, self.columns = pieces, pieces[0].file.name, list(pieces[0].columns)

    def first_rows(self) -> list[dict[str, str]]:
        with self._pieces[0].open() as table:
            return table.first_rows()

    def settle(self, formats: Sequence[ColumnFormat]) -> tuple[ColumnFormat, ...]:
        """Settle formats on the driver, which mostly needs only the first rows."""
        marked = (batch for piece in self._pieces for _, batch in piece.numbered_batches())
        return settle_formats(formats, (batch.sound() for batch in marked))


def survey(
    cluster: Cluster,
    files: Sequence[File],
    sizes: Sizes,
    encoding: str | None,
    sheet: str | None,
    header: bool | None = None,
) -> list[Piece]:
    """Split files into pieces and count their rows, which also stops a bad file early."""
    cores = cluster.cores
    total = sum(file.size for file in files)
    # A multiple of the cores, so that none of them idles through a last round.
    tasks = cores * max(2, -(-total // (sizes.most * cores)))
    size = max(sizes.least, -(-total // tasks))
    spans: dict[str, Sequence[Span | None]] = {}
    if (large := [file for file in files if file.size > size]) and sheet is None:
        cuts = cluster.spread(large).map(partial(cut, size=size, encoding=encoding, header=header))
        found = cluster.collect("Cutting", cuts)
        spans = {file.path: cuts_of_file for file, cuts_of_file in zip(large, found, strict=True)}
    uncounted = [
        Piece(file, span, encoding, sheet, header)
        for file in files
        for span in spans.get(file.path) or [None]
    ]
    counted = cluster.collect("Counting rows", cluster.spread(uncounted).map(Piece.counted))
    pieces: list[Piece] = []
    first, before = counted[0], 0
    for piece in counted:
        if differing := sorted(set(piece.columns) ^ set(first.columns)):
            raise FraudlangError(
                f"{first.file.name} and {piece.file.name} differ in the columns "
                f"{', '.join(repr(name[:40]) for name in differing[:8])}. Every file of a folder "
                "needs the same header. Move any other file out of it."
            )
        # Where a file cannot be cut, several tasks read it from the start and skip to their rows.
        shares = 1 if piece.span else min(cores, -(-piece.file.size // size))
        step = max(1, -(-len(piece.rows) // max(shares, 1)))
        for start in range(0, len(piece.rows), step):
            rows = piece.rows[start : start + step]
            part = replace(piece, columns=first.columns, rows=rows)
            pieces.append(replace(part, number=len(pieces), rows_before=before))
            before += len(rows)
    return pieces or [first]


def row_count(pieces: Sequence[Piece]) -> int:
    return pieces[-1].rows_before + len(pieces[-1].rows)
