"""A parsed text, and what an engine must offer to make one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from fraudlang.arrays import Floats, Integers

Span = tuple[int, int]


@dataclass(frozen=True, slots=True, eq=False)
class Parse:
    """Dependency trees over `text`, as parallel arrays with one entry per word.

    Each word is the dependent of exactly one dependency, so a word's index names that too.
    """

    text: str
    words: list[str]  # never empty strings; no tab or line break inside
    starts: Integers  # character offsets into `text`, never decreasing
    ends: Integers
    heads: Integers  # index of the head word, or -1 for a sentence's root
    relations: Integers  # positions in `scheme.RELATIONS`
    tags: Integers  # positions in `scheme.TAGS`
    sentence_starts: Integers  # index of each sentence's first word
    sentence_vectors: Floats = field(default_factory=lambda: np.empty((0, 0)))  # from an encoder
    # The start of any text that the markup hid. It is not stored with the parse.
    hidden: str = field(default="", kw_only=True)

    @property
    def sentence_ends(self) -> Integers:
        """The index after each sentence's last word."""
        return np.append(self.sentence_starts, np.int64(len(self.words)))[1:]

    def sentences(self) -> list[range]:
        """List the word indexes of each sentence."""
        return list(map(range, self.sentence_starts.tolist(), self.sentence_ends.tolist()))

    def span(self, words: range) -> Span:
        """Give the offsets of the characters that a run of words covers."""
        return int(self.starts[words[0]]), int(self.ends[words[-1]])


class Engine(Protocol):
    """A tokenizer, tagger and dependency parser. Several threads may call it at once."""

    @property
    def version(self) -> str:
        """Changes whenever the same text might parse differently."""

    def parse(self, text: str, pieces: Sequence[Span]) -> Parse:
        """Parse `text[start:end]` for each piece, in order. No sentence crosses a piece."""
