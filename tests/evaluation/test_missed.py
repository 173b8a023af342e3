"""Spot checks: the estimate that they give, and what they do to retraining."""

import numpy as np
import pytest

from fraudlang.evaluation.missed import Stratum, estimate_missed
from fraudlang.evaluation.verdict_bias import Review, draw_missed, fair_sample


@pytest.mark.parametrize("rates", [(0.002, 0.002), (0.1, 0.005), (0.005, 0.1)])
def test_the_intervals_cover_the_truth_where_sources_are_checked_unevenly(rates):
    random, sizes, covered = np.random.default_rng(0), np.array([8000, 30_000]), []
    for _ in range(400):
        sampled = random.binomial(sizes, 0.01)
        checked = (sampled * [1, 0.3]).astype(int)
        strata = map(Stratum, 100 * sampled, checked, random.binomial(checked, rates))
        share, count = estimate_missed(list(strata))
        truth = sizes @ rates
        covered.append([share[1] <= truth / sizes.sum() <= share[2], count[1] <= truth <= count[2]])
    assert np.mean(covered, axis=0).min() >= 0.93


def test_too_few_checks_give_no_estimate_and_no_fraud_is_no_proof_of_none():
    assert estimate_missed([]) is estimate_missed([Stratum(9000, 29, 3)]) is None
    assert estimate_missed([Stratum(9000, 30, 0)]).share == pytest.approx((0, 0, 0.1157), abs=1e-4)


def test_spot_checks_leave_the_correction_for_verdict_bias_fair():
    shares, drawn = [], []
    for seed in range(10):
        random = np.random.default_rng(seed)
        scores = random.beta(0.1, 2, 100_000)
        fraud, flagged = random.random(len(scores)) < scores, scores > 0.3
        judged = flagged | (random.random(len(scores)) < 0.01)
        review = Review(scores[judged], flagged[judged], scores[~judged], flagged[~judged])
        weights = fair_sample(fraud[judged], review).weights
        shares.append(np.average(fraud[judged], weights=weights) / fraud.mean())
        missed = draw_missed(scores[~judged], fraud[judged], review, fraud.mean(), seed)
        drawn.append(missed.sum() / fraud[~judged].sum())
    assert [np.mean(shares), np.mean(drawn)] == pytest.approx([1, 1], abs=0.1)
