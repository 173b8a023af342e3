"""Files that are events themselves: text, web pages, mail, and folders of them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.io.reading.mail import (
    LARGEST_MESSAGE,
    Mail,
    decode_labelled,
    looks_like_mail,
    read_mail,
    split_mbox,
)
from fraudlang.io.reading.records import Contents, Record, Rereadable
from fraudlang.progress import log

_HEADER = ("id", "text", "folder", *Mail._fields[2:])
_KINDS = {".txt": "text", ".html": "page", ".htm": "page", ".eml": "mail", ".mbox": "mbox"}
_MAILDIR_FOLDERS = ("cur", "new")


def document_kind(name: str, start: bytes) -> str | None:
    """By extension, or by first bytes for mail, whose files often have none."""
    kind = _KINDS.get(Path(name).suffix.lower())
    if kind is None and looks_like_mail(start):
        return "mbox" if start.startswith(b"From ") else "mail"
    return kind


def read_document(stream: IO[bytes], name: str, kind: str, encoding: str | None) -> Contents:
    def records() -> Iterator[Record]:
        stream.seek(0)
        return _records(stream, name, "", kind, encoding)

    return Contents(_HEADER, Rereadable(records))


def read_folder(folder: Path, encoding: str | None) -> Contents:
    """Every document in it and below it, by name. Hidden files are passed over."""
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
            f"{folder} is a folder with no .txt, .html, .eml, mbox or Maildir files. "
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
    messages = split_mbox(stream) if kind == "mbox" else [stream.read(LARGEST_MESSAGE + 1)]
    for number, raw in enumerate(messages, 1):
        id, text, problem = f"{name}#{number}" if kind == "mbox" else name, "", None
        about = [""] * (len(_HEADER) - 3)
        try:
            if len(raw) > LARGEST_MESSAGE:
                problem = f"it is over {LARGEST_MESSAGE // 2**20} MB"
            elif kind == "text":
                text = raw.decode(encoding or "utf-8").removeprefix("\ufeff")
            elif kind == "page":
                text = decode_labelled(raw, None, encoding, html=True)
            else:
                message_id, text, *about = read_mail(raw, encoding)
                # A place in an mbox changes whenever an earlier message is deleted.
                id = message_id or id if kind == "mbox" else id
        except UnicodeError:
            problem = f"it is not {encoding or 'UTF-8'} text; give its --encoding, such as cp1252"
        except RecursionError:
            problem = "its parts are nested too deeply"
        yield [replace_surrogates(cell) for cell in (id, text, folder, *about)], problem
