"""The block that weighs words, triples, style and spelling as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from fraudlang.arrays import Booleans, Floats, Hashes, Integers, distinct, starts_of_runs
from fraudlang.batches import on_all_cores
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.dependency_rows import Rows, choosing
from fraudlang.models.text.features import BLOCKS, blocks_of, character_features, context_features
from fraudlang.models.text.pooled.pooling import event_sums
from fraudlang.models.text.pooled.regression import Sample, fit_sparse

_BLOCK_SHARES = {"words": 1, "triples": 0.7, "word_tags": 1, "style": 0.6, "characters": 0.5}
_INVERSE_PENALTY = 30
_LEAST_EVENTS = 2
_EVENTS_AT_ONCE = 1000
_LAST = np.array([2**64 - 1], np.uint64)  # no feature: there are fewer blocks than its low bits say


class FeatureCounts:
    """How often each event has each feature. Nothing here is learned, so all folds share it."""

    def __init__(self, batches: Sequence[Dependencies], without: Sequence[str]) -> None:
        def count(dependencies: Dependencies) -> tuple[Hashes, sparse.csr_array]:
            features, rows = lexical_rows(dependencies)
            counts = sparse.csr_array(rows.summed(event_sums(dependencies)[0]))
            counts.indices, counts.indptr = sparse.safely_cast_index_arrays(counts)
            return features, counts

        counted = list(on_all_cores(count, batches))
        features = _recurring(counted)
        features = features[~np.isin(BLOCKS, without)[blocks_of(features)]]
        self.features = np.append(features, _LAST)
        parts = []
        while counted:  # each is let go at once, as they are most of training's memory
            own, part = counted.pop()
            places = np.searchsorted(self.features, own).astype(np.int32)
            part.data *= (self.features[places] == own)[part.indices]
            part.eliminate_zeros()
            entries = part.data, places[part.indices], part.indptr.astype(np.int32)
            parts.append(sparse.csr_array(entries, (part.shape[0], len(self.features))))
        self._counts = sparse.vstack(parts[::-1], "csr")

    def of(self, rows: Integers) -> Iterator[tuple[slice, sparse.csr_array]]:
        """The counts of these events a few at a time, each part with its place in `rows`."""
        for start in range(0, len(rows), _EVENTS_AT_ONCE):
            yield (place := slice(start, start + _EVENTS_AT_ONCE)), self._counts[rows[place]]


def lexical_rows(dependencies: Dependencies) -> tuple[Hashes, Rows]:
    """The batch's features in order, and how often each dependency has each."""
    context = context_features(dependencies)
    runs, runs_per_type = character_features(dependencies.forms)
    features, columns = np.unique(np.append(context.T, runs), return_inverse=True)
    by_type = sparse.csr_array(
        (np.ones(len(runs), np.float32), columns[context.size :], np.cumsum([0, *runs_per_type])),
        shape=(len(runs_per_type), len(features)),
    )
    own = columns[: context.size].reshape(len(dependencies), -1)
    choices = np.column_stack([own, len(features) + dependencies.word_types])
    meanings = sparse.vstack([sparse.eye_array(len(features), dtype=np.float32), by_type], "csr")
    return features, Rows(choosing(choices, meanings.shape[0]), meanings)


def _recurring(counted: Sequence[tuple[Hashes, sparse.csr_array]]) -> Hashes:
    """A feature too rare in the whole corpus is too rare in any part of it."""
    uses = [own.repeat(np.bincount(part.indices).clip(max=_LEAST_EVENTS)) for own, part in counted]
    everything = np.concatenate(uses)
    everything.sort()
    return distinct(everything[~starts_of_runs(everything)])


@dataclass(frozen=True, eq=False)
class Lexical(Block):
    name, worth, switches, place = "lexical", 1, BLOCKS, 0

    features: Hashes  # in order, ending with `_LAST`
    weights: Floats
    bias: float

    @classmethod
    def prepare(cls, material: Material) -> FeatureCounts:
        return FeatureCounts(material.batches, material.without)

    @classmethod
    def fit(cls, counted: FeatureCounts, sample: Sample) -> Self:
        """Rare features count for more, and so do those that lean to one class."""
        tallies = np.zeros((3, len(counted.features)))
        for place, counts in counted.of(sample.rows):
            counts.data[:] = 1
            fraud, weights = sample.fraud[place], sample.weights[place]
            tallies += np.array([np.ones(len(fraud)), weights * fraud, weights * ~fraud]) @ counts
        kept = tallies[0] >= _LEAST_EVENTS
        kept[-1] = True
        (uses, frauds, others), features = tallies[:, kept], counted.features[kept]
        share = (frauds.sum() + 1) / (frauds.sum() + others.sum() + 2)
        leaning = np.log((frauds / share + 2) / (others / (1 - share) + 2))
        rarity = 1 + np.log((1 + sample.weights.sum()) / (1 + frauds + others))
        by_block = np.array([_BLOCK_SHARES[block] for block in BLOCKS])
        factors = (
            rarity * np.sqrt(np.abs(leaning)) * by_block.take(blocks_of(features), mode="clip")
        )
        matrix = _scaled(counted, sample, kept, factors, int(uses.sum()))
        spread = max(np.sqrt(matrix.data @ matrix.data / len(sample.rows)), 1e-9)
        matrix.data /= spread
        weights, bias = fit_sparse(matrix, sample, _INVERSE_PENALTY)
        return cls(features, (weights * factors / spread).astype(np.float32), bias)

    def weigh(self, dependencies: Dependencies) -> Floats:
        runs, runs_per_type = character_features(dependencies.forms)
        by_type = np.add.reduceat(self._look_up(runs), np.cumsum(runs_per_type) - runs_per_type)
        weights = np.zeros((len(dependencies), 2))
        weights[:, 0] = sum(
            map(self._look_up, context_features(dependencies)), by_type[dependencies.word_types]
        )
        return weights

    def _look_up(self, hashes: Hashes) -> Floats:
        """Several times quicker than a binary search: the top bits of a hash say where to start."""
        starts, unused_bits = self._index
        places = starts.take((hashes >> unused_bits).view(np.int64))
        behind = np.flatnonzero(self.features.take(places) < hashes)
        while len(behind):
            places[behind] += 1
            behind = behind[self.features.take(places[behind]) < hashes[behind]]
        found = self.features.take(places) == hashes
        return np.multiply(self.weights.take(places), found, dtype=np.float64)

    @cached_property
    def _index(self) -> tuple[Integers, np.uint64]:
        unused_bits = np.uint64(63 - len(self.features).bit_length())
        sizes = np.bincount((self.features >> unused_bits).view(np.int64))
        return (np.cumsum(sizes) - sizes).astype(np.int32), unused_bits


def _scaled(
    counted: FeatureCounts, sample: Sample, kept: Booleans, factors: Floats, entries: int
) -> sparse.csr_array:
    """The sample's counts of the kept features, times both scales. Filled in place, being large."""
    data, columns = np.empty(entries), np.empty(entries, np.int32)
    ends = np.zeros(len(sample.rows) + 1, np.int32)
    for place, counts in counted.of(sample.rows):
        part, first = counts[:, kept], ends[place.start]
        own = slice(first, first + part.nnz)
        by_event = sample.scales[place, 0].repeat(np.diff(part.indptr))
        data[own], columns[own] = by_event * part.data * factors[part.indices], part.indices
        ends[1:][place] = first + part.indptr[1:]
    return sparse.csr_array((data, columns, ends), (len(sample.rows), len(factors)))
