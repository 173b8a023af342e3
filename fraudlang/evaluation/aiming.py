"""The threshold options of `train`, and what the threshold did to held-out rows."""

from dataclasses import fields
from typing import Any

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.goals import Goal, check_base_rate
from fraudlang.evaluation.metrics import Figures, measure
from fraudlang.evaluation.thresholds import Decision


def take_goal(options: dict[str, Any]) -> tuple[Goal, float | None]:
    """Remove the goal and the base rate from `options`, and check them before any work is done."""
    check_base_rate(base_rate := options.pop("base_rate", None))
    return Goal(**{field.name: options.pop(field.name, None) for field in fields(Goal)}), base_rate


def figures_at(
    decision: Decision,
    fraud: Booleans,
    scores: Floats,
    weights: Floats,
    groups: Integers | None,
    seed: int,
) -> Figures:
    """At the decision's threshold and base rate."""
    scores = decision.shifted(scores)
    weights = weights * np.exp(decision.shift * fraud)
    return measure(
        fraud, scores, scores > decision.threshold, weights=weights, groups=groups, seed=seed
    )
