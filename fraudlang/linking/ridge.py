"""Ridge regression of each writer against the rest, solved over texts, as they are the fewer."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from fraudlang.arrays import Floats, Integers

_PENALTY = 0.05
_DENSE_SHARE = 1 / 25  # of the texts: above it, a trait is quicker to multiply as a dense column
_DENSE_CELLS = 1 << 23


class Weights(NamedTuple):
    traits: Floats  # traits x writers
    subjects: Floats  # dimensions x writers


class Ridge:
    def __init__(self, values: sparse.csr_array, subjects: Floats, writers: Integers) -> None:
        self.columns = values.tocsc()
        self.subjects = subjects
        self.writers = writers
        self.similarities = _similarities(self.columns) + subjects @ subjects.T

    def weights(self, rows: Integers) -> Weights:
        """Learnt from `rows`, so that a text scores near 1 for its writer and 0 for the others."""
        targets = self.writers[:, None] == np.arange(self.writers.max() + 1)
        system = self.similarities[np.ix_(rows, rows)]
        system[np.diag_indices(len(rows))] += _PENALTY
        shares = np.zeros(targets.shape, np.float32)
        factor = linalg.cho_factor(system, overwrite_a=True, check_finite=False)
        shares[rows] = linalg.cho_solve(factor, targets[rows].astype(np.float32))
        return Weights(self.columns.T @ shares, self.subjects.T @ shares)


def _similarities(columns: sparse.csc_array) -> Floats:
    count = columns.shape[0]
    texts = np.diff(columns.indptr)
    is_dense = texts > max(1, count * _DENSE_SHARE)
    rare = columns[:, np.flatnonzero(~is_dense & (texts > 1))]
    products = (rare.tocsr() @ rare.T).toarray()
    dense, step = np.flatnonzero(is_dense), _DENSE_CELLS // count
    for start in range(0, len(dense), step):
        block = columns[:, dense[start : start + step]].toarray()
        products += block @ block.T
    np.fill_diagonal(products, 1)  # counting the traits that no other text shows
    return products
