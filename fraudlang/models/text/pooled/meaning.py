"""The parts of the model that weigh vectors, and so carry over to wording they have not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from fraudlang.arrays import Floats, pack_words, unpack_words
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.pretrained.word_pieces import WordPieces
from fraudlang.language.vectors import WordVectors
from fraudlang.models.text.dependency_rows import Rows, piece_rows, published_weights, sentence_rows
from fraudlang.models.text.pooled.pooling import event_sums


def dense_sums(
    batches: Sequence[Dependencies],
    rows_of: Callable[[Dependencies], Rows],
    vectors: Floats | None = None,
) -> list[Floats]:
    """Each event's sum of rows, and its opening's; times `vectors`, if the rows count those."""

    def dense(summed: sparse.csr_array | Floats) -> Floats:
        if vectors is not None:
            return summed @ vectors
        return summed.toarray() if isinstance(summed, sparse.sparray) else summed

    parts = [
        [dense(rows.summed(sums)) for sums in event_sums(batch)]
        for batch, rows in zip(batches, map(rows_of, batches), strict=True)
    ]
    return [np.vstack(column) for column in zip(*parts, strict=True)]


@dataclass(frozen=True, eq=False)
class Word2VecPart:
    """The published row, on vectors from the user's own corpus."""

    vectors: WordVectors
    weights: Floats
    bias: float

    def weigh(self, dependencies: Dependencies) -> Floats:
        return published_weights(dependencies, self.vectors, self.weights)

    def arrays(self) -> dict[str, np.ndarray]:
        return self.vectors.arrays() | {"weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(WordVectors.from_arrays(arrays), arrays["weights"], float(arrays["bias"]))


@dataclass(frozen=True, eq=False)
class PretrainedPart:
    """Keeps what the shipped vectors make each piece weigh, so it outlives a change in them."""

    pieces: WordPieces
    weights: Floats
    bias: float

    def weigh(self, dependencies: Dependencies) -> Floats:
        return piece_rows(dependencies, self.pieces).times(self.weights)

    def arrays(self) -> dict[str, np.ndarray]:
        pieces = pack_words(self.pieces.pieces)
        return {"pieces": pieces, "weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        pieces = WordPieces(unpack_words(arrays["pieces"]))
        return cls(pieces, arrays["weights"], float(arrays["bias"]))


@dataclass(frozen=True, eq=False)
class EncoderPart:
    """A sentence's weight falls evenly on its dependencies."""

    weights: Floats
    bias: float

    def weigh(self, dependencies: Dependencies) -> Floats:
        return sentence_rows(dependencies).times(self.weights)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(arrays["weights"], float(arrays["bias"]))
