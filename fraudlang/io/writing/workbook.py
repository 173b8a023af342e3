"""Write Excel workbooks, in which text is never a formula or a link."""

import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from decimal import Decimal
from typing import IO
from zipfile import ZipFile

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import cell_text
from fraudlang.io.writing.values import WriteRow

MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_767
# Excel keeps 15 digits, so longer numbers, which are mostly ids, go in as text.
_LARGEST_NUMBER = 10**15


@contextmanager
def workbook_rows(stream: IO[bytes], names: Sequence[str]) -> Iterator[WriteRow]:
    with tempfile.TemporaryDirectory() as scratch:
        workbook = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        line = 0

        def write(row: Sequence[object]) -> None:
            nonlocal line
            if line > MOST_ROWS:
                raise FraudlangError(
                    f"An Excel sheet holds {MOST_ROWS:,} rows, and there are more. "
                    "Give --output a .csv or .parquet file."
                )
            for column, value in enumerate(row):
                if isinstance(value, bool):
                    sheet.write_boolean(line, column, value)
                elif (
                    isinstance(value, int | float | Decimal) and abs(float(value)) < _LARGEST_NUMBER
                ):
                    sheet.write_number(line, column, float(value))
                elif isinstance(value, date) and not getattr(value, "tzinfo", None):
                    style = moment if isinstance(value, datetime) else day
                    sheet.write_datetime(line, column, value, style)
                elif value is not None:
                    sheet.write_string(line, column, _cell_string(value))
            line += 1

        try:
            write(names)
            yield write
            _pack(workbook)
        finally:
            for scratch_file in (sheet.row_data_fh, sheet.fh):  # still open after a failure
                with suppress(OSError):
                    scratch_file.close()


def _pack(workbook: Workbook) -> None:
    try:
        workbook.close()
    except FileCreateError as error:
        cause = error.args[0]
        # XlsxWriter leaves its archive open, which would complain when it is collected.
        for frame, _ in traceback.walk_tb(cause.__traceback__):
            for value in frame.f_locals.values():
                if isinstance(value, ZipFile):
                    with suppress(OSError, ValueError):
                        value.close()
        raise cause from None


def _cell_string(value: object) -> str:
    text = cell_text(value)
    if text.startswith("<r>") and text.endswith("</r>"):
        text += " "  # XlsxWriter would take it for its own rich-text XML, and not escape it.
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"
