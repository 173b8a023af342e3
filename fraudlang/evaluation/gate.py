"""Decide whether a new model is clearly worse than the one it would replace.

Each test gives a sentence that says why it is, or None.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.calibration import fit_calibration, log_odds
from fraudlang.evaluation.metrics import COUNTS, Figures, average_precision, measure
from fraudlang.evaluation.verdict_bias import at_rate

# Of average precision, or of the log loss of guessing. Less is no reason to refuse new labels.
_LEAST_LOSS = 0.02
_LUCKY_CASES = 1.5  # of the rarer class, whose worth any refit may lose
_PRECISION_SLACK = 0.1
_LEAST_CASES = 5  # unrelated ones, of each class
_RESAMPLES = 200
_DOUBT = 0.01
_UNSEEN, _KNOWN = "that the old one never saw", "that the old one was trained on"


class Cases(NamedTuple):
    """The labelled rows that models are tested on."""

    fraud: Booleans
    weights: Floats
    groups: Integers  # of related rows, which are resampled together

    def take(self, rows: Integers | Booleans) -> Cases:
        return Cases._make(column[rows] for column in self)

    def at_rate(self, rate: float | None) -> Cases:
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
    found: dict[str, Any] = {"model": model, "old": None, "new": None, "worse": None}
    if len(cases.fraud):
        found |= {"old": cases.measure(*old), "new": cases.measure(*new)}
        # Held-out scores come from models of fewer rows, which are a little worse for that alone.
        found["worse"] = _ranks_worse(
            cases, old.scores, new.scores, _UNSEEN, _LEAST_LOSS, seed, handicap=_LEAST_LOSS
        )
    return found


def tolerance(comparison: dict[str, Any], validation: Figures | None) -> float:
    """The loss to accept on the old model's training cases, given the result of `side_by_side`.

    Learning a new kind of fraud costs something on the old kinds. Such verdicts uphold the old
    model's flags and raise the recall, whereas flipped ones overturn its flags. So where
    the flags are upheld, the loss may be as large as the gain in recall.
    """
    old, new = comparison["old"], comparison["new"]
    if not (old and validation) or old["recall"] is None:
        return _LEAST_LOSS
    promised = validation["precision"] or 0
    upheld = old["precision"] is None or old["precision"] > promised - _PRECISION_SLACK
    return max(_LEAST_LOSS, upheld * (new["recall"] - old["recall"]))


def harm_of_new_labels(
    cases: Cases, without: Floats, added: Floats, least: float, seed: int
) -> str | None:
    """Test held-out log-odds of the old training cases, learned without and with the new labels.

    Wrong labels make a model look good on themselves, and show only on the others. Log loss often
    shows them before the ranking. Cases that lack either log-odds are NaN, and are left out.
    """
    cases = cases.take(kept := ~np.isnan(without + added) & (cases.weights > 0))
    if not cases.enough():
        return None
    fraud, weights, _ = cases
    # Calibrated afresh, so that a change in the share of fraud is no harm.
    odds = [fit_calibration(own[kept], fraud, weights).apply(own[kept]) for own in (without, added)]
    guess = log_odds(float(np.average(fraud, weights=weights)))
    before, after, guessing = (
        np.logaddexp(0, np.where(fraud, -own, own)) for own in (*odds, guess)
    )
    if not _is_clear(
        lambda own: float(own @ (after - before) / (own @ guessing)), least, cases, seed
    ):
        return _ranks_worse(cases, without[kept], added[kept], _KNOWN, least, seed)
    return (
        f"The new labels raise the log loss from {np.average(before, weights=weights):.3g} to "
        f"{np.average(after, weights=weights):.3g} on {_counted(cases)} that the old model was "
        "trained on, as wrong verdicts would."
    )


def loss_since(
    validation: Figures, cases: Cases, new: Answers, least: float, seed: int
) -> str | None:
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
    # The two were measured in other folds, so the errors of both count in full.
    if before - after < least or most_after >= least_before:
        return None
    return _sentence(cases, _KNOWN, before, after)


def reversed_verdicts(cases: Cases, flagged: Booleans) -> str | None:
    """Test a fair sample of new labels against the old model's flags.

    Drift can make a model wrong on most of what it flags or of what it passes, but hardly on both.
    """
    for side, wrong in ((flagged, ~cases.fraud), (~flagged, cases.fraud)):
        weights = cases.weights * side
        lead = weights @ np.where(wrong, 1, -1)
        if lead <= 2 * np.linalg.norm(weights):  # two standard errors of tossing coins
            return None
    return (
        f"On {_counted(cases)} {_UNSEEN}, most that it flags are labelled legitimate and most "
        "that it passes fraud, as if the verdicts were reversed."
    )


def untested(old: Figures | None, new: Figures | None, rows: int) -> str | None:
    """Refuse a model that could not be tested in place of one that was."""
    if new or not old:
        return None
    return (
        f"The new model's {rows:,} labelled records are too few to test or calibrate it on, and "
        f"the old one was tested on {old['rows']:,}."
    )


def _ranks_worse(
    cases: Cases, old: Floats, new: Floats, which: str, least: float, seed: int, handicap: float = 0
) -> str | None:
    def precisions(weights: Floats) -> list[float]:
        return [average_precision(cases.fraud, scores, weights) for scores in (old, new)]

    if not _is_clear(lambda own: -np.diff(precisions(own))[0] - handicap, least, cases, seed):
        return None
    return _sentence(cases, which, *precisions(cases.weights))


def _is_clear(loss: Callable[[Floats], float], least: float, cases: Cases, seed: int) -> bool:
    """Whether a loss, given the cases' weights, reaches `least` and survives resampling groups."""
    if not cases.enough():
        return False
    # Resampling shows the luck of the cases and not that of the fit, which is large where few.
    rarer = np.bincount(cases.fraud[cases.weights > 0]).min()
    if loss(cases.weights) < max(least, _LUCKY_CASES / rarer):
        return False
    random, groups = np.random.default_rng(seed), np.unique(cases.groups, return_inverse=True)[1]
    # Exponential counts (the Bayesian bootstrap) never leave a class out.
    draws = (random.exponential(size=groups.max() + 1)[groups] for _ in range(_RESAMPLES))
    return bool(np.quantile([loss(cases.weights * counts) for counts in draws], _DOUBT) > 0)


def _sentence(cases: Cases, which: str, before: float, after: float) -> str:
    return (
        f"On {_counted(cases)} {which}, the new model's average precision is {after:.3f} against "
        f"{before:.3f}, a loss that chance does not explain."
    )


def _counted(cases: Cases) -> str:
    fraud = cases.fraud[cases.weights > 0]
    return f"{len(fraud):,} records ({fraud.sum():,} frauds)"
