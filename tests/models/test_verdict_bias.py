import numpy as np
import pytest

from fraudlang.evaluation.gate import Answers, Cases, side_by_side
from fraudlang.evaluation.verdict_bias import Review, fair_sample

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.beta(0.1, 0.9, 20_000)
FRAUD, FLAGGED, LUCK = RANDOM.random(20_000) < SCORES, SCORES > 0.5, RANDOM.random(20_000)


def weighed(judged, file=()):
    """The labels of a file and of the judged records, and their fair sample."""
    fraud = np.append(np.array(file, bool), FRAUD[judged])
    scores = np.append(np.full(len(file), np.nan), SCORES[judged])
    return fraud, fair_sample(
        fraud, Review(scores, scores > 0.5, SCORES[~judged], FLAGGED[~judged])
    )


@pytest.mark.parametrize(
    "judged",
    [FLAGGED | (LUCK < 0.1), (SCORES > 0.9) | (LUCK < 0.1), np.ones(20_000, bool)],
    ids=["the flagged and an audit", "the top of the queue and an audit", "all"],
)
def test_verdicts_with_an_audit_are_weighed_to_the_true_rate(judged):
    fraud, fair = weighed(judged)
    assert np.average(fraud, weights=fair.weights) == pytest.approx(FRAUD.mean(), abs=0.012)
    assert fair.weights.sum() > 1500
    assert not fair.problems


@pytest.mark.parametrize(
    "judged",
    [FLAGGED, FRAUD, FLAGGED | (FRAUD & (LUCK < 0.5)) | (LUCK < 0.005), SCORES > 0.2],
    ids=["the flagged", "the frauds", "complaints and a few others", "the doubtful too"],
)
def test_verdicts_that_are_no_sample_leave_calibration_to_the_file(judged):
    _, fair = weighed(judged, FRAUD[:500])
    assert fair.weights.tolist() == [1] * 500 + [0] * judged.sum()
    assert fair.skewed


def test_with_no_fair_rows_the_rate_is_estimated_and_the_model_says_so():
    fraud, fair = weighed(FLAGGED)
    assert np.average(fraud, weights=fair.weights) == pytest.approx(FRAUD.mean(), abs=0.01)
    assert "Only 0 of the" in fair.problems[0]


def test_copies_of_a_few_cases_do_not_make_a_loss_clear():
    fraud = np.arange(1200) // 100 % 2 == 0
    old = np.where(fraud, 0.9, 0.1)
    new = np.where(np.arange(1200) < 100, 0.05, old)
    new[100:200] = old[200:300] = 0.5
    old[300:400] = 0.6
    new[400:500] = 0.05

    def worse(groups):
        answers = (Answers(scores, scores > 0.5) for scores in (old, new))
        return side_by_side("old", Cases(fraud, np.ones(1200), groups), *answers, 0)["worse"]

    assert "On 1,200 records (600 frauds)" in worse(np.arange(1200))
    assert worse(np.arange(1200) // 100) is None
