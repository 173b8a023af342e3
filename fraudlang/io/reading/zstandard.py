"""Zstandard as a file that can seek, as the standard library's decompressors can."""

import io
import os
from typing import IO, Any

import pyarrow as pa

_STEP = 2**20


class ZstandardFile(io.RawIOBase):
    """Seeking back unpacks from the start again."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._packed = packed
        self._unpackers: list[pa.NativeFile] = []  # kept, since one that is dropped closes `packed`
        self._rewind()

    def readinto(self, buffer: Any) -> int:
        count = self._unpackers[-1].readinto(buffer)
        self._position += count
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        while whence == os.SEEK_END and self.read(_STEP):
            pass
        target = offset if whence == os.SEEK_SET else self._position + offset
        if target < self._position:
            self._rewind()
        while self._position < target and self.read(min(target - self._position, _STEP)):
            pass
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def _rewind(self) -> None:
        self._packed.seek(0)
        self._unpackers.append(pa.CompressedInputStream(self._packed, "zstd"))
        self._position = 0
