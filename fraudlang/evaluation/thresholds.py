"""Where to flag. A model keeps its held-out scores, so this can change without retraining."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import log_odds, probability
from fraudlang.evaluation.goals import FLAG_ALL, Goal, check_base_rate
from fraudlang.progress import log

_MARKS = 200  # of each of three kinds, between which held-out scores are pooled
_MOST_UNPOOLED = 1000  # distinct scores
_ROUND_THRESHOLDS = np.arange(1, 1000) / 1000  # which no band straddles
# A gain in F1 is luck up to this share of the best F1, plus what this many frauds are worth.
_LUCKY_SHARE, _LUCKY_FRAUDS = 0.02, 2


class HeldOut(NamedTuple):
    """Held-out scores in bands, the highest first, at the training share of fraud."""

    floors: Floats  # log-odds, between a band's lowest score and the next band's highest
    means: Floats  # log-odds
    frauds: Floats  # weighted counts
    others: Floats
    # Older models lack the rest.
    lowest: Floats | None = None  # the scores themselves, since log-odds blur a tie
    highest: Floats | None = None
    rows: Integers | None = None  # unweighted counts
    fraud_rows: Integers | None = None

    @classmethod
    def of(cls, fraud: Booleans, scores: Floats, weights: Floats | None = None) -> Self:
        """Pool scores into bands. Rows of weight 0 are left out."""
        weights = np.ones(len(fraud)) if weights is None else weights
        kept = weights > 0
        fraud, scores, weights = fraud[kept], scores[kept], weights[kept]
        if not len(fraud):
            return cls(*np.empty((4, 0)))
        negated, levels = np.unique(-scores.astype(float), return_inverse=True)
        values = -negated
        sides = weights * fraud, weights * ~fraud
        starts = _band_starts(values, *(np.bincount(levels, own).astype(float) for own in sides))
        lowest, highest = values[np.append(starts[1:], len(values)) - 1], values[starts]
        below = np.append(highest[1:], 0)
        floors = np.where(
            (below == 0) | (lowest == 1),  # which have no log-odds to be midway between
            log_odds((lowest + below) / 2),
            (log_odds(lowest) + log_odds(below)) / 2,
        )
        bands = (np.searchsorted(starts, np.arange(len(values)), "right") - 1)[levels]
        frauds, others, odds = (
            np.bincount(bands, own).astype(float) for own in (*sides, weights * log_odds(scores))
        )
        rows, fraud_rows = np.bincount(bands), np.bincount(bands[fraud], minlength=len(starts))
        means = odds / (frauds + others)
        return cls(floors, means, frauds, others, lowest, highest, rows, fraud_rows)


def _band_starts(scores: Floats, frauds: Floats, others: Floats) -> Integers:
    """Where each band starts among distinct scores, which are given the highest first."""
    if len(scores) <= _MOST_UNPOOLED:
        return np.arange(len(scores))
    # Fine wherever a threshold may fall: among the frauds, and among the highest of the rest.
    even, steep = np.linspace(0, 1, _MARKS), np.geomspace(1e-7, 1, _MARKS)
    marks = np.concatenate(
        [
            np.searchsorted(counts.cumsum(), shares * counts.sum() * (1 - 1e-12))
            for counts, shares in ((frauds, even[1:]), (others, even), (others, steep))
        ]
    )
    rounds = _count_above(scores, _ROUND_THRESHOLDS)
    starts = np.unique(np.concatenate([[0], marks, marks + 1, rounds]))
    return starts[starts < len(scores)]


def _count_above(scores: Floats, thresholds: Floats | float) -> Integers:
    """How many of the scores, given the highest first, are above each threshold."""
    return np.searchsorted(-scores, -np.atleast_1d(thresholds))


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
    block: Goal | None = None  # for the second threshold, above which records are blocked
    quantiles: Floats | None = None  # in a cold start, even quantiles of all rows' scores

    def __post_init__(self) -> None:
        check_base_rate(self.base_rate)
        if self.held_out and not self.held_out.frauds.any():  # they all had a weight of 0
            object.__setattr__(self, "held_out", None)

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
        """A threshold under each band, down to one that flags every row."""
        if self.quantiles is not None:
            raise FraudlangError(
                f"A model in its cold start is neither tested nor calibrated, so no threshold can "
                f"be set {self.goal}. Give --review-share S or --threshold SCORE."
            )
        if self.held_out is None:
            raise FraudlangError(
                f"There were too few frauds to test this model on, so its threshold cannot be set "
                f"{self.goal}. Give --threshold SCORE, or train on more."
            )
        lowest, highest = self._edges
        below = np.append(highest[1:], FLAG_ALL)
        thresholds = probability(self.held_out.floors + self.shift)
        # Rounding can put a floor on the wrong side of a score, and a shift can make bands tie.
        thresholds = np.where((below <= thresholds) & (thresholds < lowest), thresholds, below)
        return self._outcomes(thresholds[below < lowest])

    @cached_property
    def threshold(self) -> float:
        goal = self.goal
        if goal.threshold is not None:
            return goal.threshold
        if self.quantiles is not None and goal.review_share is not None:
            return float(np.quantile(self.shifted(self.quantiles), 1 - goal.review_share))
        if goal.miss_cost and goal.false_alarm_cost and self.quantiles is None:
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
        return self._for_best_f1()

    @cached_property
    def block_threshold(self) -> float | None:
        return replace(self, goal=self.block).threshold if self.block else None

    def describe(self) -> str:
        rate = f", at a base rate of {self.base_rate:g}" if self.base_rate else ""
        blocks = self.block and f" Blocks above {self.block_threshold:.4g}, set {self.block}." or ""
        flags = "every score" if self.threshold < 0 else f"scores above {self.threshold:.4g}"
        if self.quantiles is not None:
            share = np.mean(self.shifted(self.quantiles) > self.threshold)
            return f"Flags {flags}: about {share:.1%} of new events like these.{blocks}"
        return f"Flags {flags}, set {self.goal}{rate}.{blocks}"

    def warn_of_low_block(self) -> None:
        if (block := self.block_threshold) is not None and block < self.threshold:
            log.warning(
                f"Warning: the block threshold is below the review threshold, "
                f"{self.threshold:.4g}, so every score above {block:.4g} is blocked rather than "
                "passed or reviewed. Raise it with `threshold --block SCORE`."
            )

    def expectation(self) -> dict[str, float | None]:
        """What the threshold did to the held-out rows that it was chosen on."""
        if self.held_out is None:
            return {}
        _, precision, recall, share = np.ravel(self._outcomes(np.array([self.threshold]))).tolist()
        return {"precision": precision if share else None, "recall": recall, "review_share": share}

    def threshold_text(self, threshold: float) -> str:
        """Round a threshold, but only so far that it flags the same held-out rows."""
        edges = np.concatenate(self._edges)
        texts = (f"{threshold:.{digits}g}" for digits in range(3, 18))
        return next(text for text in texts if np.all((edges > float(text)) == (edges > threshold)))

    def to_json(self) -> dict[str, Any]:
        bands = self.held_out and {
            name: values.tolist()
            for name, values in self.held_out._asdict().items()
            if values is not None
        }
        return {
            "threshold": self.threshold,
            "goal": self.goal.given(),
            "base_rate": self.base_rate,
            "block": self.block and self.block.given(),
            "fraud_share": self.fraud_share,
            "held_out": bands,
        } | ({} if self.quantiles is None else {"quantiles": self.quantiles.tolist()})

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        bands = saved["held_out"]
        held_out = bands and HeldOut(**{name: np.array(values) for name, values in bands.items()})
        block = Goal(**saved["block"]) if saved.get("block") else None
        goal, rate = Goal(**saved["goal"]), saved["base_rate"]
        quantiles = np.array(saved["quantiles"]) if "quantiles" in saved else None
        loaded = cls(held_out, saved["fraud_share"], goal, rate, block, quantiles)
        # As saved, so that a model flags the same rows under any later version.
        loaded.__dict__["threshold"] = float(saved["threshold"])
        return loaded

    @cached_property
    def _edges(self) -> tuple[Floats, Floats]:
        """The lowest and the highest score of each band, at the base rate."""
        assert self.held_out
        lowest, highest = self.held_out.lowest, self.held_out.highest
        if lowest is None or highest is None:
            # Rounded, so that votes of 0 or 0.25 come back from log-odds as just that.
            scores = np.array([float(f"{mean:.14g}") for mean in probability(self.held_out.means)])
            lowest = highest = np.where(scores < 1e-299, 0, scores)
        return self.shifted(lowest), self.shifted(highest)

    def _outcomes(self, thresholds: Floats) -> Curve:
        """What each threshold does. A band that one cuts through goes by its middle."""
        assert self.held_out
        caught = np.append(0, self.held_out.frauds.cumsum()) * np.exp(self.shift)
        flags = caught + np.append(0, self.held_out.others.cumsum())
        lowest, highest = self._edges
        bands = _count_above((lowest + highest) / 2, thresholds)
        precision = caught[bands] / np.maximum(flags[bands], 1e-300)
        return Curve(thresholds, precision, caught[bands] / caught[-1], flags[bands] / flags[-1])

    def _for_best_f1(self) -> float:
        """Of the thresholds whose F1 is within luck of the best, the nearest to half that F1.

        Half the best F1 is right for calibrated scores (Lipton et al. 2014), and varies far less
        from sample to sample than the place where F1 happens to peak.
        """
        assert self.held_out
        # A weak model does best by flagging everything, but below-average rows accuse nobody.
        least = min(self.base_rate or self.fraud_share, 0.5)
        half = max(float(_f1(self.curve).max()) / 2, least)
        choices = self.curve.thresholds[self.curve.thresholds >= least]
        lowest, highest = self._edges
        # Inside a band, what it flags would not be known exactly.
        if not choices.size or not np.any((lowest <= half) & (half < highest)):
            choices = np.append(half, choices)
        f1, counted = _f1(self._outcomes(choices)), self.held_out.fraud_rows
        frauds = (self.held_out.frauds if counted is None else counted).sum()
        choices = choices[f1 >= f1.max() * (1 - _LUCKY_SHARE) - _LUCKY_FRAUDS / frauds]
        return float(choices[np.argmin(abs(choices - half))])


def _f1(curve: Curve) -> Floats:
    return 2 * curve.precision * curve.recall / np.maximum(curve.precision + curve.recall, 1e-300)
