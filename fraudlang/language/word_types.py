"""Word types: most facts about a word are worked out once for each distinct spelling."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from fraudlang.arrays import Integers

_LONG_RUN = re.compile(r"(.)\1{2,}")
_DIGIT = re.compile(r"\d")
_DOMAIN = re.compile(r"(?:(?P<user>[\w.+-]+@)|(?:https?://)?www\.|https?://)(?P<domain>[\w.-]+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_CASE_CHANGE = re.compile("(?<=[a-z])(?=[A-Z])")


def word_types(words: Sequence[str]) -> tuple[list[str], Integers]:
    """List the distinct words in order of appearance, and each word's position among them."""
    positions: dict[str, int] = defaultdict(count().__next__)
    of_word = np.fromiter(map(positions.__getitem__, words), np.int32, len(words))
    return list(positions), of_word


def word_shape(word: str) -> str:
    """Write a word's shape, with runs cut to two: `Dear` is `Xxx`, and `$1,200` is `$d,dd`."""
    if word.isascii() and word.isalpha():  # most words, several times quicker
        if word.islower():
            return "xx"[: len(word)]
        if word.isupper():
            return "XX"[: len(word)]
        if word.istitle():
            return "Xxx"[: len(word)]
    shape = "".join(
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return _LONG_RUN.sub(r"\1\1", shape)


def word_class(word: str) -> str:
    """Lower case, with a link or an address cut to its domain and each digit made 0.

    Fraudsters change amounts, numbers and paths far more often than their form.
    """
    lower = word.lower()
    if lower.isalpha():
        return lower
    if found := _DOMAIN.match(lower):
        return ("@" if found["user"] else "//") + found["domain"]
    return _DIGIT.sub("0", lower)


def without_accents(word: str) -> str:
    """Turn `Méét` into `Meet`. Words of other scripts stay as they are."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return bare if bare.isascii() else word


def split_run_together(word: str) -> str:
    """Turn `dutiesAll` into `duties All`, as where an export dropped its markup."""
    return _CASE_CHANGE.sub(" ", word)
