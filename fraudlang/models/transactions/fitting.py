"""The default model: boosted trees, blended with curves that a few more trees correct.

Trees alone are best where fraud follows rules, and the curves where it drifts along many
measurements. Held-out rows settle the blend for each table, and calibrate it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.batches import on_all_cores
from fraudlang.evaluation.calibration import Calibration, fit_calibration, probability
from fraudlang.evaluation.metrics import average_precision
from fraudlang.evaluation.splits import Split, forward_folds, grouped_folds
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.models.tables.curves import Curves, medians
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.lightgbm_loading import load_lightgbm
from fraudlang.models.tables.scorer import Scorer, fill
from fraudlang.models.tables.trees import Grower
from fraudlang.models.transactions.labelled import Examples
from fraudlang.progress import advance

_BOTH = {
    "max_delta_step": 2,  # or a leaf with a few frauds and no doubt left takes an enormous step
    "max_cat_to_onehot": 8,
    "cat_smooth": 20,
    "min_data_per_group": 20,
}
_ALONE: dict[str, Any] = {"learning_rate": 0.06, "max_depth": 5, "lambda_l2": 3}
_CORRECTING: dict[str, Any] = {
    "learning_rate": 0.05,
    "num_iterations": 150,
    "max_depth": 3,
    "lambda_l2": 1,
    "feature_fraction": 0.5,
    "bagging_fraction": 0.5,
    "bagging_freq": 1,
}
_BLENDS = np.array([[0.5, 0.5], [0.75, 0.25], [0.25, 0.75], [1, 0], [0, 1]])
_FIRMNESS = 5  # of the prior that the calibration's slope is 1
_PARTS_OF_MEMBERS = np.array([[1, 0], [0, 1], [0, 1]])
_LEGITIMATE_ROWS, MOST_OF_A_CLASS = 50_000, 200_000
_LEAST_HELD_OUT = 5
_UNTESTED = "There were too few rows to hold any out, so the scores are not calibrated."
BY_TIME = "Validated on the later rows, each period scored by a model of earlier ones."


class Fitted(NamedTuple):
    scorer: Scorer
    decision: Decision
    method: str  # of validation, in words
    tested: Integers  # the held-out rows
    scores: Floats  # theirs

    def among(self, chosen: Booleans) -> Fitted:
        """Keep the held-out rows that are `chosen` of all the examples."""
        kept = chosen[self.tested]
        return self._replace(tested=self.tested[kept], scores=self.scores[kept])


def fit(
    examples: Examples, features: Sequence[Feature], seed: int, fair: Floats | None = None
) -> Fitted:
    """Fit the members to all examples, and blend and calibrate them on held-out ones.

    `fair` holds weights under which the examples are a fair sample, where they are not one already.
    """
    folds, method = validation_folds(examples, 2 if len(examples.fraud) > 50_000 else 4, seed)
    everything = Split(np.arange(len(examples.fraud)), np.arange(0))
    (scorer, _), *results = _fit_splits(examples, features, [everything, *folds], seed)
    weights = examples.weights if fair is None else examples.weights * fair
    share = float(np.average(examples.fraud, weights=weights))
    tested = np.concatenate([everything.test, *(split.test for split in folds)])
    counted = weights[tested] > 0
    fraud, weights = examples.fraud[tested][counted], weights[tested][counted]
    if fraud.all() or not fraud.any():
        return Fitted(scorer, Decision(None, share), _UNTESTED, everything.test, np.zeros(0))
    margins = np.concatenate([margins + fitted.intercept for fitted, margins in results])
    blend = _best_blend(margins[counted], fraud, weights)
    calibration = calibrate(margins[counted] @ blend, fraud, weights)
    scores, slope = probability(calibration.apply(margins @ blend)), calibration.slopes[0]
    intercept = float(calibration.intercept + slope * scorer.intercept)
    scorer = scorer.reweighted(_PARTS_OF_MEMBERS @ blend * slope, intercept)
    decision = Decision(HeldOut.of(fraud, scores[counted], weights), share)
    return Fitted(scorer, decision, method, tested, scores)


def held_out_margins(
    examples: Examples, features: Sequence[Feature], folds: list[Split], seed: int
) -> Floats:
    """Give each example's uncalibrated log-odds where a fold tests it, or else NaN."""
    odds = np.full(len(examples.fraud), np.nan)
    for split, (scorer, margins) in zip(
        folds, _fit_splits(examples, features, folds, seed), strict=True
    ):
        odds[split.test] = margins @ _BLENDS[0] + scorer.intercept
    return odds


def _fit_splits(
    examples: Examples, features: Sequence[Feature], splits: list[Split], seed: int
) -> list[tuple[Scorer, Floats]]:
    """Fit the members to each split, and give their margins on its test rows."""
    counts = [len(feature.words) * (feature.op == "category") for feature in features]
    folds = sum(len(split.test) > 0 for split in splits)

    def work(split: Split) -> tuple[Scorer, Floats]:
        # The folds share one budget of rows, and so together take as long as the model itself.
        share = 1 / folds if len(split.test) else 1
        scorer = _fit_members(examples, split.train, share, counts, seed)
        return scorer, scorer.part_margins(examples.values[split.test]) @ _PARTS_OF_MEMBERS

    results = []
    load_lightgbm()  # with scikit-learn, so that the limit below reaches their threads
    with threadpool_limits(1):
        for result in on_all_cores(work, splits):
            results.append(result)
            advance("Training", len(results) / len(splits))
    return results


