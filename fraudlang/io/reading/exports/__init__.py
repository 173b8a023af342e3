"""Recognise the text formats of particular programs, to read them or refuse them by name."""

import re
from collections.abc import Callable
from typing import IO

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.exports import arff, fasttext, sms_backup, whatsapp
from fraudlang.io.reading.records import Contents

type Reader = Callable[[IO[str], str], Contents]

_READERS: dict[re.Pattern[str], Reader] = {
    arff.START: arff.read_arff,
    fasttext.START: fasttext.read_fasttext,
    sms_backup.START: sms_backup.read_sms_backup,
    whatsapp.START: whatsapp.read_whatsapp,
}
_FROM_BANK = "Download the statement as CSV instead."
_PANDAS = "Convert it in Python: pandas.{}(FILE).to_csv('table.csv', index=False)"
# By how a file starts: what it is, and the way to a table.
_OTHER_FORMATS = {
    rb"OFXHEADER|(?:<\?[^>]*>\s*)*<OFX>": ("an OFX statement", _FROM_BANK),
    rb"!Type:|!Account\s": ("a QIF statement", _FROM_BANK),
    rb"(?:\{1:F01|:20:)(?s:.*)\n:25:": ("an MT940 statement", _FROM_BANK),
    rb"<\?xml(?s:.*)iso:20022": ("an ISO 20022 statement in XML", _FROM_BANK),
    rb"(?i:<!doctype html|<html|<table)|<\?xml(?s:.*)office:spreadsheet": (
        "a web page, or a sheet saved as one",
        "Open it in a spreadsheet and save it as CSV, or to score the page, name it .html.",
    ),
    rb"<stata_dta>": ("a Stata file", _PANDAS.format("read_stata")),
    rb"<\?xml(?!(?s:.*)<smses)|<(?!smses)(\w+)[^<>]*>\s*\n\s+<\w+[ >]": (
        "XML",
        _PANDAS.format("read_xml"),
    ),
    rb"%PDF-": ("a PDF", "Export its table as CSV, or put its text in a folder: pdftotext FILE"),
    rb"\{\\rtf": ("an RTF document", "Save it as plain text."),
    rb"SQLite format 3\0": (
        "an SQLite database",
        "Export a table: sqlite3 -header -csv FILE 'select * from TABLE' > table.csv",
    ),
    rb"--\s*(?:--\s*)?(?:MySQL|MariaDB|PostgreSQL database|phpMyAdmin SQL) [dD]ump": (
        "an SQL dump",
        "Load it into its database, and export a table as CSV.",
    ),
    rb"ARROW1\0": ("a Feather file", _PANDAS.format("read_feather")),
    rb"ORC[\0-\x08\n\x11]": ("an ORC file", _PANDAS.format("read_orc")),
    rb"Obj\x01": ("an Avro file", "Export it as Parquet or JSON Lines."),
    rb"\$FL[23]@": ("an SPSS file", "Save it as CSV."),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR archive", "Unpack it, and name the table or folder."),
    rb"BEGIN:V(?:CARD|MSG)": ("a vCard or vMessage file", "Export it as CSV instead."),
    rb"[-+]?\d+(?: \d+:[-+.\de]+){2,} *\r?\n": (
        "a LIBSVM file",
        "Load it with scikit-learn's load_svmlight_file, and save it as CSV.",
    ),
}


def export_reader(start: str) -> Reader | None:
    """Pick the reader for a file by how it starts. None means CSV or JSON."""
    return next((read for pattern, read in _READERS.items() if pattern.match(start)), None)


def refuse_other_formats(start: bytes, name: str) -> None:
    """Raise an error that names a known unreadable format, and the way to convert it."""
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    for pattern, (kind, cure) in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise FraudlangError(f"{name} is {kind}, which is not read as a table. {cure}")
