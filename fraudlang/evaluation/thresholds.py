"""Where to flag. A model keeps its held-out scores, so this can change without retraining."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import log_odds, probability
from fraudlang.evaluation.goals import Goal, check_base_rate

_MARKS = 200  # of each of three kinds, between which held-out scores are pooled


class HeldOut(NamedTuple):
    """Held-out scores in bands, the highest first, as log-odds at the training share of fraud."""

    floors: Floats  # midway between a band's lowest score and the next band's highest
    means: Floats
    frauds: Floats  # weighted counts
    others: Floats

    @classmethod
    def of(cls, fraud: Booleans, scores: Floats, weights: Floats | None = None) -> Self:
        weights = np.ones(len(fraud)) if weights is None else weights
        values, levels = np.unique(-log_odds(scores), return_inverse=True)
        frauds, others = (np.bincount(levels, weights * side) for side in (fraud, ~fraud))
        # Fine wherever a threshold may fall: among the frauds, and among the highest of the rest.
        even, steep = np.linspace(0, 1, _MARKS), np.geomspace(1e-7, 1, _MARKS)
        marks = np.concatenate(
            [
                np.searchsorted(counts.cumsum(), shares * counts.sum() * (1 - 1e-12))
                for counts, shares in ((frauds, even[1:]), (others, even), (others, steep))
            ]
        )
        starts = np.unique(np.concatenate([[0], marks, marks + 1]))
        starts = starts[starts < len(values)]
        below = np.append(values[1:], values[-1] + 2)
        floors = -(values + below)[np.append(starts[1:], len(values)) - 1] / 2
        sizes = frauds + others
        means = -np.add.reduceat(values * sizes, starts) / np.add.reduceat(sizes, starts)
        return cls(floors, means, np.add.reduceat(frauds, starts), np.add.reduceat(others, starts))


class Curve(NamedTuple):
    """What each threshold, the highest first, did to the held-out rows."""

    thresholds: Floats
    precision: Floats
    recall: Floats
    review_share: Floats


@dataclass(frozen=True, eq=False)
class Decision:
    """Add `shift` to a model's log-odds for its score, and flag scores above `threshold`."""

    held_out: HeldOut | None  # None where there were too few rows to hold any out
    fraud_share: float  # in training
    goal: Goal = field(default_factory=Goal)
    base_rate: float | None = None

    def __post_init__(self) -> None:
        check_base_rate(self.base_rate)

    def aimed(self, goal: Goal, base_rate: float | None = None) -> Self:
        """With a new goal, a new base rate, or both. What is not given stays."""
        goal = goal if goal.given() else self.goal
        return replace(
            self, goal=goal, base_rate=self.base_rate if base_rate is None else base_rate
        )

    @cached_property
    def shift(self) -> float:
        return float(log_odds(self.base_rate or self.fraud_share) - log_odds(self.fraud_share))

    def shifted(self, scores: Floats) -> Floats:
        """Scores that were calibrated at the training share of fraud, at the base rate."""
        return probability(log_odds(scores) + self.shift) if self.shift else scores

    @cached_property
    def curve(self) -> Curve:
        if self.held_out is None:
            raise FraudlangError(
                f"There were too few frauds to test this model on, so its threshold cannot be set "
                f"{self.goal}. Give --threshold SCORE, or train on more."
            )
        floors, _, frauds, others = self.held_out
        caught, alarms = frauds.cumsum() * np.exp(self.shift), others.cumsum()
        flags = caught + alarms
        return Curve(
            probability(floors + self.shift), caught / flags, caught / caught[-1], flags / flags[-1]
        )

    @cached_property
    def threshold(self) -> float:
        goal = self.goal
        if goal.threshold is not None:
            return goal.threshold
        if goal.miss_cost and goal.false_alarm_cost:
            return goal.false_alarm_cost / (goal.false_alarm_cost + goal.miss_cost)
        if self.held_out is None and not goal.given():
            return float(probability(np.array(self.shift)))
        thresholds, precision, recall, review_share = self.curve
        if goal.recall is not None:
            return float(thresholds[np.argmax(recall >= goal.recall - 1e-12)])
        if goal.review_share is not None:
            return float(np.append(1, thresholds)[np.sum(review_share <= goal.review_share)])
        if goal.precision is not None:
            if not (reached := np.flatnonzero(precision >= goal.precision - 1e-12)).size:
                raise FraudlangError(
                    f"No threshold reached a precision of {goal.precision:g} on held-out rows. "
                    f"The best was {precision.max():.3f}: ask for less, or improve the model."
                )
            return float(thresholds[reached[np.argmax(recall[reached])]])
        # For calibrated scores the best threshold is half the best F1 (Lipton et al. 2014), which
        # varies far less from sample to sample than the place where F1 happens to peak.
        half_f1 = np.max(precision * recall / np.maximum(precision + recall, 1e-300))
        # A weak model does best by flagging everything, but below-average rows accuse nobody.
        return float(max(half_f1, min(self.base_rate or self.fraud_share, 0.5)))

    def describe(self) -> str:
        rate = f", at a base rate of {self.base_rate:g}" if self.base_rate else ""
        return f"Flags scores above {self.threshold:.4g}, set {self.goal}{rate}."

    def expectation(self) -> dict[str, float | None]:
        """What the threshold did to the held-out rows that it was chosen on."""
        if self.held_out is None:
            return {}
        bands = int(np.sum(probability(self.held_out.means + self.shift) > self.threshold))
        if not bands:
            return {"precision": None, "recall": 0.0, "review_share": 0.0}
        return {name: float(getattr(self.curve, name)[bands - 1]) for name in Curve._fields[1:]}

    def to_json(self) -> dict[str, Any]:
        bands = self.held_out and {k: v.tolist() for k, v in self.held_out._asdict().items()}
        return {
            "threshold": self.threshold,
            "goal": self.goal.given(),
            "base_rate": self.base_rate,
            "fraud_share": self.fraud_share,
            "held_out": bands,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        bands = saved["held_out"]
        held_out = bands and HeldOut(**{name: np.array(values) for name, values in bands.items()})
        loaded = cls(held_out, saved["fraud_share"], Goal(**saved["goal"]), saved["base_rate"])
        # As saved, so that a model flags the same rows under any later version.
        loaded.__dict__["threshold"] = float(saved["threshold"])
        return loaded
