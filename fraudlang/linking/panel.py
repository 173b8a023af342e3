"""A panel: some known writers, each set against the others by a ridge regression.

The regression is solved over texts. So any of them can be left out later, without a new fit.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from fraudlang import sparse
from fraudlang.arrays import Floats, Integers
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.near_duplicates import sketch
from fraudlang.linking.profiles import Profiles, Text, products, read_texts, weighted
from fraudlang.linking.trait_weights import TraitWeights
from fraudlang.linking.wording import Wording

type Rows = tuple[int, ...]  # of a panel's texts

_FEW_TEXTS = 5  # a writer's score is corrected for chance, less and less beyond these
_FEW_WRITERS = 100  # a batch holds a weight for each of them and each of its traits
_VARIETY_POWER = 1.5
_ALIAS_SCORE, _ALIAS_SPREADS = 0.1, 4  # a background text beyond both may be that writer's
_NORMAL_MEDIAN = 0.67  # of the distances from the mean, in standard deviations
_PENALTY, _MASKED_PENALTY = 0.02, 0.3


class Entry(NamedTuple):
    writer: int  # each background text has a negative number of its own
    row: int  # among the known texts, as they were given
    text: Text


class Reading(NamedTuple):
    """New texts, as a panel weighs them."""

    values: sparse.Matrix  # traits x texts, for the traits that the panel knows
    own_rows: Integers  # of those traits in the texts' profiles
    rows: Integers  # and in the panel's


class Panel:
    def __init__(self, entries: Sequence[Entry], topic_masked: bool) -> None:
        """Fit on up to 4,096 entries, which are in the order of their writers."""
        self.entries, self.topic_masked = entries, topic_masked
        self.hands = np.array([entry.writer for entry in entries])
        self.writers = np.unique(self.hands[self.hands >= 0])
        batch = Dependencies(read_texts([entry.text for entry in entries], topic_masked))
        self.wording = Wording(sketch([batch]))
        self.profiles = Profiles.of(batch, topic_masked)
        self._weights = TraitWeights(self.profiles, self.hands)
        places, weights = self.profiles.places, self._weights.of_known(self.profiles.traits)
        self.scales = 1 / np.sqrt(weighted(places).T @ weights)  # to unit length

        shared = np.flatnonzero(np.diff(places.indptr) > 1)
        places = places[shared]
        system = products(weighted(places, weights[shared]), weighted(places))
        system *= self.scales * self.scales[:, None]
        np.fill_diagonal(system, 1 + self.penalty)
        self.inverse = scipy.linalg.inv(
            system, overwrite_a=True, check_finite=False, assume_a="pos"
        )
        targets = (self.hands[:, None] == self.writers).astype(np.float32)
        self._shares = self.inverse @ targets
        self._chance = np.minimum(1, _FEW_TEXTS / targets.sum(axis=0))
        variety = (self._shares * targets).sum(axis=0) / targets.sum(axis=0)
        self._sameness = (np.median(variety) / variety).clip(0.5, 2) ** _VARIETY_POWER
        # What each text would score for the other writers if its own were a stranger, negated.
        strays = np.empty_like(self._shares)
        for hand in np.unique(self.hands).tolist():
            rows = self.rows_of(hand)
            strays[list(rows)] = self._held_out_residuals(rows) * (self.writers != hand)
        self._strays = strays**2
        self._stray_sums = self._strays.sum(axis=0)
        spreads = np.median(np.abs(strays), axis=0) / _NORMAL_MEDIAN
        stands_out = -strays > np.maximum(_ALIAS_SCORE, _ALIAS_SPREADS * spreads)
        self.aliases = np.flatnonzero(stands_out.any(axis=1) & (self.hands < 0))

    @property
    def penalty(self) -> float:
        return _MASKED_PENALTY if self.topic_masked else _PENALTY

    def rows_of(self, writer: int) -> Rows:
        return tuple(range(*self.hands.searchsorted([writer, writer + 1])))

    def read(self, profiles: Profiles, *, new: bool = True) -> Reading:
        """Weigh texts. The writer of a `new` one counts in a trait's rarity, as known ones do."""
        rows, is_known = self.profiles.find(profiles.traits)
        weights = self._weights.of_new(profiles.traits, rows, is_known, new)
        # Unknown traits count in a text's length, so that one unlike any known text scores low.
        scales = 1 / np.sqrt(weighted(profiles.places).T @ weights)
        own_rows = np.flatnonzero(is_known)
        values = weighted(profiles.places[own_rows], weights[own_rows])
        values.data *= scales[values.indices]
        return Reading(values, own_rows, rows[own_rows])

    def account_scores(
        self, reading: Reading, shares: sparse.csr_array, left_out: Sequence[Rows]
    ) -> Floats:
        """Give the `scores` of accounts, which have these `shares` of the texts."""
        if any(left_out) or len(self.writers) > min(len(left_out), _FEW_WRITERS):
            return self.scores(self.likeness(reading, shares), left_out)
        # With few writers it is quicker to weigh each trait for them than to compare all texts.
        known = weighted(self.profiles.places[reading.rows])
        by_trait = known @ (self._shares * self.scales[:, None].astype(np.float32))
        return self._corrected(shares @ (reading.values.T @ by_trait), self._stray_sums[None])

    def likeness(self, reading: Reading, shares: sparse.csr_array | None = None) -> Floats:
        """Compare each text, or each account by its `shares` of them, with the panel's texts."""
        if shares is not None and shares.shape[0] >= shares.shape[1]:
            return shares @ self.likeness(reading)  # which is less work where accounts share texts
        values = reading.values if shares is None else reading.values @ shares.T.tocsr()
        return products(values, weighted(self.profiles.places[reading.rows])) * self.scales

    def own_likeness(self) -> Floats:
        """Compare the panel's texts with each other."""
        system = scipy.linalg.inv(self.inverse, check_finite=False, assume_a="pos")
        return system - self.penalty * np.eye(len(system), dtype=np.float32)

    def scores(self, likeness: Floats, left_out: Sequence[Rows]) -> Floats:
        """Score each row of `likeness` for each writer, as if its `left_out` texts were unknown."""
        scores = likeness @ self._shares
        strays = np.tile(self._stray_sums, (len(scores), 1))
        groups = defaultdict(list)
        for line, rows in enumerate(left_out):
            groups[rows].append(line)
        for rows, lines in groups.items():
            if rows:
                scores[lines] -= (
                    likeness[lines] @ self.inverse[list(rows)].T @ self._held_out_residuals(rows)
                )
                strays[lines] -= self._strays[list(rows)].sum(axis=0)
        return self._corrected(scores, strays)

    def shares(self, writer: int, left_out: Rows) -> Floats:
        """Give the weight of each text in a writer's score."""
        column = self.writers.searchsorted(writer)
        if not left_out:
            return self._shares[:, column]
        residuals = self._held_out_residuals(left_out)[:, column]
        return self._shares[:, column] - residuals @ self.inverse[list(left_out)]

    def _corrected(self, scores: Floats, strays: Floats) -> Floats:
        """Lower the scores of a writer whom many resemble, or who repeats one script."""
        strays = strays.clip(0) + 1e-6
        spread = (1 + strays / strays.mean(axis=1, keepdims=True)) / 2 * self._sameness
        return scores / spread ** (self._chance / 2)

    def _held_out_residuals(self, rows: Rows) -> Floats:
        """Give the residuals of these texts once they are left out of the regression."""
        some = np.array(rows)
        return np.linalg.solve(self.inverse[some[:, None], some], self._shares[some])
