import json

import numpy as np
import pytest

from fraudlang import FraudlangError
from fraudlang.evaluation.calibration import log_odds, probability
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.metrics import measure
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.web.performance import performance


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


def f1_above(threshold, fraud, scores, weights=None):
    return measure(fraud, scores, scores > threshold, weights=weights, resamples=0)["f1"]


@pytest.mark.parametrize("stretch", [0.3, 8])
@pytest.mark.parametrize("scale", [1e-4, 1])
def test_the_default_is_near_the_best_f1_of_badly_calibrated_scores(stretch, scale):
    random = np.random.default_rng(0)
    fraud = random.random(6000) < 0.2
    scores = probability(stretch * random.normal(2.5 * fraud - 2.5) - 2)
    weights = np.where(fraud, 1, 50.0) * scale
    decision = Decision(HeldOut.of(fraud, scores, weights), np.average(fraud, weights=weights))
    tried = np.quantile(scores, np.linspace(0.7, 0.999, 60))
    best = max(f1_above(threshold, fraud, scores, weights) for threshold in tried)
    assert f1_above(best / 2, fraud, scores, weights) < 0.95 * best
    assert f1_above(decision.threshold, fraud, scores, weights) > 0.97 * best


def test_on_few_frauds_the_default_does_better_on_new_rows_than_the_peak_of_f1():
    new, gains = calibrated(0.05, 999, 5000), []
    for seed in range(30):
        decision = Decision(HeldOut.of(*calibrated(0.05, seed, 300)), 0.05)
        thresholds, precision, recall, _ = decision.curve
        peak = thresholds[np.argmax(precision * recall / (precision + recall + 1e-9))]
        gains.append(f1_above(decision.threshold, *new) - f1_above(peak, *new))
    assert np.mean(gains) > 0.01


def awkward(kind):
    """Scores that tie, saturate or are too many to keep, with frauds at both ends."""
    random = np.random.default_rng(0)
    fraud = random.random(4000) < 0.2
    odds = random.normal(2 * fraud - 1)
    scores = {
        "votes": random.binomial(12, probability(2 * odds)) / 12,
        "saturated": probability(40 * odds),
        "adjacent": 0.5 + np.round(3 * odds) * 2.0**-53,
        "pooled": probability(odds),
    }[kind]
    scores[np.flatnonzero(fraud)[:6]] = [0, 0, 0, 1, 1, 1]
    return fraud, scores, random.choice([0, 0.5, 7], len(fraud))


def outcome(threshold, fraud, scores, weights):
    flags = weights * (scores > threshold)
    caught = flags @ fraud
    precision = caught / flags.sum() if flags.any() else None
    return pytest.approx([precision, caught / (weights @ fraud), flags.sum() / weights.sum()])


@pytest.mark.parametrize("base_rate", [None, 0.001, 0.9])
@pytest.mark.parametrize("kind", ["votes", "saturated", "adjacent", "pooled"])
def test_every_threshold_does_what_it_promises(kind, base_rate):
    fraud, scores, weights = awkward(kind)
    decision = Decision(HeldOut.of(fraud, scores, weights), 0.2, base_rate=base_rate)
    decision = Decision.from_json(json.loads(json.dumps(decision.to_json())))
    rows = fraud, decision.shifted(scores), weights * np.exp(decision.shift * fraud)
    shown = performance(decision, None, calibrated=True)["curve"]
    for threshold, *promised in shown["points"]:
        assert promised == outcome(threshold, *rows)
    for label, (_, *promised) in zip(shown["labels"], shown["choices"], strict=True):
        assert promised == outcome(float(label), *rows)
    goals = [Goal(), Goal(recall=1), Goal(review_share=0.1), Goal(threshold=shown["points"][-1][0])]
    goals += [] if base_rate else [Goal(threshold=value) for value in (0, 0.25, 0.5, 0.617, 1)]
    for aimed in map(decision.aimed, goals):
        assert list(aimed.expectation().values()) == outcome(aimed.threshold, *rows)
    assert np.all(rows[1][fraud & (weights > 0)] > decision.aimed(Goal(recall=1)).threshold)


def test_an_older_decision_stays_as_saved_and_promises_what_it_does():
    fraud, scores, _ = awkward("votes")
    saved = Decision(HeldOut.of(fraud, scores), 0.2).to_json() | {"threshold": 0.25}
    saved["held_out"] = {name: saved["held_out"][name] for name in HeldOut._fields[:4]}
    loaded, rows = Decision.from_json(saved), (fraud, scores, np.ones(len(fraud)))
    assert loaded.to_json() == saved
    for decision in (loaded, loaded.aimed(Goal()), loaded.aimed(Goal(recall=1))):
        assert list(decision.expectation().values()) == outcome(decision.threshold, *rows)
    assert decision.describe() == "Flags every score, set for a recall of 1."


@pytest.mark.parametrize("others", [0, 1])
def test_frauds_of_no_weight_leave_a_model_untested(others):
    fraud, scores = calibrated(0.2, 0, 100)
    decision = Decision(HeldOut.of(fraud, scores, np.where(fraud, 0.0, others)), 0.2)
    assert (decision.threshold, decision.expectation()) == (0.5, {})


def test_calibration_dots_count_rows_and_not_weights():
    fraud, scores, weights = awkward("pooled")
    decision = Decision(HeldOut.of(fraud, scores, weights), 0.2)
    dots = performance(decision, None, calibrated=True)["calibration"]
    assert sum(dot["rows"] for dot in dots) == np.count_nonzero(weights)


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
