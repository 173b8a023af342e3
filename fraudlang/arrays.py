"""The kinds of array that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Booleans = NDArray[np.bool_]
Floats = NDArray[np.floating]
Hashes = NDArray[np.uint64]
Integers = NDArray[np.integer]


def pack_words(words: list[str]) -> NDArray[np.uint8]:
    """For saving beside other arrays. No word may hold a line break."""
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
