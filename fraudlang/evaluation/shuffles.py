"""Repeated random splits, for tables too small for one test part to say much."""

import numpy as np

from fraudlang.arrays import Booleans, Integers
from fraudlang.evaluation.splits import Split


def shuffle_splits(
    fraud: Booleans, groups: Integers, count: int, test_share: float, seed: int
) -> list[Split]:
    """scikit-learn's stratified ones, so that a published seed gives the published splits.

    A row whose group is being tested is not trained on.
    """
    from sklearn.model_selection import StratifiedShuffleSplit

    splitter = StratifiedShuffleSplit(count, test_size=test_share, random_state=seed)
    return [
        Split(train[~np.isin(groups[train], groups[test])], test)
        for train, test in splitter.split(fraud, fraud)
    ]
