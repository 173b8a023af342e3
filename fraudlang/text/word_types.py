"""Word types: most facts about a word are worked out once for each distinct spelling."""

import re
from collections.abc import Sequence

import numpy as np

from fraudlang.arrays import Integers

_LONG_RUN = re.compile(r"(.)\1{2,}")


def word_types(words: Sequence[str]) -> tuple[list[str], Integers]:
    """The distinct words in order of appearance, and each word's position among them."""
    positions = {word: position for position, word in enumerate(dict.fromkeys(words))}
    return list(positions), np.fromiter(map(positions.__getitem__, words), np.int32, len(words))


def word_shape(word: str) -> str:
    """`Dear` is `Xxx`, `$1,200` is `$d,dd`: runs are cut to two."""
    shape = "".join(
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return _LONG_RUN.sub(r"\1\1", shape)
