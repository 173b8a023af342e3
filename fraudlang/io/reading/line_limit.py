"""Refuse an endless line before it fills the memory."""

import io
from typing import IO

from fraudlang.errors import FraudlangError

LONGEST_LINE = 200 * 2**20


class LineLimit(io.BufferedIOBase):
    """Passes bytes on, and counts those since the last line break."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name, self._line = stream, name, 0

    def read(self, size: int | None = -1) -> bytes:
        data = self._stream.read(-1 if size is None else size)
        last = max(data.rfind(b"\n"), data.rfind(b"\r"))
        self._line = self._line + len(data) if last < 0 else len(data) - last - 1
        if self._line > LONGEST_LINE:
            raise FraudlangError(
                f"{self._name} has a line of over {LONGEST_LINE // 2**20} MB, so it is no table "
                "of events. If it is one JSON document, convert it to JSON Lines: jq -c '.[]'"
            )
        return data

    read1 = read

    def seek(self, offset: int, whence: int = 0) -> int:
        self._line = 0
        return self._stream.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
