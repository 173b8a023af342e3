"""From a model's margins to probabilities that come true as often as they say."""

from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats

_ERROR_BINS = 10


def probability(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def log_odds(probabilities: Floats | float) -> Floats:
    bounded = np.clip(np.asarray(probabilities, np.float64), 1e-300, 1 - 1e-16)
    return np.log(bounded) - np.log1p(-bounded)


class Calibration(NamedTuple):
    """Linear in log-odds, so that evidence which added up before still does."""

    slopes: Floats  # one for each column of margins, never negative
    intercept: float

    def apply(self, margins: Floats) -> Floats:
        """The calibrated log-odds."""
        return margins.reshape(len(margins), -1) @ self.slopes + self.intercept


def fit_calibration(
    margins: Floats,
    fraud: Booleans,
    weights: Floats | None = None,
    *,
    expected: Floats | None = None,
    firmness: float = 1e-3,
) -> Calibration:
    """Platt scaling of held-out margins. Several columns of them are blended as well.

    The slopes have a Gaussian prior around `expected` (default 1) with precision `firmness`.
    Platt's softened targets keep the slopes finite where the classes separate.
    """
    from scipy.optimize import minimize

    columns = np.asarray(margins, np.float64).reshape(len(margins), -1)
    shares = np.ones(len(fraud)) if weights is None else weights / weights.mean()
    prior = np.ones(columns.shape[1]) if expected is None else expected
    frauds = shares[fraud].sum()
    targets = np.where(fraud, 1 - 1 / (fraud.sum() + 2), 1 / (len(fraud) - frauds + 2))

    def loss(point: Floats) -> tuple[float, Floats]:
        odds, strayed = columns @ point[1:] + point[0], point[1:] - prior
        misses = shares * (probability(odds) - targets)
        value = shares @ (np.logaddexp(0, odds) - targets * odds) + firmness * strayed @ strayed / 2
        return value, np.append(misses.sum(), misses @ columns + firmness * strayed)

    bounds = [(None, None)] + [(0, None)] * len(prior)
    best = minimize(loss, np.append(0, prior), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(best[1:], float(best[0]))


def calibration_error(fraud: Booleans, scores: Floats, weights: Floats) -> float:
    """Expected calibration error, over ten bins of equal width."""
    bins = np.minimum(scores * _ERROR_BINS, _ERROR_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, weights * (scores - fraud))).sum() / weights.sum())


def weights_at_rate(fraud: Booleans, rate: float | None) -> Floats | None:
    """Weights under which a rebalanced sample has the true share of fraud, and the same size."""
    if rate is None:
        return None
    return np.where(fraud, rate / fraud.mean(), (1 - rate) / (1 - fraud.mean()))
