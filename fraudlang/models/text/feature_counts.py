"""Count hashed features by event, and find them again in a fitted model."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats, Hashes, Integers, distinct, starts_of_runs
from fraudlang.batches import on_all_cores
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.pooled.regression import Sample

_LEAST_EVENTS = 2
_EVENTS_AT_ONCE = 1000
_LAST = np.array([2**64 - 1], np.uint64)  # no feature, but where every search ends

type Counted = tuple[Hashes, sparse.csr_array]  # features in order, and each event's counts


class Tally(NamedTuple):
    """The features that recur in a sample, and what the sample says of each."""

    kept: Booleans  # among all that were counted
    features: Hashes  # in order, ending with `_LAST`
    rarity: Floats  # the inverse document frequency
    leaning: Floats  # how far it leans to either class, as the root of a log-ratio
    entries: int


class FeatureCounts:
    """How often each event has each feature. Nothing here is learned, so all folds share it."""

    def __init__(
        self, batches: Sequence[Dependencies], count: Callable[[Dependencies], Counted]
    ) -> None:
        def compact(dependencies: Dependencies) -> Counted:
            features, counts = count(dependencies)
            counts.indices, counts.indptr = sparse.safely_cast_index_arrays(counts)
            counts.data = counts.data.astype(np.min_scalar_type(int(counts.data.max(initial=0))))
            return features, counts

        counted = list(on_all_cores(compact, batches))
        self._features = np.append(_recurring(counted), _LAST)
        parts = []
        while counted:  # each is let go at once, as they are most of training's memory
            own, part = counted.pop()
            places = np.searchsorted(self._features, own).astype(np.int32)
            part.data *= (self._features[places] == own)[part.indices]
            part.eliminate_zeros()
            entries = part.data, places[part.indices], part.indptr.astype(np.int32)
            parts.append(sparse.csr_array(entries, (part.shape[0], len(self._features))))
        self._counts = sparse.vstack(parts[::-1], "csr")

    def tally(self, sample: Sample) -> Tally:
        tallies = np.zeros((3, len(self._features)))
        for place, counts in self._of(sample.rows):
            counts.data[:] = 1
            fraud, weights = sample.fraud[place], sample.weights[place]
            tallies += np.array([np.ones(len(fraud)), weights * fraud, weights * ~fraud]) @ counts
        kept = tallies[0] >= _LEAST_EVENTS
        kept[-1] = True
        uses, frauds, others = tallies[:, kept]
        share = (frauds.sum() + 1) / (frauds.sum() + others.sum() + 2)
        leaning = np.sqrt(np.abs(np.log((frauds / share + 2) / (others / (1 - share) + 2))))
        rarity = 1 + np.log((1 + sample.weights.sum()) / (1 + frauds + others))
        return Tally(kept, self._features[kept], rarity, leaning, int(uses.sum()))

    def matrix(
        self, sample: Sample, tally: Tally, values: Callable[[slice, sparse.csr_array], Floats]
    ) -> sparse.csr_array:
        """A row for each event of the sample. Filled in place, being large.

        `values` turns the counts of a slice of the sample into its entries.
        """
        data, columns = np.empty(tally.entries, np.float32), np.empty(tally.entries, np.int32)
        ends = np.zeros(len(sample.rows) + 1, np.int32)
        for place, counts in self._of(sample.rows):
            part, first = counts[:, tally.kept], ends[place.start]
            own = slice(first, first + part.nnz)
            data[own], columns[own] = values(place, part), part.indices
            ends[1:][place] = first + part.indptr[1:]
        return sparse.csr_array((data, columns, ends), (len(sample.rows), len(tally.features)))

    def _of(self, rows: Integers) -> Iterator[tuple[slice, sparse.csr_array]]:
        """The counts of these events a few at a time, each part with its place in `rows`."""
        for start in range(0, len(rows), _EVENTS_AT_ONCE):
            yield (place := slice(start, start + _EVENTS_AT_ONCE)), self._counts[rows[place]]


class FeatureIndex:
    """Several times quicker than a binary search: the top bits of a hash say where to start."""

    def __init__(self, features: Hashes) -> None:
        self._features = features
        self._unused_bits = np.uint64(63 - len(features).bit_length())
        sizes = np.bincount((features >> self._unused_bits).view(np.int64))
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def find(self, hashes: Hashes) -> tuple[Integers, Booleans]:
        """Each hash's place among the features, and whether it is there."""
        places = self._starts.take((hashes >> self._unused_bits).view(np.int64))
        behind = np.flatnonzero(self._features.take(places) < hashes)
        while len(behind):
            places[behind] += 1
            behind = behind[self._features.take(places[behind]) < hashes[behind]]
        return places, self._features.take(places) == hashes


def _recurring(counted: Sequence[Counted]) -> Hashes:
    """A feature too rare in the whole corpus is too rare in any part of it."""
    uses = [
        own.repeat(np.bincount(part.indices, minlength=len(own)).clip(max=_LEAST_EVENTS))
        for own, part in counted
    ]
    everything = np.concatenate(uses)
    everything.sort()
    return distinct(everything[~starts_of_runs(everything)])
