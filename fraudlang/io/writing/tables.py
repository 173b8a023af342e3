"""Write any table: to a file in the format of its extension, to a pipe or to a terminal."""

import bz2
import gzip
import io
import lzma
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from compression import zstd
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from fraudlang.errors import FraudlangError
from fraudlang.io.writing.atomic import (
    STANDARD_OUTPUT,
    explain_write_failures,
    is_stream,
    replace_when_done,
)
from fraudlang.io.writing.terminal import terminal_rows
from fraudlang.io.writing.text_formats import delimited_rows, json_array_rows, json_lines_rows
from fraudlang.io.writing.values import WriteRow, WriteRowOrBatch, plain_value

_TEXT_FORMATS: dict[str, Callable[[IO[str], list[str]], AbstractContextManager[WriteRow]]] = {
    ".csv": partial(delimited_rows, separator=","),
    ".tsv": partial(delimited_rows, separator="\t"),
    ".json": json_array_rows,
    ".jsonl": json_lines_rows,
    ".ndjson": json_lines_rows,
}
_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # No name or time in the header: the same rows give the same bytes.
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": lambda stream: bz2.BZ2File(stream, "wb"),
    ".xz": lambda stream: lzma.LZMAFile(stream, "wb"),  # noqa: SIM115 (closed by the caller)
    ".zst": lambda stream: zstd.ZstdFile(stream, "wb"),
}


class Output:
    def __init__(self, name: str, kinds: Iterable[type], write_row: WriteRow) -> None:
        self._name = name
        self._kinds = list(kinds)
        self._write_row = write_row

    def write(self, rows: Iterable[Sequence[object]]) -> None:
        """Append rows, each with one value per column. None and NaN are empty cells."""
        for row in rows:
            values = [plain_value(*pair) for pair in zip(row, self._kinds, strict=True)]
            with explain_write_failures(self._name):
                self._write_row(values)

    def write_batch(self, batch: Any) -> None:
        """Append an Arrow batch, with the same result as `write` gives for its rows."""
        import pyarrow as pa
        import pyarrow.compute as pc

        types = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
        as_declared = batch.schema.types == [types.get(kind) for kind in self._kinds]
        if not (as_declared and isinstance(self._write_row, WriteRowOrBatch)):
            self.write(zip(*(column.to_pylist() for column in batch.columns), strict=True))
        elif batch.num_rows:
            columns = [
                pc.if_else(pc.is_nan(column), None, column) if kind is float else column
                for column, kind in zip(batch.columns, self._kinds, strict=True)
            ]
            with explain_write_failures(self._name):
                self._write_row.batch(pa.record_batch(columns, names=batch.column_names))


@contextmanager
def open_output(
    path: str | Path | None,
    columns: Mapping[str, type],
    *,
    as_json: bool = False,
    private: bool = False,
) -> Iterator[Output]:
    """Open a table for writing; None or "-" is standard output, as JSON on request.

    The columns' types are str, float, int, bool, or `object` for values of any type. A file
    appears only when the block ends without an error. With `private`, a new file is for its
    owner alone.
    """
    to_stdout = path is None or str(path) in ("-", "/dev/stdout")
    name = STANDARD_OUTPUT if to_stdout else str(path)
    stack = ExitStack()
    try:
        with explain_write_failures(name):
            if to_stdout:
                write_row = _open_stdout(columns, as_json, stack)
            else:
                write_row = _open_file(Path(name), columns, private, stack)
        yield Output(name, columns.values(), write_row)
    except BaseException:
        # On a full disk closing fails too, which must not hide the first error.
        with suppress(OSError, FraudlangError), explain_write_failures(name):
            stack.__exit__(*sys.exc_info())
        raise
    # Only now, so that the caller's own OSErrors are not blamed on the output.
    with explain_write_failures(name):
        stack.close()


def _open_stdout(columns: Mapping[str, type], as_json: bool, stack: ExitStack) -> WriteRow:
    if sys.stdout.isatty() and not as_json:
        return stack.enter_context(terminal_rows(columns))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # As in a file, whatever the locale.
    stack.callback(sys.stdout.flush)
    return stack.enter_context(
        _TEXT_FORMATS[".json" if as_json else ".csv"](sys.stdout, list(columns))
    )


def _open_file(
    path: Path, columns: Mapping[str, type], private: bool, stack: ExitStack
) -> WriteRow:
    extension, compression = _format_of(path)
    draft = stack.enter_context(replace_when_done(path, private=private))
    stream = stack.enter_context(draft.open("wb"))
    if extension == ".parquet":
        from fraudlang.io.writing.parquet import parquet_rows

        return stack.enter_context(parquet_rows(stream, columns))
    if extension == ".xlsx":
        from fraudlang.io.writing.workbook import workbook_rows

        return stack.enter_context(workbook_rows(stream, list(columns)))
    if compression:
        stream = _COMPRESSORS[compression](stream)
    text = stack.enter_context(io.TextIOWrapper(stream, "utf-8", newline=""))
    return stack.enter_context(_TEXT_FORMATS[extension](text, list(columns)))


def _format_of(path: Path) -> tuple[str, str | None]:
    last, before = path.suffix.lower(), Path(path.stem).suffix.lower()
    if last in _COMPRESSORS and before in _TEXT_FORMATS:
        return before, last
    if last in (*_TEXT_FORMATS, ".parquet", ".xlsx"):
        return last, None
    if is_stream(path):
        return ".csv", None
    raise FraudlangError(
        f"Cannot tell a format from the name {path}. End --output with .csv, .tsv, .json or .jsonl "
        "(and .gz, .bz2, .xz or .zst to compress them), or with .parquet or .xlsx."
    )
