"""The block that weighs the shipped word-piece vectors, and so carries over to unseen wording."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlang.arrays import Floats, pack_words, unpack_words
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.pretrained.word_pieces import WordPieces, shipped_vectors
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.dependency_rows import Rows, choosing
from fraudlang.models.text.pooled.regression import Sample, dense_sums, fit_dense


@dataclass(frozen=True, eq=False)
class Pretrained(Block):
    """Keeps what the shipped vectors make each piece weigh, so it outlives a change in them."""

    name, worth, switches, place = "pretrained", 0.32, ("pretrained",), 2
    augmented = True

    pieces: WordPieces
    weights: Floats
    bias: float

    @classmethod
    def prepare(cls, material: Material) -> list[Floats]:
        pieces, vectors = shipped_vectors()
        return dense_sums(material.batches, lambda batch: _piece_rows(batch, pieces), vectors)

    @classmethod
    def fit(cls, prepared: list[Floats], sample: Sample) -> Self:
        pieces, vectors = shipped_vectors()
        weights, bias = fit_dense([sums[sample.rows] for sums in prepared], sample)
        # In parts, or NumPy would first copy all the vectors to double precision.
        parts = [part @ weights for part in np.array_split(vectors, 100)]
        return cls(pieces, np.vstack(parts), bias)

    def weigh(self, dependencies: Dependencies) -> Floats:
        by_type = self.pieces.sums(dependencies.forms, self.weights)
        return by_type.take(dependencies.word_types, axis=0)

    def arrays(self) -> dict[str, np.ndarray]:
        pieces = pack_words(self.pieces.pieces)
        return {"pieces": pieces, "weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        pieces = WordPieces(unpack_words(arrays["pieces"]))
        return cls(pieces, arrays["weights"], float(arrays["bias"]))


def _piece_rows(dependencies: Dependencies, pieces: WordPieces) -> Rows:
    """How often each dependent holds each word piece."""
    choices = choosing(dependencies.word_types[:, None], len(dependencies.types))
    return Rows(choices, pieces.counts(dependencies.forms))
