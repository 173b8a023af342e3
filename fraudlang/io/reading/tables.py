"""Open any table: a CSV, TSV, JSON, Parquet or Excel file, a folder, or rows in memory."""

import codecs
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from compression.zstd import ZstdError
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeGuard

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import match_column
from fraudlang.io.reading.header import SAMPLE_ROWS, distinct_names
from fraudlang.io.reading.json_records import read_objects
from fraudlang.io.reading.memory import check_room
from fraudlang.io.reading.readers import read_contents
from fraudlang.io.reading.records import Contents, Marked, batch_records, check_width
from fraudlang.io.reading.unpacking import Unpacked, unpack
from fraudlang.progress import log

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from fraudlang.io.reading.formats import ColumnFormat

type Records = "str | Path | pd.DataFrame | pa.Table | pa.RecordBatch | Sequence[Mapping[Any, Any]]"

_USUAL_ENCODINGS = {
    "utf-8": "--encoding utf-8",
    "cp1252": '--encoding cp1252 for Excel\'s "CSV" (Windows-1252)',
    "utf-16": '--encoding utf-16 for Excel\'s "Unicode text"',
}


class Row(NamedTuple):
    """Every cell as it was typed. If `problem` is set, the cells are not to be trusted."""

    values: dict[str, str]
    problem: str | None


def is_path(records: Records) -> TypeGuard[str | Path]:
    """Tell the name of a file or folder, or "-", from rows that are in memory."""
    return isinstance(records, str | os.PathLike)


