"""The block that weighs the published row, on vectors from the user's own corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.language.dependencies import Dependencies, dependency_batches
from fraudlang.language.vectors import WordVectors
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.dependency_rows import published_sums, published_weights
from fraudlang.models.text.pooled.pooling import event_sums
from fraudlang.models.text.pooled.regression import Sample, fit_dense


@dataclass(frozen=True, eq=False)
class Word2Vec(Block):
    name, worth, switches, place = "word2vec", 0.05, ("word2vec",), 1

    vectors: WordVectors
    weights: Floats
    bias: float

    @classmethod
    def fit(cls, prepared: Material, sample: Sample) -> Self:
        vectors = prepared.word_vectors(sample.rows)
        batches = dependency_batches(prepared.parses[row] for row in sample.rows)
        parts = [[published_sums(b, vectors, own) for own in event_sums(b)] for b in batches]
        sums = [np.vstack(column) for column in zip(*parts, strict=True)]
        return cls(vectors, *fit_dense(sums, sample))

    def weigh(self, dependencies: Dependencies) -> Floats:
        return published_weights(dependencies, self.vectors, self.weights)

    def arrays(self) -> dict[str, np.ndarray]:
        return self.vectors.arrays() | {"weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(WordVectors.from_arrays(arrays), arrays["weights"], float(arrays["bias"]))
