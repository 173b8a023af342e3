"""Array types that modules share, and a few small operations on them."""

import numpy as np
from numpy.typing import NDArray

Booleans = NDArray[np.bool_]
Floats = NDArray[np.floating]
Hashes = NDArray[np.uint64]
Integers = NDArray[np.integer]

_ODD = np.uint64(0x9E3779B97F4A7C15)


def starts_of_runs(ordered: np.ndarray) -> Booleans:
    """Mark each entry that differs from the one before."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(values: np.ndarray) -> np.ndarray:
    """Sort values and drop repeats. For millions, it is many times quicker than `np.unique`."""
    ordered = np.sort(values)
    return ordered[starts_of_runs(ordered)]


def mix(hashes: Hashes, part: np.ndarray) -> Hashes:
    """Fold one more part into each hash. Saved models hold the results."""
    mixed = hashes ^ part.astype(np.uint64, copy=False)
    mixed *= _ODD
    mixed ^= mixed >> np.uint64(29)
    mixed *= _ODD
    return mixed


def pack_words(words: list[str]) -> NDArray[np.uint8]:
    """Pack words into bytes, to save beside other arrays. No word may hold a line break."""
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
