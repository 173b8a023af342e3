"""Refuse an endless line, or endless blank ones, before they fill the memory or the day."""

import io
from typing import IO

from fraudlang.errors import FraudlangError

LONGEST_LINE = 200 * 2**20
_MOST_BLANK_LINES = 3 * 2**20  # more than the CR and LF of every row of a sheet
_MOST_NUMBERS = 2**20  # in one line
_BLANK = b' \t\r\n\0,;|"'
_NUMBERS = b"0123456789.-+eE ,;\t"


class LineLimit(io.BufferedIOBase):
    """Passes bytes on, and counts those since the last line break."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name, self._line = stream, name, 0
        self._blank_lines = self._numbers = 0

    def read(self, size: int | None = -1) -> bytes:
        data = self._stream.read(-1 if size is None else size)
        last = max(data.rfind(b"\n"), data.rfind(b"\r"))
        self._line = self._line + len(data) if last < 0 else len(data) - last - 1
        if self._line > LONGEST_LINE:
            raise FraudlangError(
                f"{self._name} has a line of over {LONGEST_LINE // 2**20} MB, so it is no table "
                "of events. If it is one JSON document, convert it to JSON Lines: jq -c '.[]'"
            )
        if not data.lstrip(_BLANK):
            self._blank_lines += data.count(b"\n") + data.count(b"\r")
        if self._blank_lines > _MOST_BLANK_LINES:
            raise FraudlangError(
                f"{self._name} has millions of blank lines. Remove them, as with: "
                "grep '[[:alnum:]]'"
            )
        are_numbers = last < 0 and not data.lstrip(_NUMBERS)
        self._numbers = self._numbers + sum(map(data.count, b",;\t")) if are_numbers else 0
        if self._numbers > _MOST_NUMBERS:
            raise FraudlangError(
                f"{self._name} has over a million bare numbers in one line, so it is no table of "
                "events. Write one row, or one JSON object, for each event."
            )
        return data

    read1 = read

    def seek(self, offset: int, whence: int = 0) -> int:
        self._line = self._blank_lines = self._numbers = 0
        return self._stream.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
