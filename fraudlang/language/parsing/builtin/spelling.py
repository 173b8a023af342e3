"""What the networks see of a word: its form, affixes and shape, as rows of an embedding table."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fraudlang.arrays import Integers
from fraudlang.language.word_types import word_shape, word_types

UNKNOWN = 0
GLUED = 1  # punctuation with no space before it, which tells a closing quote from an opening one
FIRST_CLUE = 2
CLUES_PER_WORD = 6

_PLAIN_QUOTES = str.maketrans("‘’`“”–—", "'''\"\"--")
_DIGIT = re.compile(r"\d")


def spelling_clues(word: str) -> tuple[str, ...]:
    """The word's form comes first, so that training can hide it."""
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


class Speller:
    """Turns words into embedding rows, given the clues that training saw often enough."""

    def __init__(self, clues: Sequence[str]) -> None:
        rows = {clue: row for row, clue in enumerate(clues, FIRST_CLUE)}

        @lru_cache(maxsize=50_000)
        def spell(word: str) -> bytes:
            found = [rows.get(clue, UNKNOWN) for clue in spelling_clues(word[:60])]
            return np.array([*found, UNKNOWN if word[0].isalnum() else GLUED], np.int32).tobytes()

        self._spell = spell

    def rows(self, words: Sequence[str], starts: Integers, ends: Integers) -> Integers:
        """One line per word: its clues, then `GLUED` or `UNKNOWN`."""
        types, type_of_word = word_types(words)
        by_type = np.frombuffer(b"".join(map(self._spell, types)), np.int32)
        rows = by_type.reshape(-1, CLUES_PER_WORD + 1)[type_of_word]
        rows[:, -1] *= starts == np.roll(ends, 1)
        return rows
