"""The block that weighs runs of characters by TF-IDF, across words and in any script."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Floats, Hashes, Integers, starts_of_runs
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.feature_counts import Counted, FeatureCounts, FeatureIndex
from fraudlang.models.text.features import text_runs
from fraudlang.models.text.pooled.regression import Sample, fit_scaled

_INVERSE_PENALTY = 100


@dataclass(frozen=True, eq=False)
class Characters(Block):
    """A run counts once in a text, which is scaled to unit length, so no odd word can dominate.

    A run's part of the margin is shared among the words that hold it, which keeps evidence exact.
    """

    name, worth, switches, place = "characters", 0.8, ("characters",), 0.5
    augmented = True

    features: Hashes
    rarity: Floats
    weights: Floats
    full_length: float
    bias: float

    @classmethod
    def prepare(cls, material: Material) -> FeatureCounts:
        return FeatureCounts(material.batches, count_runs)

    @classmethod
    def fit(cls, counted: FeatureCounts, sample: Sample) -> Self:
        tally = counted.tally(sample)

        def values(_: slice, counts: sparse.csr_array) -> Floats:
            events = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
            rarity = tally.rarity[counts.indices]
            norms = np.sqrt(np.bincount(events, rarity**2))
            return rarity / norms[events] * tally.leaning[counts.indices]

        weights, bias = fit_scaled(counted.matrix(sample, tally, values), sample, _INVERSE_PENALTY)
        weights = (weights * tally.leaning).astype(np.float32)
        rarity = tally.rarity.astype(np.float32)
        return cls(tally.features, rarity, weights, sample.full_length, bias)

    def weigh(self, dependencies: Dependencies) -> Floats:
        runs, words = text_runs(dependencies)
        stretches = _stretches(dependencies, self.full_length)
        shares, squares = np.sum([self._share(own, words, stretches) for own in runs], axis=0)
        # Pooling divides by the root of the length, which unit length has done already.
        factors = np.sqrt(np.bincount(stretches) / np.bincount(stretches, squares).clip(min=1))
        return np.column_stack([shares * factors[stretches], np.zeros(len(shares))])

    def _share(self, runs: Hashes, words: Integers, stretches: Integers) -> list[Floats]:
        """By word: its share of the margin, and of the squared length that this is divided by."""
        places, known = self._index.find(runs)
        # One sort of (feature, word) pairs brings a feature's uses in one stretch together.
        pairs = (places.astype(np.int64) << 32 | words)[known]
        pairs.sort()
        words = pairs & 0xFFFFFFFF
        pairs -= words
        firsts = np.flatnonzero(starts_of_runs(pairs | stretches.take(words)))
        places, counts = pairs.take(firsts) >> 32, np.diff(firsts, append=len(pairs))
        rarity = self.rarity.take(places).astype(np.float64)
        shares = (rarity * self.weights.take(places) / counts).repeat(counts)
        size = len(stretches)
        return [np.bincount(words, shares, size), np.bincount(words.take(firsts), rarity**2, size)]

    @cached_property
    def _index(self) -> FeatureIndex:
        return FeatureIndex(self.features)


def count_runs(dependencies: Dependencies) -> Counted:
    runs, words = text_runs(dependencies)
    features, columns = np.unique(np.concatenate(runs), return_inverse=True)
    events = np.tile(dependencies.events[words], len(runs))
    entries = np.ones(len(events), np.float32), (events, columns)
    return features, sparse.csr_array(entries, (len(dependencies.parses), len(features)))


def _stretches(dependencies: Dependencies, full_length: float) -> Integers:
    """Number each word's stretch: its event, or an equal part of one far longer than usual.

    Otherwise enough padding or repetition would flatten every word's weight.
    """
    lengths, events = dependencies.event_lengths, dependencies.events
    counts = np.round(lengths / full_length).astype(np.int64).clip(min=1)
    firsts = np.cumsum(counts) - counts
    return firsts[events] + dependencies.places * counts[events] // lengths[events]
