import numpy as np
import pytest
from sklearn import metrics

from fraudlang.evaluation.calibration import fit_calibration, probability
from fraudlang.evaluation.metrics import CLASSES, COUNTS, average_precision, measure, precision_at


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


@pytest.mark.parametrize("threshold", [-1, 0.05, 0.5, 0.8, 1])
@pytest.mark.parametrize("weight", [1, 256.36])
@pytest.mark.parametrize("grouped", [False, True])
def test_intervals_of_counts_are_possible_and_agree_with_the_rates(threshold, weight, grouped):
    fraud, scores, random = sample(0, digits=6)
    groups = random.zipf(1.3, len(fraud)) if grouped else None
    weights = np.where(fraud, 1.0, weight)
    found = measure(fraud, scores, scores > threshold, weights=weights, groups=groups)
    intervals = {name: np.array(ends) for name, ends in found["intervals"].items()}
    assert all(low <= found[name] <= high for name, (low, high) in intervals.items())
    for flagged, passed in CLASSES:
        total = found[flagged] + found[passed]
        assert 0 <= intervals[flagged][0] < intervals[flagged][1] <= total
        assert intervals[passed] == pytest.approx(total - intervals[flagged][::-1])
    assert intervals["true_positives"] == pytest.approx(intervals["recall"] * fraud.sum())
    if caught := found["true_positives"]:
        worst = caught / (caught + intervals["false_positives"][1])
        assert intervals["precision"][0] <= worst + 1e-12


def test_rows_of_no_weight_change_nothing():
    fraud, scores, random = sample(0)
    weights, groups = random.choice([0, 1.0, 3], len(fraud)), random.integers(0, 200, len(fraud))

    def figures(rows):
        flagged = scores[rows] > 0.3
        return measure(
            fraud[rows], scores[rows], flagged, weights=weights[rows], groups=groups[rows]
        )

    assert figures(slice(None)) == figures(weights > 0)
    nothing = figures(weights == 0)
    assert nothing["f1"] is None and not any(nothing[name] for name in COUNTS)


def test_a_few_heavy_rows_widen_an_interval_as_they_do_in_groups_of_one():
    fraud, scores, random = sample(0)
    weights = random.choice([1.0, 100], len(fraud), p=[0.9, 0.1])
    alone, grouped = (
        measure(fraud, scores, scores > 0.3, weights=weights, groups=groups)["intervals"]["roc_auc"]
        for groups in (None, np.arange(len(fraud)))
    )
    assert np.ptp(alone) == pytest.approx(np.ptp(grouped), rel=0.25)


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
