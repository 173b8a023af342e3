"""The dependencies of many parses, end to end."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fraudlang.arrays import Booleans, Integers
from fraudlang.batches import in_batches
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import TAGS
from fraudlang.language.word_types import word_types

_USUAL_WORD, _LONGEST_WORD = 20, 60
_REPEATS = re.compile(r"([^\W\d_]{1,3}?)\1{5,}")


class Dependencies:
    """Parallel arrays with an entry per dependency. Every parse must hold at least one word."""

    def __init__(self, parses: Sequence[Parse]) -> None:
        self.parses = parses
        self.types, self.word_types = word_types(list(chain.from_iterable(p.words for p in parses)))
        self.event_lengths = np.array([len(parse.words) for parse in parses])
        self.event_starts = np.cumsum(self.event_lengths) - self.event_lengths
        self.events = np.repeat(np.arange(len(parses), dtype=np.int32), self.event_lengths)
        self.relations = np.concatenate([parse.relations for parse in parses])
        self.tags = np.concatenate([parse.tags for parse in parses])
        heads = np.concatenate([parse.heads for parse in parses])
        self.heads = np.where(heads < 0, -1, heads + self.event_starts[self.events])
        self.sentence_counts = np.array([len(parse.sentence_starts) for parse in parses])
        self.sentence_starts = np.concatenate(
            [parse.sentence_starts for parse in parses]
        ) + np.repeat(self.event_starts, self.sentence_counts)

    def __len__(self) -> int:
        return len(self.events)

    @cached_property
    def forms(self) -> list[str]:
        """The word types, cut short where one long run of letters could outweigh a sentence."""
        return [word if len(word) <= _USUAL_WORD else _shortened(word) for word in self.types]

    @cached_property
    def sentence_lengths(self) -> Integers:
        return np.diff(self.sentence_starts, append=len(self))

    @cached_property
    def first_sentences(self) -> Integers:
        """The index of each event's first sentence."""
        return np.cumsum(self.sentence_counts) - self.sentence_counts

    @cached_property
    def head_tags(self) -> Integers:
        """A root's head has a tag of its own, after the scheme's."""
        return self.of_head(self.tags, root=len(TAGS))

    def of_head(self, values: NDArray, *, root: float) -> NDArray:
        """Give each word its head's entry in `values`, and `root` where it has no head."""
        return np.where(self.heads < 0, root, values[self.heads])

    @cached_property
    def touches_previous(self) -> Booleans:
        """Whether no space parts a word from the one before it in its sentence."""
        starts = np.concatenate([parse.starts for parse in self.parses])
        ends = np.concatenate([parse.ends for parse in self.parses])
        return starts == self.of_previous(ends + 1) - 1

    def of_previous(self, values: NDArray) -> NDArray:
        """Give each word the entry of the word before, and 0 at the start of a sentence."""
        shifted = np.roll(values, 1)
        shifted[self.sentence_starts] = 0
        return shifted

    @cached_property
    def places(self) -> Integers:
        """How many words of its event come before each word."""
        return np.arange(len(self)) - self.event_starts[self.events]


def dependency_batches(parses: Iterable[Parse]) -> Iterator[Dependencies]:
    return map(Dependencies, in_batches(parses, lambda parse: len(parse.text)))


def _shortened(word: str) -> str:
    return _REPEATS.sub(r"\1\1", word[:_LONGEST_WORD])
