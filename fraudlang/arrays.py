"""The kinds of array that pass between modules, and small steps on them."""

import numpy as np
from numpy.typing import NDArray

Booleans = NDArray[np.bool_]
Floats = NDArray[np.floating]
Hashes = NDArray[np.uint64]
Integers = NDArray[np.integer]


def starts_of_runs(ordered: np.ndarray) -> Booleans:
    """Whether each entry differs from the one before."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(values: np.ndarray) -> np.ndarray:
    """In order. For millions of values, many times quicker than `np.unique`, which hashes them."""
    ordered = np.sort(values)
    return ordered[starts_of_runs(ordered)]


def pack_words(words: list[str]) -> NDArray[np.uint8]:
    """For saving beside other arrays. No word may hold a line break."""
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
