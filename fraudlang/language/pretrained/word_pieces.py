"""The shipped vectors, and the word pieces by which any word finds some."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Floats, Integers, pack_words, unpack_words
from fraudlang.language.pretrained.tokenizer import ready
from fraudlang.language.word_types import split_run_together

SHIPPED_VECTORS = Path(__file__).with_name("weights")
LEVELS = 7  # either side of zero, so that two numbers fit a byte
_FILE = "piece-vectors.npz"
_LONGEST_WORD = 40


class WordPieces:
    def __init__(self, pieces: list[str]) -> None:
        self.pieces = pieces
        self._numbers = dict(zip(pieces, range(len(pieces)), strict=True))
        self._split = lru_cache(100_000)(self._split_anew)

    def counts(self, words: Sequence[str]) -> sparse.csr_array:
        """Count how often each word holds each piece. What no piece can spell is left out."""
        numbers, bounds = self._pieces_of(words)
        shape = (len(words), len(self.pieces))
        return sparse.csr_array((np.ones(len(numbers), np.float32), numbers, bounds), shape=shape)

    def sums(self, words: Sequence[str], weights: Floats) -> Floats:
        """Give `counts(words) @ weights`, with no matrix built."""
        numbers, bounds = self._pieces_of(words)
        holders = np.arange(len(words)).repeat(np.diff(bounds))
        columns = weights.take(numbers, axis=0).T
        return np.column_stack([np.bincount(holders, own, len(words)) for own in columns])

    def _pieces_of(self, words: Sequence[str]) -> tuple[Integers, Integers]:
        found = list(map(self._split, words))
        bounds = np.cumsum([0, *map(len, found)])
        return np.fromiter(chain.from_iterable(found), np.int32, bounds[-1]), bounds

    def _split_anew(self, word: str) -> tuple[int, ...]:
        if (number := self._numbers.get(word.lower())) is not None:
            return (number,)
        numbers = self._tokenizer.encode(split_run_together(word[:_LONGEST_WORD])).ids
        return tuple(filter(len(self.pieces).__gt__, numbers))

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

        tokenizer = Tokenizer(models.WordPiece(self._numbers | {"[UNK]": len(self.pieces)}))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return ready(tokenizer)


@cache
def shipped_vectors() -> tuple[WordPieces, Floats]:
    """Load the shipped pieces, and a unit vector for each."""
    with np.load(SHIPPED_VECTORS / _FILE, allow_pickle=False) as saved:
        pairs = saved["levels"]
        vectors = (np.hstack([pairs >> 4, pairs & 15]).astype(np.float32) - LEVELS) * saved["steps"]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return WordPieces(unpack_words(saved["pieces"])), vectors


def save_piece_vectors(folder: Path, pieces: list[str], levels: Floats, steps: Floats) -> None:
    high, low = np.hsplit((levels + LEVELS).astype(np.uint8), 2)
    np.savez_compressed(
        folder / _FILE,
        pieces=pack_words(pieces),
        levels=high << 4 | low,
        steps=steps.astype(np.float32),
    )
