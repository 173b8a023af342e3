"""List and open the files of a table: one, or a folder of partitions, on a disk or at a URL."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from fraudlang.errors import FraudlangError

_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    system: fs.FileSystem
    path: str
    size: int
    name: str  # for messages
    constants: dict[str, str]  # the columns that folders such as `type=TRANSFER` stand for

    def open(self) -> pa.NativeFile:
        self._check()
        try:
            return self.system.open_input_file(self.path)
        except OSError as error:
            raise FraudlangError(f"Cannot read {self.name}: {error}") from None

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        if isinstance(self.system, fs.LocalFileSystem):
            self._check()
            yield Path(self.path)
            return
        with self.open() as stream, tempfile.TemporaryDirectory() as folder:
            stream.download(str(copy := Path(folder, PurePosixPath(self.path).name)))
            yield copy

    def _check(self) -> None:
        found = self.system.get_file_info(self.path)
        if found.type == fs.FileType.NotFound:
            raise FraudlangError(
                f"An executor cannot find {self.path}. Put it where every machine can read it "
                "under that name."
            )
        if found.is_file and found.size != self.size:
            raise FraudlangError(f"{self.name} changed while it was read. Run again once it rests.")


def is_url(place: str | Path) -> bool:
    return bool(re.match(r"\w+://", str(place)))


def locate(place: str | Path) -> tuple[fs.FileSystem, str]:
    if not is_url(place):
        return fs.LocalFileSystem(), Path(place).expanduser().resolve().as_posix()
    if re.match(r"\w+://[^/]*:.*@", str(place)):
        raise FraudlangError("Give the storage's password in the environment, not in its URL.")
    try:
        system, path = fs.FileSystem.from_uri(re.sub("^s3a:", "s3:", str(place)))
    except (OSError, pa.ArrowException) as error:
        raise FraudlangError(f"Cannot reach {place}: {error}") from None
    return system, path.rstrip("/")


def list_files(place: str | Path, stack: ExitStack) -> list[File]:
    """List a table's files in natural order, without the marks and checksums that Spark adds."""
    if str(place) == "-" or Path(place).is_fifo():
        place = _spooled(place, stack)
    system, root = locate(place)
    try:
        found = system.get_file_info(root)
        if found.type == fs.FileType.NotFound:
            raise FraudlangError(f"There is no file {place}. Check the name and the folder.")
        if found.is_file:
            return [File(system, root, found.size, found.base_name, {})]
        inside = system.get_file_info(fs.FileSelector(root, recursive=True))
    except OSError as error:
        raise FraudlangError(f"Cannot read {place}: {error}") from None
    files = []
    for info in sorted(inside, key=lambda info: _in_natural_order(info.path)):
        name = PurePosixPath(info.path).relative_to(root)
        if info.is_file and info.size and not any(map(_is_hidden, name.parts)):
            pairs = (map(unquote, part.split("=", 1)) for part in name.parts[:-1] if "=" in part)
            constants = {key: "" if value == _NO_VALUE else value for key, value in pairs}
            files.append(File(system, info.path, info.size, str(name), constants))
    if any(_TABLES & set(Path(file.name.lower()).suffixes) for file in files):
        return files
    if not isinstance(system, fs.LocalFileSystem):
        raise FraudlangError(f"{place} holds no CSV, JSON or Parquet files.")
    # Mail and other documents, which the reader takes as one table.
    return [File(system, root, sum(file.size for file in files), found.base_name, {})]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _in_natural_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


def _spooled(place: str | Path, stack: ExitStack) -> Path:
    if str(place) == "-" and sys.stdin.isatty():
        raise FraudlangError("'-' means standard input, but nothing is piped in. Name a file.")
    pipe = sys.stdin.buffer if str(place) == "-" else stack.enter_context(Path(place).open("rb"))  # noqa: SIM115
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fraudlang-")), "stdin")
    with copy.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return copy
