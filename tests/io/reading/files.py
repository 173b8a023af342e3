"""Making small files, and reading them back."""

import io
import zipfile

import openpyxl

from fraudlang.io.reading.tables import open_table


def read(path, **options):
    with open_table(path, **options) as table:
        rows = list(table.rows())
    assert [row.problem for row in rows] == [None] * len(rows)
    return [row.values for row in rows]


def read_batches(path):
    with open_table(path) as table:
        return [row for batch in table.batches() for row in batch.to_pylist()]


def zipped(data, names=("events.csv", "__MACOSX/._events.csv")):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


def excel(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
