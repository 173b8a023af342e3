"""Texts as sparse rows over the traits that the known texts show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fraudlang.arrays import Floats, Hashes, Integers
from fraudlang.linking.traits import MOST_WORDS, TEMPLATES, Traits, starts_of_runs, templates_of

# A text's length is taken at these many words, so that known texts can stand in for shorter ones.
CUTS = 2 ** np.arange(3, 13)
_CUT_OF = CUTS.searchsorted(np.arange(MOST_WORDS), side="right").astype(np.int32)
_WEIGHTS = np.array([template.weight for template in TEMPLATES])
# A short text shows too little of its grammar and punctuation for them to get their full weight.
_DAMPING = np.array([10 if template.topical else 100 for template in TEMPLATES])


def choose_traits(batches: Sequence[Traits], most: int) -> Hashes:
    """The traits that the most texts show, in order."""
    traits = np.concatenate([batch.traits for batch in batches])
    traits.sort()
    firsts = np.flatnonzero(starts_of_runs(traits))
    counts = np.diff(firsts, append=len(traits))
    fewest = np.partition(counts, -most - 1)[-most - 1] if len(counts) > most else 0
    return traits[firsts[counts > fewest]]


@dataclass(frozen=True, eq=False)
class Profiles:
    vocabulary: Hashes
    places: sparse.csr_array  # where each text first shows each trait; a stored 0 is a place
    counts: Integers  # texts x cuts x templates: traits shown by then, in the vocabulary or not

    @classmethod
    def of(cls, batches: Sequence[Traits], sizes: Sequence[int], vocabulary: Hashes) -> "Profiles":
        rows, counts = [], []
        for (traits, texts, places), size in zip(batches, sizes, strict=True):
            cells = (texts * len(CUTS) + _CUT_OF[places]) * len(TEMPLATES) + templates_of(traits)
            shape = (size, len(CUTS), len(TEMPLATES))
            counts.append(np.bincount(cells, minlength=np.prod(shape)).reshape(shape).cumsum(1))
            firsts = np.flatnonzero(starts_of_runs(traits))
            found = np.minimum(vocabulary.searchsorted(traits[firsts]), len(vocabulary) - 1)
            found[vocabulary[found] != traits[firsts]] = -1
            columns = np.repeat(found.astype(np.int32), np.diff(firsts, append=len(traits)))
            kept = np.flatnonzero(columns >= 0)
            entries = (places[kept], (texts[kept], columns[kept]))
            rows.append(sparse.coo_array(entries, shape=(size, len(vocabulary))).tocsr())
        return cls(vocabulary, sparse.vstack(rows, format="csr"), np.concatenate(counts))

    @cached_property
    def template_starts(self) -> Integers:
        """The first column of each template, and the number of columns."""
        return templates_of(self.vocabulary).searchsorted(np.arange(len(TEMPLATES) + 1))

    @cached_property
    def values(self) -> sparse.csr_array:
        """A trait counts once however often it occurs: repetition is mostly topic."""
        columns, bounds = self.places.indices, self.places.indptr
        runs = [
            np.diff(columns[start:end].searchsorted(self.template_starts))
            for start, end in zip(bounds, bounds[1:], strict=False)
        ]
        data = np.repeat(self.scales(-1).ravel(), np.ravel(runs))
        return sparse.csr_array((data, columns, bounds), shape=self.places.shape)

    def scales(self, cut: int) -> Floats:
        """What a trait of each template counts for in each text, read up to a cut."""
        counts = self.counts[:, cut]
        squares = _WEIGHTS / (counts + _DAMPING)
        return np.sqrt(squares / (squares * counts).sum(1, keepdims=True)).astype(np.float32)

    def scores_by_cut(self, rows: Integers, weights: Floats) -> Floats:
        """Rows x cuts x writers: `values @ weights`, had each text ended at each cut."""
        templates = templates_of(self.vocabulary)
        scales = np.stack([self.scales(cut)[rows] for cut in range(len(CUTS))], axis=1)
        scores = np.empty((len(rows), len(CUTS), weights.shape[1]), np.float32)
        for start in range(0, len(rows), 100):
            some = slice(start, start + 100)
            places = self.places[rows[some]].tocoo()
            cells = (places.row * len(CUTS) + _CUT_OF[places.data]) * len(TEMPLATES)
            cells += templates[places.col]
            entries = (np.ones(len(cells), np.float32), (cells, places.col))
            groups = sparse.coo_array(entries, shape=(scales[some].size, len(weights))).tocsr()
            sums = (groups @ weights).reshape(*scales[some].shape, -1).cumsum(axis=1)
            scores[some] = np.einsum("tckw,tck->tcw", sums, scales[some])
        return scores
