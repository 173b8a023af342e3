"""Hand an unpacked file to the reader of its format."""

import codecs
import io
import re
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.delimited import read_delimited
from fraudlang.io.reading.exports import export_reader, refuse_other_formats
from fraudlang.io.reading.json_records import read_json
from fraudlang.io.reading.line_limit import LineLimit
from fraudlang.io.reading.pickles import read_pickle
from fraudlang.io.reading.records import Contents
from fraudlang.io.reading.unpacking import Unpacked

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"]|\[(?:\s*-?[\d.]+\s*,){8})')
_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson"}
_COMPRESSION = re.compile(r"\.(?:gz|bz2|xz|zst|zip)$")


def read_contents(
    file: Unpacked,
    name: str,
    encoding: str | None,
    sheet: str | None,
    header: bool | None,
    stack: ExitStack,
) -> Contents:
    if file.kind == "workbook":
        from fraudlang.io.reading.documents import read_document
        from fraudlang.io.reading.mail.outlook import is_outlook

        if name.lower().endswith(".msg") or is_outlook(file.stream):
            return read_document(file.stream, name, "mail", encoding)

        from fraudlang.io.reading.workbook import read_workbook

        return read_workbook(file.stream, name, sheet, header)
    if sheet is not None:
        raise FraudlangError(f"{name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if file.kind == "parquet":
        from fraudlang.io.reading.parquet import read_parquet

        return read_parquet(file.stream, name)
    if file.kind == "pickle":
        return read_pickle(file.stream, name)
    start = file.stream.read(8192)
    file.stream.seek(0)
    if start[257:262] == b"ustar" and b"\0" in start[:257]:
        raise FraudlangError(f"{name} is a tar archive. Unpack it, and name the table or folder.")
    if not _COMPRESSION.sub("", name.lower()).endswith((".html", ".htm")):
        refuse_other_formats(start, name)
    # A table is never taken for mail, and a lone .txt file is a list of texts unless it is mail.
    if not _TABLE_SUFFIXES & set(Path(name.lower()).suffixes):
        from fraudlang.io.reading.documents import document_kind, read_document

        if (kind := document_kind(_COMPRESSION.sub("", name), start)) and kind != "text":
            return read_document(file.stream, name, kind, encoding)
    is_utf8 = encoding is None or codecs.lookup(encoding).name == "utf-8"
    limited: Any = LineLimit(file.stream, name)
    text = io.TextIOWrapper(limited, "utf-8-sig" if is_utf8 else encoding, newline="")
    return _read_text(stack.enter_context(text), name, header)


def _read_text(text: IO[str], name: str, header: bool | None) -> Contents:
    start = text.read(2**16)
    text.seek(0)
    if "\0" in start.partition("\n")[0][:200]:
        # UTF-16 with no byte-order mark passes for UTF-8 that is full of NULs.
        raise FraudlangError(
            f"{name} starts with NUL bytes, so it is not a table or not in this encoding. "
            "If it is UTF-16 text, give --encoding utf-16-le or --encoding utf-16-be."
        )
    if read := export_reader(start):
        return read(text, name)
    suffixes = set(Path(name.lower()).suffixes)
    named_json = suffixes & {".json", ".jsonl", ".ndjson"} and not suffixes & {".csv", ".tsv"}
    if named_json or _JSON_START.match(start):
        return read_json(text, name, lines=bool(suffixes & {".jsonl", ".ndjson"}))
    return read_delimited(text, name, header)
