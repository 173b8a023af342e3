"""Size up a Parquet file before unpacking it, since a cell may be stored once for many rows."""

import os
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.records import BATCH_BYTES

_HARMLESS = 64 * 2**20
_MOST_GROWTH = 10_000  # times the size on disk
_LONG_CELL = 4096


class Sizes:
    """Estimates unpacked sizes.

    It asks for no column chunk's metadata: where that is damaged, pyarrow ends the process.
    """

    def __init__(self, stream: IO[bytes], file: pq.ParquetFile, name: str) -> None:
        self._file, self._name = file, name
        self._most = max(_HARMLESS, _MOST_GROWTH * stream.seek(0, os.SEEK_END))
        columns = [file.schema.column(place) for place in range(len(file.schema))]
        self._fixed = sum(max(column.length, 0) for column in columns)
        self._texts = [column for column in columns if column.physical_type == "BYTE_ARRAY"]
        self._packed = pq.ParquetFile(
            stream,
            metadata=file.metadata,
            read_dictionary=[column.path for column in self._texts],
            buffer_size=2**20,
            pre_buffer=False,
        )

    def batch_rows(self, index: int) -> int:
        """Choose how many rows of a row group to unpack at once."""
        group = self._file.metadata.row_group(index)
        size, rows = group.total_byte_size, max(group.num_rows, 1)
        self.check(size)
        row = size / rows + self._fixed
        for column in self._texts:
            longest = self._longest(index, column.path)
            if longest <= _LONG_CELL:
                continue
            if column.max_repetition_level or longest * rows > self._most:
                self.check(total := self._total(index, column.path) or longest * rows)
                longest = max(longest, total // rows)
            row += longest
        return max(1, int(BATCH_BYTES / max(row, 1)))

    def check(self, unpacked: int) -> None:
        if unpacked > self._most:
            raise FraudlangError(
                f"{self._name} unpacks to {unpacked / 2**20:,.0f} MB or more, over "
                f"{_MOST_GROWTH:,} times its size, as when a huge cell is repeated. "
                "Save it without that column."
            )

    def _longest(self, index: int, path: str) -> int:
        """Measure a column's longest cell, in the dictionary that comes with its first one."""
        try:
            cells = next(_read(self._packed, index, path, 1), pa.nulls(0))
        except OSError:  # Arrow makes no dictionary of cells that are stored as differences
            return next(_read(self._file, index, path, 1), pa.nulls(0)).nbytes
        lengths = (
            pc.max(pc.binary_length(coded.dictionary)).as_py() for coded in _dictionaries(cells)
        )
        return max(filter(None, lengths), default=0)

    def _total(self, index: int, path: str) -> int | None:
        try:
            return sum(
                pc.sum(pc.binary_length(coded.dictionary).take(coded.indices)).as_py() or 0
                for cells in _read(self._packed, index, path, 1024)
                for coded in _dictionaries(cells)
            )
        except OSError:
            return None


def _read(file: pq.ParquetFile, index: int, path: str, rows: int) -> Iterator[pa.Array]:
    for batch in file.iter_batches(rows, [index], [path], use_threads=False):
        yield from batch.columns


def _dictionaries(cells: pa.Array) -> Iterator[pa.DictionaryArray]:
    if pa.types.is_dictionary(cells.type):
        yield cells
    elif pa.types.is_struct(cells.type):
        for field in cells.flatten():
            yield from _dictionaries(field)
    elif pa.types.is_nested(cells.type):
        yield from _dictionaries(cells.values)
