"""Look up how common a word is, which tells a disguised word from an honest oddity.

Frequencies are on the Zipf scale: 7 for `the`, 5 for `cash`, 3 for once in a million words.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from math import prod
from pathlib import Path

import numpy as np

from fraudlang.arrays import unpack_words

type Vocabulary = dict[str, float]

TABLES = Path(__file__).with_name("tables")
COMMON = 3.5
LONGEST_WORD = 20
_MOST_SPELLINGS = 700


@cache
def english() -> Vocabulary:
    return _load("english")


@cache
def other_languages() -> Vocabulary:
    """Load the words of 26 other languages in the Latin alphabet, together."""
    return _load("others")


def frequency(word: str) -> float:
    """Give how common a lower-case word is in English, or 0."""
    return english().get(word, 0)


def is_known(word: str) -> bool:
    return word in english() or word in other_languages()


def cost(word: str, vocabulary: Vocabulary) -> float:
    """Give minus log10 of a lower-case word's probability. An unknown one pays for each letter."""
    return 9 - zipf if (zipf := vocabulary.get(word)) else 6.5 + 0.9 * len(word)


def spellings(options: Sequence[str]) -> Iterable[str]:
    """List every way to take one letter from each of `options`, unless there are too many."""
    if len(options) > LONGEST_WORD or prod(map(len, options)) > _MOST_SPELLINGS:
        return ["".join(letters[0] for letters in options)]
    return map("".join, product(*options))


def commonest(words: Iterable[str]) -> tuple[str, float]:
    """Pick the commonest of some words in English, or else the first, with its frequency."""
    best = max(words, key=lambda word: frequency(word.lower()))
    return best, frequency(best.lower())


def _load(name: str) -> Vocabulary:
    with np.load(TABLES / f"{name}.npz", allow_pickle=False) as saved:
        shared = np.array([tenths / 10 for tenths in range(90)], object)  # to save memory
        return dict(zip(unpack_words(saved["words"]), shared[saved["tenths"]], strict=True))
