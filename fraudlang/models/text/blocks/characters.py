"""The block that weighs runs of characters by TF-IDF, across words and in any script."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from fraudlang.arrays import Floats, Hashes, Integers, starts_of_runs
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.feature_counts import Counted, FeatureCounts, FeatureIndex
from fraudlang.models.text.features import text_runs
from fraudlang.models.text.pooled.regression import Sample, fit_scaled

_INVERSE_PENALTY = 30


@dataclass(frozen=True, eq=False)
class Characters(Block):
    """Counts are damped by a logarithm and scaled to unit length, so no odd word can dominate.

    A run's part of the margin is shared among the words that hold it, which keeps evidence exact.
    """

    name, worth, switches, place = "characters", 0.6, ("characters",), 0.5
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
            unit = _unit_tfidf(counts.data, tally.rarity[counts.indices], events)
            return unit * tally.leaning[counts.indices]

        weights, bias = fit_scaled(counted.matrix(sample, tally, values), sample, _INVERSE_PENALTY)
        weights = (weights * tally.leaning).astype(np.float32)
        rarity = tally.rarity.astype(np.float32)
        return cls(tally.features, rarity, weights, sample.full_length, bias)

    def weigh(self, dependencies: Dependencies) -> Floats:
        runs, words = text_runs(dependencies)
        places, known = self._index.find(runs)
        # One sort of (feature, word) pairs brings a feature's uses in one stretch together.
        pairs = np.sort((places.astype(np.int64) << 32 | words)[known])
        places, words = pairs >> 32, pairs & 0xFFFFFFFF
        stretches = _stretches(dependencies, self.full_length)
        owners = stretches.take(words)
        firsts = np.flatnonzero(starts_of_runs(places) | starts_of_runs(owners))
        places, counts = places.take(firsts), np.diff(firsts, append=len(pairs))
        unit = _unit_tfidf(counts, self.rarity.take(places), owners.take(firsts))
        shares = (unit * self.weights.take(places) / counts).repeat(counts)
        weights = np.zeros((len(dependencies), 2))
        # Pooling divides by the root of the length, which unit length has done already.
        weights[:, 0] = np.bincount(words, shares, len(dependencies))
        weights[:, 0] *= np.sqrt(np.bincount(stretches))[stretches]
        return weights

    @cached_property
    def _index(self) -> FeatureIndex:
        return FeatureIndex(self.features)


def count_runs(dependencies: Dependencies) -> Counted:
    runs, words = text_runs(dependencies)
    features, columns = np.unique(runs, return_inverse=True)
    entries = np.ones(len(runs), np.float32), (dependencies.events[words], columns)
    return features, sparse.csr_array(entries, (len(dependencies.parses), len(features)))


def _unit_tfidf(counts: Floats | Integers, rarity: Floats, texts: Integers) -> Floats:
    """Entries of a sparse matrix, with the row that each is in."""
    values = (1 + np.log(counts)) * rarity
    return values / np.sqrt(np.bincount(texts, values**2)).take(texts)


def _stretches(dependencies: Dependencies, full_length: float) -> Integers:
    """Number each word's stretch: its event, or an equal part of one far longer than usual.

    Otherwise enough padding or repetition would flatten every word's weight.
    """
    lengths, events = dependencies.event_lengths, dependencies.events
    counts = np.round(lengths / full_length).astype(np.int64).clip(min=1)
    firsts = np.cumsum(counts) - counts
    return firsts[events] + dependencies.places * counts[events] // lengths[events]
