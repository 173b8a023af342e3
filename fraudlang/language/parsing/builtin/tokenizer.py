"""Split English into words as Universal Dependencies does: `don't` is `do` and `n't`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Integers
from fraudlang.language.parsing.parse import Span

_ABBREVIATIONS = (
    "mr|mrs|ms|dr|prof|rev|barr|engr|hon|gen|col|capt|lt|sgt|sen|gov|jr|sr|st|mt|ave|blvd|inc|ltd"
    "|corp|co|dept|vs|approx|ext|jan|feb|aug|sept|oct|nov|dec"
)
_BOUND_PREFIXES = "e|anti|co|counter|ex|mid|mis|multi|non|post|pre|pro|re|semi|sub|un|vice"
_NEGATED = "do|does|did|is|are|was|were|has|have|had|ca|could|wo|would|should|ai"
_FUSED = (
    rf"(?i:(?:{_NEGATED})(?=nt\b)|can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b)"
    r"|i(?=(?:m|ve)\b)|(?:that|what)(?=s\b))"
)

_WORD = "|".join(
    (
        # Shortcuts for the commonest cases, which the patterns below would read alike.
        r"[A-Za-z]++(?:(?=[\s,])|(?<=[a-z]{7})(?=\.\s))(?<!(?i:nt|ot|na|ta|im|ve|ts))|,|\.(?=\s)",
        _FUSED,
        r"[A-Za-z]++(?=[\s,])",
        r"(?i:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)\]'’”]",
        r"\w[\w.+-]{0,63}+@\w(?:[\w.-]*\w)?",
        r"(?:[\w-]{1,63}+\.){1,5}(?:com|net|org|edu|gov|info|biz|io|uk|docx?|xlsx?|pdf|html?|jpg)\b",
        rf"(?i:{_ABBREVIATIONS})\.(?!\.|\Z)",
        r"(?:[A-Za-z]\.){2,}(?!\Z)|[A-Za-z](?:\.[A-Za-z])+\b|[A-HJ-Z]\.(?=\s)",
        r"\w+?(?=[nN]['’][tT]\b)|[nN]['’][tT]\b",
        r"(?<=\w)['’](?i:s|m|d|ll|re|ve)\b",
        r"\d+(?:-\d+){2,}|\d{1,3}-\d{4}\b",
        r"\d++(?i:st|nd|rd|th|s)\b",
        r"\d++(?:[.,:/]\d++)+|\d++(?=[A-Za-z]{1,7}\b)",
        rf"(?i:{_BOUND_PREFIXES})-[^\W\d]+",
        r"[A-Z]&[A-Z]\b|(?i:b/c|w/o)\b",
        r"[^\W_]\w*(?:['’](?!(?i:s|m|d|ll|re|ve)\b)[^\W\d]+)?",
        r"[:;=]-?[()DP](?!\w)|<3\b",
        r"[.!?]+|[-=]+|\*+|_+|\++|\$+|#+|~+|<+|>+",
        r"\S",
    )
)
_WORD_PATTERN = re.compile(rf"(?=\S)({_WORD})")


class Tokens(NamedTuple):
    words: list[str]
    starts: Integers
    ends: Integers
    piece_starts: Integers  # index of each piece's first word


def tokenize(text: str, pieces: Sequence[Span]) -> Tokens:
    """Find the words of each non-blank piece. Every visible character lands in one word."""
    words: list[str] = []
    gaps: list[str] = []
    piece_starts = []
    position = 0
    for start, end in pieces:
        # Splitting is several times quicker than asking a match object for each offset.
        parts = _WORD_PATTERN.split(text[start:end])
        parts[0] = text[position:start] + parts[0]
        position = end - len(parts.pop())
        piece_starts.append(len(words))
        gaps += parts[::2]
        words += parts[1::2]
    lengths = np.fromiter(map(len, words), np.int32, len(words))
    ends = np.cumsum(lengths + np.fromiter(map(len, gaps), np.int32, len(gaps)), dtype=np.int32)
    return Tokens(words, ends - lengths, ends, np.array(piece_starts, np.int32))
