"""What the networks see of a word: its form, affixes and shape, as rows of an embedding table."""

import re
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Integers
from fraudlang.language.word_types import word_shape, word_types

UNKNOWN = 0
GLUED = 1  # punctuation with no space before it, which tells a closing quote from an opening one
FIRST_CLUE = 2
CLUES_PER_WORD = 6

_ROW = struct.Struct(f"{CLUES_PER_WORD + 1}i")
_PLAIN_QUOTES = str.maketrans("‘’`“”–—", "'''\"\"--")
_DIGIT = re.compile(r"\d")


def spelling_clues(word: str) -> tuple[str, ...]:
    """List a word's clues. Its form comes first, so that training can hide it."""
    if word.isalpha():
        form = word.lower()
    else:
        word = word.translate(_PLAIN_QUOTES)
        form = _DIGIT.sub("0", word.lower())
    return (
        f"w{form}",
        f"p{form[:3]}",
        f"2{form[-2:]}",
        f"3{form[-3:]}",
        f"4{form[-4:]}",
        f"s{word_shape(word)}",
    )


class Spellings(NamedTuple):
    rows: Integers  # a line per distinct spelling: its clues, then `GLUED` or `UNKNOWN`
    of_word: Integers  # each word's line


class Speller:
    """Turns words into embedding rows, given the clues that training saw often enough."""

    def __init__(self, clues: Sequence[str]) -> None:
        rows = {clue: row for row, clue in enumerate(clues, FIRST_CLUE)}

        @lru_cache(maxsize=50_000)
        def spell(word: str) -> bytes:
            found = [rows.get(clue, UNKNOWN) for clue in spelling_clues(word[:60])]
            return _ROW.pack(*found, UNKNOWN if word[0].isalnum() else GLUED)

        self._spell = spell

    def spell(self, words: Sequence[str], starts: Integers, ends: Integers) -> Spellings:
        types, of_word = word_types(words)
        joined = b"".join(map(self._spell, types))
        glued = np.frombuffer(joined, np.int32).reshape(-1, CLUES_PER_WORD + 1)
        # Punctuation has a second line, for where it is glued.
        is_sign = glued[:, -1] == GLUED
        rows = np.vstack([glued, glued[is_sign]])
        rows[: len(types), -1] = UNKNOWN
        touching = np.flatnonzero(starts[1:] == ends[:-1]) + 1
        signs = touching[is_sign[of_word[touching]]]
        of_word[signs] = len(types) + np.cumsum(is_sign)[of_word[signs]] - 1
        return Spellings(rows, of_word)
