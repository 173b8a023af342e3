import numpy as np
import pytest
from sklearn import metrics

from fraudlang.evaluation.calibration import fit_calibration, probability
from fraudlang.evaluation.metrics import average_precision, measure, precision_at


def sample(seed, count=400, digits=1):
    random = np.random.default_rng(seed)
    fraud = random.random(count) < 0.2
    return fraud, probability(random.normal(2 * fraud - 2)).round(digits), random


@pytest.mark.parametrize("seed", range(10))
def test_figures_equal_scikit_learns_with_ties_and_weights(seed):
    fraud, scores, random = sample(seed)
    weights, flagged = random.uniform(1, 5, len(fraud)), scores > 0.3
    found = measure(fraud, scores, flagged, weights=weights, resamples=0)
    for name, guess in [("average_precision", scores), ("roc_auc", scores)] + [
        (name, flagged) for name in ("precision", "recall", "f1", "accuracy")
    ]:
        expected = getattr(metrics, f"{name}_score")(fraud, guess, sample_weight=weights)
        assert found[name] == pytest.approx(expected)
    assert average_precision(fraud, scores, weights) == pytest.approx(found["average_precision"])


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    fraud, scores, _ = sample(999, 400_000, 6)
    truth = measure(fraud, scores, scores > 0.3, resamples=0)
    covered = []
    for seed in range(60):
        fraud, scores, _ = sample(seed, digits=6)
        intervals = measure(fraud, scores, scores > 0.3, resamples=200)["intervals"]
        names = ("precision", "recall", "average_precision", "roc_auc")
        covered += [intervals[name][0] <= truth[name] <= intervals[name][1] for name in names]
    assert 0.88 < np.mean(covered) < 0.995


def test_copies_do_not_narrow_an_interval():
    fraud, scores, _ = sample(0)
    groups = np.repeat(np.arange(len(fraud)), 10)
    once = measure(fraud, scores, scores > 0.3)
    copied = measure(fraud[groups], scores[groups], scores[groups] > 0.3, groups=groups)
    assert copied["intervals"]["roc_auc"] == pytest.approx(once["intervals"]["roc_auc"], abs=0.015)


def test_a_perfect_result_on_three_frauds_is_not_certain():
    fraud = np.arange(50) < 3
    intervals = measure(fraud, fraud * 0.9, fraud)["intervals"]
    assert max(intervals[name][0] for name in ("recall", "precision", "average_precision")) < 0.5


def test_undefined_figures_are_none():
    found = measure(np.zeros(5, bool), np.full(5, 0.1), np.zeros(5, bool))
    assert found["precision"] is found["recall"] is found["roc_auc"] is None
    assert found["true_negatives"] == 5


def test_tied_rows_share_the_last_places():
    fraud = np.array([True, True, False, False, False])
    assert precision_at(2, fraud, np.array([0.9, 0.5, 0.5, 0.1, 0.1])) == 0.75


def test_calibration_recovers_the_true_odds_and_never_inverts_a_column():
    random = np.random.default_rng(0)
    margins = random.normal(size=(20_000, 2))
    fraud = random.random(20_000) < probability(margins @ [3, -0.2] - 2)
    slopes, intercept = fit_calibration(margins, fraud)
    assert [*slopes, intercept] == pytest.approx([3, 0, -2], abs=0.15)
