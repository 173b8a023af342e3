"""Tell whether a text copies a known one: whole, with edits, or as a passage of a longer text."""

from typing import NamedTuple

import numpy as np

_COPY = 0.45  # of the longer text's pairs of words
_CONTAINED, _FEWEST_CONTAINED = 0.7, 10
_PASSAGE_WORDS, _PASSAGE_SHARE = 30, 0.85


class Copy(NamedTuple):
    kind: str  # "copy" or "passage"
    share: float  # of the known text that is in the new one
    words: range  # of the new text: where most of it is


def find_copy(new: np.ndarray, known: np.ndarray) -> Copy | None:
    """Compare two texts by the hashes of their words."""
    pairs, known_pairs = _pairs(new), set(_pairs(known))
    shared = len(known_pairs.intersection(pairs))
    if shared < min(3, len(known_pairs)):
        return None
    share = shared / len(known_pairs)
    if shared >= _COPY * max(len(known_pairs), len(set(pairs))):
        return Copy("copy", share, range(len(new)))
    is_whole = share >= _CONTAINED and shared >= _FEWEST_CONTAINED
    if not is_whole and shared < _PASSAGE_SHARE * _PASSAGE_WORDS:
        return None
    length = min(len(known), len(pairs)) if is_whole else min(_PASSAGE_WORDS, len(pairs))
    so_far = np.cumsum([0, *(pair in known_pairs for pair in pairs)])
    counts = so_far[length:] - so_far[:-length]
    first = int(counts.argmax())
    if counts[first] < (_CONTAINED * shared if is_whole else _PASSAGE_SHARE * _PASSAGE_WORDS):
        return None
    return Copy("passage", share, range(first, first + length))


def _pairs(words: np.ndarray) -> list[int]:
    wide = words.astype(np.uint64)
    return (wide[:-1] << np.uint64(32) | wide[1:]).tolist() or wide.tolist()
