"""Hold many parses in about a quarter of the memory, and unpack each when it is read."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.language.parsing.parse import Parse

_NO_VECTORS = np.empty((0, 0))
_PER_WORD = ("starts", "ends", "heads", "relations", "tags")


class PackedParse(NamedTuple):
    text: str
    words: str  # joined by tabs
    numbers: bytes  # each of `_PER_WORD` in turn, and then the sentence starts
    sentence_vectors: Floats
    hidden: str

    @classmethod
    def of(cls, parse: Parse) -> Self:
        arrays = [getattr(parse, name) for name in (*_PER_WORD, "sentence_starts")]
        numbers = np.concatenate(arrays, dtype=_number_type(parse.text), casting="unsafe")
        vectors = parse.sentence_vectors if parse.sentence_vectors.size else _NO_VECTORS
        return cls(parse.text, "\t".join(parse.words), numbers.tobytes(), vectors, parse.hidden)

    def unpack(self) -> Parse:
        words = list(map(sys.intern, self.words.split("\t")))  # so that parses share their words
        numbers = np.frombuffer(self.numbers, _number_type(self.text)).astype(np.int32)
        end = len(_PER_WORD) * len(words)
        starts, ends, heads, relations, tags = numbers[:end].reshape(len(_PER_WORD), -1)
        return Parse(
            *(self.text, words, starts, ends, heads, relations, tags),
            *(numbers[end:], self.sentence_vectors),
            hidden=self.hidden,
        )


class PackedParses(Sequence[Parse]):
    """A read-only list of parses."""

    def __init__(self, packed: Iterable[PackedParse]) -> None:
        self._packed = list(packed)

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, row: Any) -> Any:
        found = self._packed[row]
        return PackedParses(found) if isinstance(row, slice) else found.unpack()

    def __iter__(self) -> Iterator[Parse]:
        return map(PackedParse.unpack, self._packed)

    def lengths(self) -> Integers:
        """Count the words of each parse, without unpacking it."""
        return np.array([packed.words.count("\t") + 1 for packed in self._packed])


def pack(parse: Parse | PackedParse | None) -> PackedParse | None:
    """Pack a parse, unless it is packed already or missing."""
    return PackedParse.of(parse) if isinstance(parse, Parse) else parse


def _number_type(text: str) -> type[np.integer]:
    # Undoing a disguise can turn one character into several words, so leave room.
    return np.int16 if len(text) < 2000 else np.int32
