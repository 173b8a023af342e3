"""Decide whether a new model is clearly worse than the one it would replace.

Each test gives a sentence that says why it is, or None. All go by average precision.
"""

from typing import Any, NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.metrics import COUNTS, Figures, average_precision, measure
from fraudlang.evaluation.verdict_bias import at_rate

_LEAST_LOSS = 0.02  # a smaller one is no reason to refuse what the new labels teach
_LEAST_CASES = 5  # unrelated ones, of each class
_RESAMPLES = 200
_DOUBT = 0.025


class Cases(NamedTuple):
    """The labelled rows that models are tested on."""

    fraud: Booleans
    weights: Floats
    groups: Integers  # of related rows, which are resampled together

    def take(self, rows: Integers | Booleans) -> "Cases":
        return Cases._make(column[rows] for column in self)

    def at_rate(self, rate: float | None) -> "Cases":
        return self._replace(weights=at_rate(self.fraud, self.weights, rate))

    def measure(self, scores: Floats, flagged: Booleans, seed: int = 0) -> Figures:
        """The figures, on the rows that have any weight."""
        fraud, weights, groups = self.take(kept := self.weights > 0)
        return measure(
            fraud, scores[kept], flagged[kept], weights=weights, groups=groups, seed=seed
        )

    def enough(self) -> bool:
        sides = (side & (self.weights > 0) for side in (self.fraud, ~self.fraud))
        return all(len(np.unique(self.groups[side])) >= _LEAST_CASES for side in sides)


class Answers(NamedTuple):
    """What one model made of some cases."""

    scores: Floats
    flagged: Booleans


def side_by_side(model: str, cases: Cases, old: Answers, new: Answers, seed: int) -> dict[str, Any]:
    """Compare two models on cases that neither was fitted to. `model` names the old one."""
    if not len(cases.fraud):
        return {"model": model, "old": None, "new": None, "worse": None}
    worse = paired_loss(cases, old.scores, new.scores, "that the old one never saw", seed)
    return {"model": model, "old": cases.measure(*old), "new": cases.measure(*new), "worse": worse}


def paired_loss(cases: Cases, old: Floats, new: Floats, which: str, seed: int) -> str | None:
    """Test two models' scores of the same cases by a paired bootstrap over groups."""
    if not cases.enough():
        return None

    def precisions(weights: Floats) -> list[float]:
        kept = weights > 0
        return [average_precision(cases.fraud[kept], s[kept], weights[kept]) for s in (old, new)]

    before, after = precisions(cases.weights)
    if before - after < _LEAST_LOSS:
        return None
    random, groups = np.random.default_rng(seed), np.unique(cases.groups, return_inverse=True)[1]
    # Exponential counts (the Bayesian bootstrap) never leave a class out.
    draws = (random.exponential(size=groups.max() + 1)[groups] for _ in range(_RESAMPLES))
    losses = [np.subtract(*precisions(cases.weights * counts)) for counts in draws]
    return _sentence(cases, which, before, after) if np.quantile(losses, _DOUBT) > 0 else None


def loss_since(validation: Figures, cases: Cases, new: Answers, seed: int) -> str | None:
    """Test held-out answers to the old model's own training cases against its `validation`."""
    # A few shared rows are not what the old figures were measured on.
    if not cases.enough() or np.count_nonzero(cases.weights) < validation["rows"] / 2:
        return None
    frauds = validation["true_positives"] + validation["false_negatives"]
    now = cases.at_rate(frauds / sum(validation[name] for name in COUNTS)).measure(*new, seed)
    before, after = (figures["average_precision"] for figures in (validation, now))
    (least_before, _), (_, most_after) = (
        figures["intervals"]["average_precision"] for figures in (validation, now)
    )
    if before - after < _LEAST_LOSS or after >= least_before or most_after >= before:
        return None
    return _sentence(cases, "that the old one was trained on", before, after)


def untested(old: Figures | None, new: Figures | None, rows: int) -> str | None:
    """Refuse a model that could not be tested in place of one that was."""
    if new or not old:
        return None
    return (
        f"The new model's {rows:,} labelled records are too few to test or calibrate it on, and "
        f"the old one was tested on {old['rows']:,}."
    )


def _sentence(cases: Cases, which: str, before: float, after: float) -> str:
    fraud = cases.fraud[cases.weights > 0]
    return (
        f"On {len(fraud):,} records ({fraud.sum():,} frauds) {which}, the new model's average "
        f"precision is {after:.3f} against {before:.3f}, a loss that chance does not explain."
    )
