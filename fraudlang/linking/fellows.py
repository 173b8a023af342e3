"""Find the accounts that are more like some other account than chance allows.

Trials on the accounts themselves would take every true pair for two strangers, and set the bar
above them. But an account's second and third best matches are mostly strangers. They show how the
best of many strangers is spread, which is by Gumbel's law.
"""

import numpy as np

from fraudlang.arrays import Booleans, Floats

_FEWEST = 5  # accounts
_SECOND_MEDIAN = 0.52  # how far the second best lies below the mode of the best, in Gumbel's scale


def find_fellows(scores: Floats, usable: Booleans, false_links: float) -> dict[int, int]:
    """Give the best match of each account that has a fellow. `scores` is accounts x accounts."""
    if len(rows := np.flatnonzero(usable)) < _FEWEST:
        return {}
    scores = scores[rows[:, None], rows]
    np.fill_diagonal(scores, 0)
    squares = np.einsum("ij,ij->i", scores, scores) - scores.max(axis=1) ** 2
    scores /= np.sqrt(squares.clip(1e-12) / len(rows))[:, None]
    scores = scores + scores.T
    np.fill_diagonal(scores, -np.inf)
    third, second, best = np.partition(scores, [-3, -2, -1])[:, -3:].T
    scale = 2 * np.mean(second - third)
    # A false pair wrongs two accounts.
    bar = np.median(second) + scale * (_SECOND_MEDIAN + np.log(2 / false_links))
    return {int(rows[row]): int(rows[scores[row].argmax()]) for row in np.flatnonzero(best > bar)}