def open_table(
    source: Records,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> Table:
    """Open a table, as a context manager.

    `source` is a file, a folder of documents, "-" for standard input, a pandas DataFrame, an Arrow
    Table or RecordBatch, or a list of dicts. Rows in memory are all kept, in their order.
    `header` says whether a CSV file or a sheet has one. By default its first rows show that.
    """
    if not is_path(source):
        if encoding is not None or sheet is not None:
            raise FraudlangError("Rows in memory take no --encoding or --sheet. Leave them out.")
        with _explained_failures("the table", None):
            name, contents = _read_from_memory(source)
        if not contents.header:
            raise FraudlangError(f"Cannot read {name}: it is empty, with no columns.")
        check_width(len(contents.header), name)
        return Table(name, contents, None, None, ExitStack())
    name = "stdin" if str(source) in ("-", "/dev/stdin") else Path(source).name
    with ExitStack() as stack, _explained_failures(name, encoding):
        _check_encoding(encoding)
        if str(source) != "-" and (folder := Path(source).expanduser()).is_dir():
            from fraudlang.io.reading.documents import read_folder

            return Table(
                name or str(source), read_folder(folder, encoding), None, encoding, ExitStack()
            )
        file = unpack(source, name, stack)
        contents = read_contents(file, name, encoding, sheet, header, stack)
        if not contents.header:
            raise FraudlangError(f"{name} is empty: it has no columns. Check the export.")
        check_width(len(contents.header), name)
        if header is None and not any(contents.header):
            log.info(
                "%s starts with data, so its columns are named column_1 and so on. If its first "
                "row does name them, give --header.",
                name,
            )
        return Table(name, contents, file, encoding, stack.pop_all())


def _read_from_memory(source: object) -> tuple[str, Contents]:
    """Give the name that messages use for the rows, and their contents."""
    given = f"a value of type {type(source).__name__}"
    if isinstance(source, list | tuple):
        strays = [type(item).__name__ for item in source if not isinstance(item, Mapping)]
        if not strays:
            return "the list", read_objects(source, "the list")
        given = f"a list that holds a value of type {strays[0]}"
    # Whoever made a frame has imported its library, so nobody else waits for that.
    elif (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        from fraudlang.io.reading.frames import read_frame

        return "the DataFrame", read_frame(source)
    elif (arrow := sys.modules.get("pyarrow")) and isinstance(
        source, arrow.Table | arrow.RecordBatch
    ):
        from fraudlang.io.reading.frames import read_arrow

        return "the Arrow table", read_arrow(source)
    raise FraudlangError(
        f"Cannot read rows from {given}. Give the name of a file, a pandas DataFrame, an Arrow "
        'table, or a list with a dict for each row, as in [{"text": "Pay now"}].'
    )


class Table:
    """An open table. It is read once, as rows, as batches or whole."""

    def __init__(
        self,
        name: str,
        contents: Contents,
        file: Unpacked | None,
        encoding: str | None,
        stack: ExitStack,
    ) -> None:
        self.name = name
        self.columns = distinct_names(contents.header)
        self._contents = contents
        self._file = file
        self._encoding = encoding
        self._stack = stack
        self._rows_read = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def settle(self, formats: Sequence[ColumnFormat]) -> tuple[ColumnFormat, ...]:
        """Fit the formats to this table, as `settle_formats` does. Call it before reading rows."""
        if not any(each.can_vary and match_column(self.columns, each.name) for each in formats):
            return tuple(formats)
        if self._rows_read or isinstance(self._contents.records, Iterator):
            raise RuntimeError(f"{self.name} cannot be read from its start again")
        from fraudlang.io.reading.settling import settle_formats

        settled = settle_formats(formats, (marked.sound() for marked in self.marked_batches()))
        self._rows_read = 0
        return settled

    def first_rows(self) -> list[dict[str, str]]:
        """Peek at a few sound rows, to choose columns by. Call it before reading rows."""
        rows = [row.values for row in islice(self.rows(), SAMPLE_ROWS) if not row.problem]
        self._rows_read = 0
        return rows

    def rows(self) -> Iterator[Row]:
        with _explained_failures(self.name, self._encoding):
            for cells, problem in self._contents.records:
                self._rows_read += 1
                yield Row(dict(zip(self.columns, cells, strict=True)), problem)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Read Arrow batches, in which typed columns stay typed. A faulty row is an error."""
        return map(self._flawless, self.marked_batches())

    def marked_batches(self) -> Iterator[Marked]:
        """Like `batches`, but a row with a problem is kept and marked."""
        with _explained_failures(self.name, self._encoding):
            for batch, problems in self._contents.batches or batch_records(self._contents.records):
                self._rows_read += batch.num_rows
                yield Marked(batch.rename_columns(self.columns), problems)

    def all_marked_batches(self) -> list[Marked]:
        batches, held = [], 0
        for marked in self.marked_batches():
            batches.append(marked)
            held += marked.batch.nbytes
            check_room(self.name, held, self.fraction_read())
        return batches

    def whole(self) -> pa.Table:
        """Read all of `batches` into one Arrow table."""
        import pyarrow as pa

        if not (batches := list(map(self._flawless, self.all_marked_batches()))):
            raise FraudlangError(f"{self.name} has a header but no rows. Check the export.")
        return pa.Table.from_batches(batches)

    def fraction_read(self) -> float | None:
        """Estimate how far reading has got, from 0 to 1, or give None if that is unknown."""
        if self._contents.row_count:
            return self._rows_read / self._contents.row_count
        return None if not self._file or self._file.on_disk.closed else self._file.fraction_read()

    def _flawless(self, marked: Marked) -> pa.RecordBatch:
        for problem in marked.problems.values():
            raise FraudlangError(f"Cannot read {self.name}: {problem}.")
        return marked.batch


def _check_encoding(encoding: str | None) -> None:
    try:
        b" ".decode(encoding or "utf-8", errors="ignore")
    except LookupError as error:
        raise FraudlangError(
            f"--encoding {encoding!r} is not known. Usual ones are utf-8, cp1252 and utf-16."
        ) from error


def _encoding_advice(failed: str | None, error: UnicodeError) -> str:
    """Name the usual encodings, but none that would fail on the same bytes."""
    start = getattr(error, "object", b"")
    ways = []
    for encoding, way in _USUAL_ENCODINGS.items():
        with suppress(UnicodeError):
            codecs.getincrementaldecoder(encoding)().decode(start)
            ways += [way] * (encoding != codecs.lookup(failed or "utf-8").name)
    if ways:
        return f"Name its encoding: likely {', or '.join(ways)}. Or save it as UTF-8."
    return (
        "Name the encoding of the system that wrote it, such as cp850, cp1250, cp932 or mac-roman. "
        "Failing that, --encoding latin-1 reads any file, though letters beyond a-z may be wrong."
    )


@contextmanager
def _explained_failures(name: str, encoding: str | None) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise FraudlangError(
            f"{name} is not {encoding or 'UTF-8'} text. {_encoding_advice(encoding, error)}"
        ) from error
    except RecursionError as error:
        raise FraudlangError(f"{name} is nested too deeply to read. Flatten it.") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, ZstdError, zipfile.BadZipFile) as error:
        # Decompressors raise OSError too, but without the system's own explanation.
        cause = getattr(error, "strerror", None) or (
            f"it seems damaged or cut short ({error}). Copy or export it again"
        )
        raise FraudlangError(f"Cannot read {name}: {cause}.") from error
