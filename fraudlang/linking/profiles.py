"""Texts as sparse rows over the traits that the known texts show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fraudlang.arrays import Floats, Hashes, Integers, starts_of_runs
from fraudlang.linking.traits import MOST_WORDS, TEMPLATES, Traits, templates_of

# A text's length is taken at these many words, so that known texts can stand in for shorter ones.
CUTS = 2 ** np.arange(3, 13)
CUT_OF = CUTS.searchsorted(np.arange(MOST_WORDS), side="right").astype(np.int32)
_WEIGHTS = np.array([template.weight for template in TEMPLATES])
# A short text shows too little of its grammar and punctuation for them to get their full weight.
_DAMPING = np.array([10 if template.topical else 100 for template in TEMPLATES])
_MOST_SUMS = 1 << 19
_RARITY_POWERS = np.array([0.7 * template.topical for template in TEMPLATES], np.float32)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    traits: Hashes  # in order
    texts: Integers  # how many known texts show each
    total: int

    @classmethod
    def of(cls, batches: Sequence[Traits], total: int, most: int) -> Vocabulary:
        """The traits that the most texts show."""
        traits = np.concatenate([batch.traits for batch in batches])
        traits.sort()
        firsts = np.flatnonzero(starts_of_runs(traits))
        counts = np.diff(firsts, append=len(traits))
        fewest = np.partition(counts, -most - 1)[-most - 1] if len(counts) > most else 0
        return cls(traits[firsts[counts > fewest]], counts[counts > fewest], total)

    @cached_property
    def templates(self) -> Integers:
        return templates_of(self.traits)

    @cached_property
    def template_starts(self) -> Integers:
        """The first column of each template, and the number of columns."""
        return self.templates.searchsorted(np.arange(len(TEMPLATES) + 1))

    @cached_property
    def rarities(self) -> dict[bool, Floats]:
        """By whether a text is new. It counts itself, as a known text does in the trials."""
        return {new: self.rarity(self.texts + new, self.templates) for new in (False, True)}

    def rarity(self, texts: Integers, templates: Integers) -> Floats:
        inverse = np.log((2 + self.total) / (1 + texts), dtype=np.float32) + 1
        return inverse ** _RARITY_POWERS[templates]


@dataclass(frozen=True, eq=False)
class Profiles:
    vocabulary: Vocabulary
    rarities: Floats
    places: sparse.csr_array  # where each text first shows each trait; a stored 0 is a place
    scales: Floats  # texts x cuts x templates: what makes a text of unit length, read up to a cut

    @classmethod
    def of(cls, traits: Traits, size: int, vocabulary: Vocabulary, *, new: bool) -> Profiles:
        hashes, texts, places = traits
        firsts = np.flatnonzero(starts_of_runs(hashes))
        distinct, repeats = hashes[firsts], np.diff(firsts, append=len(hashes))
        found = np.minimum(vocabulary.traits.searchsorted(distinct), len(vocabulary.traits) - 1)
        unseen = vocabulary.traits[found] != distinct
        rarities = vocabulary.rarities[new]
        rarest = vocabulary.rarity(np.ones(len(TEMPLATES), int), np.arange(len(TEMPLATES)))
        own = np.where(unseen, rarest[templates_of(distinct)], rarities[found])

        # Traits outside the vocabulary count too, so that a text unlike any known one scores low.
        cells = (texts * len(CUTS) + CUT_OF[places]) * len(TEMPLATES) + templates_of(hashes)
        shape = (size, len(CUTS), len(TEMPLATES))
        counts, squares = (
            np.bincount(cells, weights, np.prod(shape)).reshape(shape).cumsum(axis=1)
            for weights in (None, np.repeat(own**2, repeats))
        )
        shares = _WEIGHTS * counts / (counts + _DAMPING)
        scales = np.sqrt(shares / shares.sum(axis=2, keepdims=True) / np.maximum(squares, 1))

        columns = np.repeat(np.where(unseen, -1, found).astype(np.int32), repeats)
        kept = np.flatnonzero(columns >= 0)
        entries = (places[kept], (texts[kept], columns[kept]))
        rows = sparse.coo_array(entries, shape=(size, len(rarities))).tocsr()
        return cls(vocabulary, rarities, rows, scales.astype(np.float32))

    @classmethod
    def stacked(cls, parts: Sequence[Profiles]) -> Profiles:
        places = sparse.vstack([part.places for part in parts], format="csr")
        scales = np.concatenate([part.scales for part in parts])
        return cls(parts[0].vocabulary, parts[0].rarities, places, scales)

    def values(self) -> sparse.csr_array:
        """A trait counts once however often it occurs: repetition is mostly topic."""
        columns, bounds = self.places.indices, self.places.indptr
        runs = [
            np.diff(columns[start:end].searchsorted(self.vocabulary.template_starts))
            for start, end in zip(bounds, bounds[1:], strict=False)
        ]
        data = np.repeat(self.scales[:, -1].ravel(), np.ravel(runs)) * self.rarities[columns]
        return sparse.csr_array((data, columns, bounds), shape=self.places.shape)

    def scores_by_cut(self, rows: Integers, weights: Floats) -> Floats:
        """Rows x cuts x writers: `values() @ weights`, had each text ended at each cut."""
        scores = np.empty((len(rows), len(CUTS), weights.shape[1]), np.float32)
        step = max(1, _MOST_SUMS // (self.scales[0].size * weights.shape[1]))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            places, scales = self.places[some].tocoo(), self.scales[some]
            cells = (places.row * len(CUTS) + CUT_OF[places.data]) * len(TEMPLATES)
            cells += self.vocabulary.templates[places.col]
            entries = (self.rarities[places.col], (cells, places.col))
            groups = sparse.coo_array(entries, shape=(scales.size, len(weights)))
            sums = (groups.tocsr() @ weights).reshape(*scales.shape, -1).cumsum(axis=1)
            scores[start : start + step] = np.einsum("tckw,tck->tcw", sums, scales)
        return scores
