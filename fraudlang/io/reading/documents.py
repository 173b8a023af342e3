"""Read files that are events themselves: text, web pages, mail, and folders of them."""

import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.io.reading.charsets import decode_labelled, decode_page
from fraudlang.io.reading.mail.headers import header_names, is_mail
from fraudlang.io.reading.mail.mbox import LARGEST_MESSAGE, is_mbox, split_mbox
from fraudlang.io.reading.mail.message import Mail, read_mail
from fraudlang.io.reading.mail.outlook import OLE_MARK, DamagedMessage
from fraudlang.io.reading.records import Contents, Record, Rereadable
from fraudlang.progress import log

_HEADER = ("id", "text", "folder", *Mail._fields[2:])
_KINDS = {".txt": "text", ".html": "page", ".htm": "page", ".mbox": "mbox", ".emlx": "apple"}
_KINDS |= dict.fromkeys((".eml", ".msg"), "mail")
_MAILDIR_FOLDERS = ("cur", "new")
_MAIL_STORE = b"!BDN"


def document_kind(name: str, start: bytes) -> str | None:
    """Tell a document's kind by its extension, or by its first bytes if it is mail."""
    if start.startswith(_MAIL_STORE) and b"\0" in start:
        raise FraudlangError(
            f"{name} is an Outlook data file (.pst or .ost). Convert it with `readpst -e -o FOLDER "
            "FILE`, from the package pst-utils or libpst, and name that folder."
        )
    suffix, text = Path(name).suffix.lower(), decode_labelled(start, None)
    kind = _KINDS.get(suffix)
    if suffix == ".msg" and not start.startswith(OLE_MARK):  # other programs use the name too
        kind = None
    names = header_names(text)  # a line of JSON has a colon too
    has_headers = names and all(re.fullmatch(r"[\w.-]+", header) for header in names)
    if (kind is None and has_headers) or (kind in (None, "text", "mail") and is_mail(text)):
        return "mbox" if is_mbox(start) else "mail"
    return kind


def read_document(stream: IO[bytes], name: str, kind: str, encoding: str | None) -> Contents:
    def records() -> Iterator[Record]:
        stream.seek(0)
        return _records(stream, name, "", kind, encoding)

    return Contents(_HEADER, Rereadable(records))


def read_folder(folder: Path, encoding: str | None) -> Contents:
    """Read every document in a folder and below it, in order of name. Hidden files are skipped."""
    documents, others = [], []
    for path in _files(folder):
        with path.open("rb") as stream:
            kind = document_kind(path.name, stream.read(8192))
        if kind := "mail" if _in_maildir(path) else kind:
            documents.append((path, kind))
        else:
            others.append(path.name)
    if not documents:
        raise FraudlangError(
            f"{folder} is a folder with no .txt, .html, .eml, .msg, mbox or Maildir files. "
            "If it holds a table, name that file; for a table in partitions, add --engine spark."
        )
    if others:
        log.info(f"Passed over {len(others):,} files of other kinds, such as %r.", others[0])

    def records() -> Iterator[Record]:
        for path, kind in documents:
            place = path.relative_to(folder)
            if _in_maildir(path):  # reading a message moves it, and adds flags to its name
                place = place.parent.parent / place.name.partition(":")[0]
            parent = place.parent.as_posix() if place.parent.name else ""
            with path.open("rb") as stream:
                yield from _records(stream, place.as_posix(), parent, kind, encoding)

    has_mbox = any(kind == "mbox" for _, kind in documents)
    return Contents(_HEADER, Rereadable(records), row_count=None if has_mbox else len(documents))


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        is_maildir = set(_MAILDIR_FOLDERS) <= set(folders)
        # A Maildir's own folders are hidden ones, and its `tmp` holds unfinished mail.
        folders[:] = sorted(
            name for name in folders if (name != "tmp" if is_maildir else not name.startswith("."))
        )
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _in_maildir(path: Path) -> bool:
    return path.parent.name in _MAILDIR_FOLDERS and all(
        path.parent.with_name(name).is_dir() for name in _MAILDIR_FOLDERS
    )


def _records(
    stream: IO[bytes], name: str, folder: str, kind: str, encoding: str | None
) -> Iterator[Record]:
    messages = split_mbox(stream) if kind == "mbox" else iter([stream.read(LARGEST_MESSAGE + 1)])
    first = list(islice(messages, 2))
    # One saved message may start with the line that separates those of an mbox.
    is_box = kind == "mbox" and (len(first) > 1 or not name.lower().endswith((".eml", ".txt")))
    for number, raw in enumerate(chain(first, messages), 1):
        id, text, problem = f"{name}#{number}" if is_box else name, "", None
        about = [""] * (len(_HEADER) - 3)
        try:
            if len(raw) > LARGEST_MESSAGE:
                problem = f"it is over {LARGEST_MESSAGE // 2**20} MB"
            elif kind == "text":
                text = raw.decode(encoding or "utf-8").removeprefix("\ufeff")
            elif kind == "page":
                text = decode_page(raw, None, encoding)
            else:
                message_id, text, *about = read_mail(_unwrapped(raw, kind), encoding)
                # A place in an mbox changes whenever an earlier message is deleted.
                id = message_id or id if is_box else id
        except UnicodeError:
            problem = f"it is not {encoding or 'UTF-8'} text; give its --encoding, such as cp1252"
        except RecursionError:
            problem = "its parts are nested too deeply"
        except DamagedMessage:
            problem = "it is a damaged Outlook message; save it again, as .msg or .eml"
        yield [replace_surrogates(cell) for cell in (id, text, folder, *about)], problem


def _unwrapped(raw: bytes, kind: str) -> bytes:
    """Strip the length that Apple Mail writes before a message, and its notes after it."""
    if kind == "apple" and (length := re.match(rb"(\d{1,10}) *\r?\n", raw)):
        return raw[length.end() :][: int(length[1])]
    return raw
