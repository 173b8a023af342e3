"""Open a file or a pipe as seekable bytes, with any compression undone."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
from compression import zstd
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.pickles import is_pickle

Kind = Literal["text", "parquet", "workbook", "pickle"]
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_MOST_LAYERS = 4
_LARGEST_COPY = 2**30


class Unpacked(NamedTuple):
    stream: IO[bytes]
    kind: Kind
    # The file that `stream` draws on. Its position measures progress.
    on_disk: IO[bytes]

    def fraction_read(self) -> float:
        size = os.fstat(self.on_disk.fileno()).st_size
        return min(self.on_disk.tell() / size, 1.0) if size else 1.0


def unpack(source: str | Path, name: str, stack: ExitStack) -> Unpacked:
    """Undo any compression, and tell the kind of file.

    It goes by the first bytes, since pipes have no extension and downloads often a wrong one.
    """
    stream = on_disk = _open_seekable(source, stack)
    for _ in range(_MOST_LAYERS):
        start = stream.read(10)
        stream.seek(0)
        opened: Any
        if start.startswith(b"\x1f\x8b"):
            opened = gzip.GzipFile(fileobj=stream, mode="rb")
        elif start.startswith(b"BZh") and start[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
            opened = bz2.BZ2File(stream)
        elif start.startswith(b"\xfd7zXZ\0"):
            opened = lzma.LZMAFile(stream)  # noqa: SIM115 (closed by the stack)
        elif start.startswith(b"\x28\xb5\x2f\xfd"):
            opened = zstd.ZstdFile(stream)
        elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if _WORKBOOK_PARTS & set(archive.namelist()):
                return _for_random_access(stream, "workbook", name, on_disk, stack)
            opened = _only_member(archive, name)
        elif start.startswith(b"\xd0\xcf\x11\xe0"):
            return _for_random_access(stream, "workbook", name, on_disk, stack)
        elif start.startswith(b"PAR1") and not start.isalnum():
            return _for_random_access(stream, "parquet", name, on_disk, stack)
        elif is_pickle(start) or name.lower().endswith((".pkl", ".pickle")):
            return Unpacked(stream, "pickle", on_disk)
        else:
            return Unpacked(stream, "text", on_disk)
        stream = stack.enter_context(opened)
    raise FraudlangError(f"{name} is compressed many times over. Unpack it first.")


def _open_seekable(source: str | Path, stack: ExitStack) -> IO[bytes]:
    if str(source) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise FraudlangError("'-' means standard input, but nothing is piped in. Name a file.")
        return _spool(sys.stdin.buffer, stack)
    path = Path(source).expanduser()
    if not path.exists():
        raise FraudlangError(f"There is no file {source}. Check the name and the folder.")
    stream = stack.enter_context(path.open("rb"))
    return stream if stream.seekable() else _spool(stream, stack)


def _spool(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (closed by the stack)
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _for_random_access(
    stream: IO[bytes], kind: Kind, name: str, on_disk: IO[bytes], stack: ExitStack
) -> Unpacked:
    stream.seek(0)
    if stream is not on_disk:  # Each seek back would decompress from the start again.
        if stream.seek(_LARGEST_COPY) == _LARGEST_COPY:
            raise FraudlangError(
                f"{name} unpacks to over {_LARGEST_COPY // 2**30} GB, and its format cannot be "
                "read as a stream. Unpack it first."
            )
        stream.seek(0)
        stream = _spool(stream, stack)
    return Unpacked(stream, kind, stream)


def _only_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    # macOS adds hidden files of its own to every archive.
    members = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise FraudlangError(
            f"{name} holds {len(members)} files, not one: {members[:10]}. "
            "Unzip it and name the table or folder."
        )
    try:
        return archive.open(members[0])
    except RuntimeError as error:
        raise FraudlangError(
            f"{name} has a password or an unusual compression method. Unzip it first."
        ) from error
