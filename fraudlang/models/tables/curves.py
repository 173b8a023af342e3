"""A logistic regression with one smooth curve per numeric feature.

Trees learn steps from a few hundred frauds; a curve also ranks the rows between the steps.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fraudlang.arrays import Booleans, Floats

_PENALTY = 30


class Curves(NamedTuple):
    centres: Floats
    spreads: Floats
    slopes: Floats  # of the distance from the centre with its sign, and without
    means: Floats  # of each curve over the training rows
    bias: Floats  # one number

    @classmethod
    def fit(
        cls, values: Floats, fraud: Booleans, weights: Floats, category_counts: Sequence[int]
    ) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        centres = medians(values)
        filled = np.where(np.isnan(values), centres, values)
        low, high = np.quantile(filled, [0.1, 0.9], axis=0)
        spreads = np.where(high > low, (high - low) / 2.56, filled.std(axis=0))
        # An infinite spread makes a flat curve: categories are left to the trees.
        spreads = np.where((spreads > 0) & np.equal(category_counts, 0), spreads, np.inf)
        distances = _distances(values, centres, spreads)
        both = np.hstack([distances, np.abs(distances)])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(C=1 / _PENALTY, max_iter=200).fit(both, fraud, weights)
        slopes = fitted.coef_.reshape(2, -1)
        means = (both.mean(axis=0).reshape(2, -1) * slopes).sum(axis=0)
        return cls(centres, spreads, slopes, means, fitted.intercept_ + means.sum())

    def contributions(self, values: Floats) -> Floats:
        distances = _distances(values, self.centres, self.spreads)
        return distances * self.slopes[0] + np.abs(distances) * self.slopes[1] - self.means

    def margins(self, values: Floats) -> Floats:
        return self.contributions(values).sum(axis=1) + self.bias


def medians(values: Floats) -> Floats:
    """Give each column's median, or 0 if it is empty."""
    return np.nanmedian(np.where(np.isnan(values).all(axis=0), 0, values), axis=0)


def _distances(values: Floats, centres: Floats, spreads: Floats) -> Floats:
    """Scale values linearly near the centre and logarithmically far off, to tame outliers."""
    return np.nan_to_num(2 * np.arcsinh((values - centres) / spreads / 2))
