"""Turn each word's best head into a tree, for many sentences at once."""

import numpy as np
from numpy.typing import NDArray

from fraudlang.arrays import Integers, starts_of_runs


def break_cycles(heads: Integers, lengths: Integers, arc_scores: NDArray[np.float32]) -> Integers:
    """Reattach one word of each cycle to the rooted part, where that costs the least score.

    The sentences lie end to end, and have these `lengths`. `heads` counts from the start of the
    sentence, whose single root heads itself. `arc_scores` has each word's score for each head.
    """
    firsts, sizes = (np.cumsum(lengths) - lengths).repeat(lengths), lengths.repeat(lengths)
    score_starts = np.cumsum(sizes) - sizes
    heads, longest = heads + firsts, int(lengths.max())
    while True:
        # After enough doublings, a word's ancestor is the root or lies on a cycle.
        ancestors = heads
        for _ in range(longest.bit_length()):
            ancestors = ancestors.take(ancestors)
        rooted = heads.take(ancestors) == ancestors
        if rooted.all():
            return heads - firsts
        words = np.unique(ancestors[~rooted])
        choices = np.minimum(np.arange(longest), sizes[words, None] - 1)
        scores = arc_scores.take(score_starts[words, None] + choices)
        allowed = rooted.take(firsts[words, None] + choices)
        losses = np.where(allowed, scores.max(axis=1, keepdims=True) - scores, np.inf)
        order = np.lexsort((losses.min(axis=1), firsts[words]))
        cheapest = order[starts_of_runs(firsts[words[order]])]
        heads[words[cheapest]] = firsts[words[cheapest]] + losses[cheapest].argmin(axis=1)
