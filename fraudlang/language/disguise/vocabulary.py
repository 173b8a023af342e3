"""Look up how common a word is, which tells a disguised word from an honest oddity.

Frequencies are on the Zipf scale: 7 for `the`, 5 for `cash`, 3 for once in a million words.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from fraudlang.arrays import unpack_words

type Vocabulary = Mapping[str, float]

TABLES = Path(__file__).with_name("tables")
COMMON = 3.5
LONGEST_WORD = 20
_MOST_SPELLINGS = 700


class _SortedVocabulary(Mapping[str, float]):
    """Loads ten times sooner than a dict, for a large vocabulary that few words are sought in."""

    def __init__(self, words: list[str], tenths: bytes) -> None:
        self._words, self._tenths = words, tenths

    def get(self, word: str, default: Any = None) -> Any:
        place = bisect_left(self._words, word, hi=len(self._words) - 1)
        return self._tenths[place] / 10 if self._words[place] == word else default

    def __getitem__(self, word: str) -> float:
        if (zipf := self.get(word)) is None:
            raise KeyError(word)
        return zipf

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __len__(self) -> int:
        return len(self._words)


@cache
def english() -> dict[str, float]:
    words, tenths = _load("english")
    shared = [own / 10 for own in range(90)]  # to save memory
    return dict(zip(words, map(shared.__getitem__, tenths), strict=True))


@cache
def other_languages() -> Vocabulary:
    """Load the words of 26 other languages in the Latin alphabet, together."""
    return _SortedVocabulary(*_load("others"))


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


def _load(name: str) -> tuple[list[str], bytes]:
    """Read a table's words, in order, and their frequencies in tenths."""
    with np.load(TABLES / f"{name}.npz", allow_pickle=False) as saved:
        return unpack_words(saved["words"]), saved["tenths"].tobytes()
