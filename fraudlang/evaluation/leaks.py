"""Find a column that gives the label away."""

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers

_LEAST_OF_EACH = 10
_GIVEAWAY_F1 = 0.97


def category_gives_away(codes: Integers, fraud: Booleans) -> bool:
    """Whether other rows of the same category nearly always tell a row's label."""
    if not _enough(fraud):
        return False
    rarer = _rarer(fraud)
    codes = np.unique(codes, return_inverse=True)[1]
    unique = np.bincount(codes)[codes] < 2
    codes = np.where(unique, 0, codes + 1)  # a note that only frauds have differs each time
    guessed = 2 * (np.bincount(codes, rarer)[codes] - rarer) > np.bincount(codes)[codes] - 1
    return bool(2 * (guessed & rarer).sum() >= _GIVEAWAY_F1 * (guessed.sum() + rarer.sum()))


def number_gives_away(values: Floats, fraud: Booleans) -> bool:
    """Whether one cut in the values, or their being missing, all but separates the classes."""
    if not _enough(fraud):
        return False
    rarer = _rarer(fraud)
    for signed in (values, -values):
        for missing in (-np.inf, np.inf) if np.isnan(values).any() else (0,):
            filled = np.where(np.isnan(signed), missing, signed)
            marks = np.sort(filled[rarer])
            # Only a cut that keeps nearly all of the rarer class can reach such an F1.
            for cut in np.quantile(marks, [0, 0.01, 0.025, 0.05], method="lower"):
                caught = len(marks) - np.searchsorted(marks, cut)
                if 2 * caught >= _GIVEAWAY_F1 * (np.count_nonzero(filled >= cut) + len(marks)):
                    return True
    return False


def _rarer(fraud: Booleans) -> Booleans:
    return fraud if fraud.mean() <= 0.5 else ~fraud


def _enough(fraud: Booleans) -> bool:
    return _LEAST_OF_EACH <= int(fraud.sum()) <= len(fraud) - _LEAST_OF_EACH
