"""The default model: a scorecard of a few boosted steps, each in a direction fixed beforehand.

With 18 positives there is nothing to spare for tuning, and a second fit to calibrate the first
adds more noise than it removes. So the settings are fixed, and the scores are the trees' own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.goals import Goal
from fraudlang.models.enron.features import direction
from fraudlang.models.tables.curves import medians
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.scorer import Scorer, fill
from fraudlang.models.tables.trees import Grower

# An investigator would rather read four files in vain than miss a person.
DEFAULT_GOAL = Goal(miss_cost=4, false_alarm_cost=1)
_SETTINGS = {
    "max_depth": 1,
    "num_iterations": 400,
    "learning_rate": 0.1,
    "lambda_l1": 2,  # a step needs the support of more than two people
    "lambda_l2": 10,
    "feature_fraction": 0.1,  # so that no one column takes the credit of those like it
    "min_data_in_leaf": 10,
    "min_data_in_bin": 1,
}


class Part(NamedTuple):
    """People to train on and people to test, with the features that the former's labels give."""

    values: Floats
    poi: Booleans
    tested: Floats
    answers: Booleans


def fit(
    values: Floats, poi: Booleans, features: Sequence[Feature], missing: str, seed: int
) -> Scorer:
    fills = fills_for(values, missing)
    settings = {**_SETTINGS, "monotone_constraints": list(map(direction, features))}
    trees = Grower(
        fill(values, fills), poi, [0] * len(features), settings | {"seed": seed % 2**31}
    ).grow()
    return Scorer((trees,), np.ones(1), 0.0, fills)


def fills_for(values: Floats, missing: str) -> Floats:
    return medians(values) if missing == "median" else np.zeros(values.shape[1])
