import json

import numpy as np
import pytest

from fraudlang import FraudlangError
from fraudlang.evaluation.calibration import log_odds, probability
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.metrics import measure
from fraudlang.evaluation.thresholds import Decision, HeldOut


def calibrated(rate, seed, count=200_000):
    random = np.random.default_rng(seed)
    fraud = random.random(count) < rate
    return fraud, probability(3 * random.normal(3 * fraud - 1.5) + log_odds(rate))


def decide(rate, base_rate=None, **goal):
    return Decision(HeldOut.of(*calibrated(rate, 0)), rate, Goal(**goal), base_rate)


def on_new_rows(decision, rate):
    fraud, scores = calibrated(rate, 1)
    flagged = scores > decision.threshold
    return measure(fraud, scores, flagged, resamples=0) | {"review_share": flagged.mean()}


@pytest.mark.parametrize("aim", [{"precision": 0.9}, {"recall": 0.8}, {"review_share": 0.02}])
@pytest.mark.parametrize(("rate", "base_rate"), [(0.01, None), (0.3, 0.01)])
def test_a_goal_holds_on_new_rows_at_the_true_rate(aim, rate, base_rate):
    ((name, wanted),) = aim.items()
    decision = decide(rate, base_rate, **aim)
    assert on_new_rows(decision, 0.01)[name] == pytest.approx(wanted, rel=0.05)
    assert decision.expectation()[name] == pytest.approx(wanted, rel=0.05)


def test_the_default_is_near_the_best_f1_at_a_low_rate():
    best = max(on_new_rows(decide(0.01, threshold=t), 0.01)["f1"] for t in (0.1, 0.3, 0.5, 0.7))
    assert on_new_rows(decide(0.01), 0.01)["f1"] > best - 0.01


def test_costs_flag_where_a_review_pays():
    assert decide(0.1, miss_cost=90, false_alarm_cost=10).threshold == pytest.approx(0.1)


def test_a_saved_decision_can_be_aimed_anew():
    saved = json.loads(json.dumps(decide(0.1).to_json()))
    loaded = Decision.from_json(saved).aimed(Goal(recall=0.5))
    assert loaded.threshold == decide(0.1, recall=0.5).threshold != saved["threshold"]


def test_a_precision_out_of_reach_is_refused():
    held_out = HeldOut.of(np.array([False, True, False]), np.array([0.9, 0.5, 0.1]))
    with pytest.raises(FraudlangError, match="best was 0.500"):
        Decision(held_out, 0.3, Goal(precision=0.9)).to_json()


@pytest.mark.parametrize(
    "goal",
    [{"precision": 90}, {"recall": 0.5, "threshold": 0.5}, {"miss_cost": 3}, {"recall": np.nan}],
)
def test_goals_that_make_no_sense_are_refused(goal):
    with pytest.raises(FraudlangError, match="="):
        Goal(**goal)