def validation_folds(examples: Examples, count: int, seed: int) -> tuple[list[Split], str]:
    """Make folds, by time where that leaves enough of each class on both sides."""

    def enough(fraud: Booleans, least: int) -> bool:
        return least <= int(fraud.sum()) <= len(fraud) - least

    def usable(folds: list[Split]) -> list[Split]:
        folds = [split for split in folds if enough(examples.fraud[split.train], 3)]
        tested = [examples.fraud[split.test] for split in folds]
        return folds if folds and enough(np.concatenate(tested), _LEAST_HELD_OUT) else []

    fraud, times = examples.fraud, examples.times
    if times is not None and (folds := usable(forward_folds(fraud, times, None, count))):
        return folds, BY_TIME
    groups = examples.groups if times is None else examples.duplicates()
    if folds := usable(grouped_folds(fraud, groups, count + 1, seed)):
        return folds, by_groups(len(folds), timed=times is not None)
    return [], _UNTESTED


def by_groups(folds: int, *, timed: bool) -> str:
    caveat = " Too few frauds came both early and late to go by time." * timed
    return f"Validated on {folds} folds that keep duplicates together.{caveat}"


def thinned(examples: Examples, rows: Integers, legitimate: int, seed: int) -> Examples:
    """Sample `rows`, with weights to stand for them all. Most legitimate rows teach little."""
    random = np.random.default_rng(seed)
    sides = rows[~examples.fraud[rows]], rows[examples.fraud[rows]]
    drawn = [
        random.choice(side, min(most, len(side)), replace=False)
        for side, most in zip(sides, (legitimate, MOST_OF_A_CLASS), strict=True)
    ]
    sample = examples.take(np.sort(np.concatenate(drawn)))
    shares = np.array(
        [len(part) / max(len(side), 1) for part, side in zip(drawn, sides, strict=True)]
    )
    return sample._replace(weights=sample.weights / shares[sample.fraud.astype(int)])


def weights_within_classes(fraud: Booleans, weights: Floats) -> Floats:
    """Scale weights to a mean of 1 in each class, so that a sampled fraud counts in full."""
    sides = fraud.astype(int)
    return weights / (np.bincount(sides, weights) / np.bincount(sides))[sides]


def calibrate(margins: Floats, fraud: Booleans, weights: Floats) -> Calibration:
    within = weights_within_classes(fraud, weights)
    slopes, intercept = fit_calibration(margins, fraud, within, firmness=_FIRMNESS)
    return Calibration(slopes, intercept + _between_classes(fraud, weights))


def _between_classes(fraud: Booleans, weights: Floats) -> float:
    """Give the log-odds that `weights_within_classes` takes away."""
    return float(np.log(weights[fraud].mean() / weights[~fraud].mean()))


def _best_blend(margins: Floats, fraud: Booleans, weights: Floats) -> Floats:
    """Even, unless another ranks better by more than a couple of lucky frauds would explain."""
    found = [average_precision(fraud, margins @ blend, weights) for blend in _BLENDS]
    found[0] *= 1 + 2 / fraud.sum()
    return _BLENDS[np.argmax(found)]


def _fit_members(
    examples: Examples, rows: Integers, share: float, counts: list[int], seed: int
) -> Scorer:
    frauds = int(examples.fraud[rows].sum())
    legitimate = int(share * np.clip(20 * frauds, _LEGITIMATE_ROWS, MOST_OF_A_CLASS))
    sample = thinned(examples, rows, legitimate, seed)
    fraud, weights = sample.fraud, weights_within_classes(sample.fraud, sample.weights)
    fills = np.where(np.isnan(sample.values).any(axis=0), np.nan, medians(sample.values))
    values = fill(sample.values, fills)
    shared = _BOTH | {
        "seed": seed % 2**31,
        "min_data_in_leaf": int(np.clip(len(fraud) // 50, 2, 20)),
        "min_sum_hessian_in_leaf": min(1, frauds / 100),
    }
    # More frauds bear more detail. A narrow table needs all its columns in every tree.
    sizes: dict[str, Any] = {
        "num_iterations": 200 + min(frauds // 20, 200),
        "feature_fraction": max(0.4, min(1, 12 / len(counts))),
        "feature_fraction_bynode": 0.75 if len(counts) < 20 else 1,
    }
    grower = Grower(values, fraud, counts, shared, weights)
    alone = grower.grow(**_ALONE, **sizes)
    curves = Curves.fit(values, fraud, weights, counts)
    correcting = grower.grow(curves.margins(values), **_CORRECTING)
    parts = (alone, curves, correcting)
    return Scorer(
        parts, _PARTS_OF_MEMBERS @ _BLENDS[0], _between_classes(fraud, sample.weights), fills
    )
