"""What each feature is usually like in the training rows, to compare a flagged row's value with."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.models.tables.design import Feature

# Of one feature, as a model saves it. "shares" has, for each category and last for a missing value,
# its share of the frauds and of the legitimate rows. A number also has "median", "low" and "high".
type Usual = dict[str, Any]

_TAILS = (0.001, 0.01, 0.05, 0.1, 0.25)


def usual_values(
    features: Sequence[Feature], values: Floats, fraud: Booleans, weights: Floats
) -> list[Usual]:
    """Sum up each feature of the training rows."""
    return [_usual(*own, fraud, weights) for own in zip(features, values.T, strict=True)]


def comparison(feature: Feature, usual: Usual, value: float) -> str:
    """Say how a value stands among the training rows, as in `above 99% of legitimate rows`."""
    if math.isnan(value) or _category_count(feature):
        frauds, legitimate = usual["shares"][-1 if math.isnan(value) else int(value)]
        return f"as in {_percent(frauds)} of frauds and {_percent(legitimate)} of legitimate rows"
    if "median" not in usual:
        return "while legitimate rows have none"
    median = plain_number(usual["median"])
    for tail, low, high in zip(_TAILS, usual["low"], usual["high"], strict=True):
        if not low <= value <= high:
            side = "above" if value > high else "below"
            return f"{side} {100 - 100 * tail:g}% of legitimate rows, whose median is {median}"
    return f"while the median of legitimate rows is {median}"


def plain_number(value: float) -> str:
    return f"{round(value, 4 if abs(value) < 1 else 2) + 0.0:.15g}"


def _usual(feature: Feature, values: Floats, fraud: Booleans, weights: Floats) -> Usual:
    count, missing = _category_count(feature), np.isnan(values)
    codes = np.where(missing, count, values if count else 1).astype(int)
    shares = [
        np.bincount(codes[side], weights[side], count + 1)[: count + 1] / weights[side].sum()
        for side in (fraud, ~fraud)
    ]
    usual: Usual = {"shares": np.transpose(shares).round(4).tolist()}
    if count or not (known := ~fraud & ~missing).any():
        return usual

    def quantiles(levels: Sequence[float], rounding: str) -> list[float]:
        # Rounded outwards, so that a comparison stays true and no row's own value is kept.
        found = np.quantile(values[known], levels, weights=weights[known], method="inverted_cdf")
        return [float(Context(3, rounding).create_decimal(str(own))) for own in found]

    return usual | {
        "median": quantiles([0.5], ROUND_HALF_EVEN)[0],
        "low": quantiles(_TAILS, ROUND_FLOOR),
        "high": quantiles([1 - tail for tail in _TAILS], ROUND_CEILING),
    }


def _category_count(feature: Feature) -> int:
    return 24 if feature.op == "hour" else len(feature.words)


def _percent(share: float) -> str:
    return "under 0.1%" if share < 0.001 else f"{share:.{int(not 0.01 <= share <= 0.99)}%}"
