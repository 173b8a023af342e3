"""Read Excel workbooks, which have to be held in memory whole."""

import os
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import cell_text
from fraudlang.io.reading.columns import match_column, usual_roles
from fraudlang.io.reading.header import SAMPLE_ROWS, filled_width, find_start
from fraudlang.io.reading.records import Contents, Record, Rereadable

LARGEST_WORKBOOK = 400 * 2**20


def read_workbook(stream: IO[bytes], name: str, sheet: str | None, header: bool | None) -> Contents:
    if _unpacked_size(stream) > LARGEST_WORKBOOK:
        raise FraudlangError(
            f"{name} unpacks to over {LARGEST_WORKBOOK // 2**20} MB, which would have to be held "
            "in memory. Save the sheet as CSV UTF-8."
        )
    stream.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(stream)
        if sheet is None:
            return _main_sheet(workbook, name, header)
        found = match_column(workbook.sheet_names, sheet)
        if found is None:
            raise FraudlangError(
                f"{name} has no sheet {sheet!r}. Give --sheet one of {workbook.sheet_names}."
            )
        return _read_sheet(workbook.get_sheet_by_name(found, load_merged_cells=False), header)
    except CalamineError as error:
        raise FraudlangError(
            f"Cannot read {name} as a workbook: {error}. Save it again, without a password and "
            "without stray cells far from the table."
        ) from error


def _unpacked_size(stream: IO[bytes]) -> int:
    if not zipfile.is_zipfile(stream):
        return stream.seek(0, os.SEEK_END)
    with zipfile.ZipFile(stream) as archive:
        return sum(part.file_size for part in archive.infolist())


def _main_sheet(workbook: CalamineWorkbook, name: str, header: bool | None) -> Contents:
    """Read the only sheet that looks like the table, among covers, notes and empty sheets."""
    sheets = {
        sheet.name: _read_sheet(
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False), header
        )
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    filled = [title for title, contents in sheets.items() if contents.header]
    candidates = [title for title in filled if usual_roles(sheets[title].header)] or filled
    if len(candidates) > 1:
        raise FraudlangError(
            f"{name} has several sheets with data: {filled}. "
            f"Choose one, as in --sheet {candidates[0]!r}."
        )
    return sheets[candidates[0]] if candidates else Contents([], [])


def _read_sheet(sheet: CalamineSheet, header: bool | None) -> Contents:
    rows = sheet.to_python()
    sample = [list(map(cell_text, row)) for row in rows[:SAMPLE_ROWS]]
    if (start := find_start(sample, header)) is None:
        return Contents([], [])
    names, first = start

    def records() -> Iterator[Record]:
        # One stray cell at the foot of a sheet brings a million empty rows.
        below = (row for row in islice(rows, first, None) if row.count("") < len(row))
        body = (list(map(cell_text, row)) for row in below)
        return ((cells, None) for cells in body if filled_width(cells))

    return Contents(names, Rereadable(records), row_count=len(rows) - first)
