"""The logistic regressions that the parts of the model are fitted with."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.dependency_rows import Rows
from fraudlang.models.text.liblinear import fit_liblinear
from fraudlang.models.text.pooled.pooling import event_sums

_DENSE_INVERSE_PENALTY = 20
_OPENING_SHARE = 0.6


class Sample(NamedTuple):
    """The events of a corpus that one fit may learn from."""

    rows: Integers
    fraud: Booleans
    weights: Floats
    scales: Floats
    seed: int
    full_length: float


def fit_sparse(
    matrix: sparse.sparray, sample: Sample, inverse_penalty: float
) -> tuple[Floats, float]:
    return fit_liblinear(
        matrix, sample.fraud, sample.weights, C=inverse_penalty, dual=True, random_state=sample.seed
    )


def fit_scaled(
    matrix: sparse.csr_array, sample: Sample, inverse_penalty: float
) -> tuple[Floats, float]:
    """Penalise as if the average row had unit length. `matrix` is overwritten."""
    squares = np.einsum("i,i", matrix.data, matrix.data, dtype=np.float64)
    spread = max(float(np.sqrt(squares / len(sample.rows))), 1e-9)
    matrix.data /= spread
    weights, bias = fit_sparse(matrix, sample, inverse_penalty)
    return weights / spread, bias


def dense_sums(
    batches: Iterable[Dependencies],
    rows_of: Callable[[Dependencies], Rows],
    vectors: Floats | None = None,
) -> list[Floats]:
    """Each event's sum of rows, and its opening's; times `vectors`, if the rows count those."""

    def dense(summed: sparse.csr_array | Floats) -> Floats:
        if vectors is not None:
            return summed @ vectors
        return summed.toarray() if isinstance(summed, sparse.sparray) else summed

    parts = [list(map(dense, map(rows_of(batch).summed, event_sums(batch)))) for batch in batches]
    return [np.vstack(column) for column in zip(*parts, strict=True)]


def fit_dense(sums: Sequence[Floats], sample: Sample) -> tuple[Floats, float]:
    """Both columns of weights and the bias, from the sample's two sums of dense rows."""
    from sklearn.linear_model import LogisticRegression

    matrix = np.hstack(sums, dtype=np.float32)
    for own, factors in zip(np.hsplit(matrix, 2), sample.scales.T.astype(np.float32), strict=True):
        own *= factors[:, None]
    centre = matrix.mean(axis=0)
    matrix -= centre
    variances = np.einsum("ij,ij->j", matrix, matrix) / len(matrix)
    spreads = np.sqrt(variances.reshape(2, -1).sum(axis=1))
    factors = np.repeat([1, _OPENING_SHARE] / np.maximum(spreads, 1e-6), sums[0].shape[1])
    matrix *= factors.astype(np.float32)
    regression = LogisticRegression(C=_DENSE_INVERSE_PENALTY, max_iter=1000)
    weights = regression.fit(matrix, sample.fraud, sample.weights).coef_[0] * factors
    return weights.reshape(2, -1).T.copy(), float(regression.intercept_[0] - centre @ weights)
