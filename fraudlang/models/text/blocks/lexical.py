"""The block that weighs words, triples and style as they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Floats, Hashes
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.dependency_rows import choosing
from fraudlang.models.text.feature_counts import Counted, FeatureCounts, FeatureIndex
from fraudlang.models.text.features import BLOCKS, blocks_of, character_features, context_features
from fraudlang.models.text.pooled.pooling import event_sums
from fraudlang.models.text.pooled.regression import Sample, fit_scaled

_BLOCK_SHARES = {"words": 1, "triples": 0.7, "word_tags": 1, "style": 0.6}
_INVERSE_PENALTY = 100


def count_features(dependencies: Dependencies, without: Sequence[str] = ()) -> Counted:
    context = context_features(dependencies)
    features, columns = np.unique(context.T, return_inverse=True)
    counts = event_sums(dependencies)[0] @ choosing(columns, len(features))
    wanted = ~np.isin(BLOCKS, without)[blocks_of(features)]
    return features[wanted], counts[:, wanted]


@dataclass(frozen=True, eq=False)
class Lexical(Block):
    name, worth, switches, place = "lexical", 0.45, tuple(_BLOCK_SHARES), 0
    augmented = True

    features: Hashes  # in order
    weights: Floats
    bias: float

    @classmethod
    def prepare(cls, material: Material) -> FeatureCounts:
        return FeatureCounts(material.batches, partial(count_features, without=material.without))

    @classmethod
    def fit(cls, counted: FeatureCounts, sample: Sample) -> Self:
        """Rare features count for more, and so do those that lean to one class."""
        tally = counted.tally(sample)
        by_block = np.array([_BLOCK_SHARES.get(block, 0) for block in BLOCKS])
        factors = by_block.take(blocks_of(tally.features), mode="clip")
        factors *= tally.rarity * tally.leaning

        def values(place: slice, counts: sparse.csr_array) -> Floats:
            by_event = sample.scales[place, 0].repeat(np.diff(counts.indptr))
            return by_event * counts.data * factors[counts.indices]

        weights, bias = fit_scaled(counted.matrix(sample, tally, values), sample, _INVERSE_PENALTY)
        return cls(tally.features, (weights * factors).astype(np.float32), bias)

    def weigh(self, dependencies: Dependencies) -> Floats:
        weights = np.zeros((len(dependencies), 2))
        weights[:, 0] = sum(map(self._look_up, context_features(dependencies)))
        if self._has_characters:
            runs, counts = character_features(dependencies.forms)
            by_type = np.add.reduceat(self._look_up(runs), np.cumsum(counts) - counts)
            weights[:, 0] += by_type[dependencies.word_types]
        return weights

    def _look_up(self, hashes: Hashes) -> Floats:
        places, known = self._index.find(hashes)
        return np.multiply(self.weights.take(places), known, dtype=np.float64)

    @cached_property
    def _has_characters(self) -> bool:
        """Earlier models weigh runs of characters here, and not in a block of their own."""
        return BLOCKS.index("characters") in blocks_of(self.features)

    @cached_property
    def _index(self) -> FeatureIndex:
        return FeatureIndex(self.features)
