"""The block that weighs a sentence encoder's vectors, spread evenly over each sentence's words."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.dependency_rows import Rows, choosing
from fraudlang.models.text.pooled.regression import Sample, dense_sums, fit_dense


@dataclass(frozen=True, eq=False)
class Encoded(Block):
    name, worth, switches, place = "encoder", 0.35, (), 3
    augmented = True  # or it would learn that any link is proof

    weights: Floats
    bias: float

    @classmethod
    def wanted(cls, material: Material) -> bool:
        return material.encoded

    @classmethod
    def prepare(cls, material: Material) -> list[Floats]:
        return dense_sums(material.batches, _sentence_rows)

    @classmethod
    def fit(cls, prepared: list[Floats], sample: Sample) -> Self:
        return cls(*fit_dense([sums[sample.rows] for sums in prepared], sample))

    def weigh(self, dependencies: Dependencies) -> Floats:
        return _sentence_rows(dependencies).times(self.weights)


def _sentence_rows(dependencies: Dependencies) -> Rows:
    lengths = dependencies.sentence_lengths
    vectors = np.vstack([parse.sentence_vectors for parse in dependencies.parses], dtype=np.float32)
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    return Rows(choosing(sentences[:, None], len(lengths)), vectors)
