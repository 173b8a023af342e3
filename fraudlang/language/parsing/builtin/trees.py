"""Turn each word's best head into a tree, for many sentences of one length at once."""

import numpy as np
from numpy.typing import NDArray

from fraudlang.arrays import Integers


def break_cycles(heads: Integers, arc_scores: NDArray[np.float32]) -> Integers:
    """Reattach one word of each cycle to the rooted part, where that costs the least score.

    `heads[s, w]` is the head of word `w` in sentence `s`, whose single root heads itself.
    `arc_scores[s, w, h]` is the score of giving that word the head `h`.
    """
    heads = heads.copy()
    length = heads.shape[1]
    roots = (heads == np.arange(length)).argmax(axis=1)
    pending = np.arange(len(heads))
    while True:
        # After enough doublings, a word's ancestor is the root or lies on a cycle.
        ancestors = heads[pending]
        lines = np.arange(len(pending))[:, None]
        for _ in range(length.bit_length()):
            ancestors = ancestors[lines, ancestors]
        rooted = ancestors == roots[pending, None]
        broken = ~rooted.all(axis=1)
        if not broken.any():
            return heads
        on_cycle = np.zeros_like(rooted)
        on_cycle[lines, ancestors] = ~rooted
        pending = pending[broken]
        scores = arc_scores[pending]
        allowed = on_cycle[broken, :, None] & rooted[broken, None, :]
        gains = np.where(allowed, scores - scores.max(axis=2, keepdims=True), -np.inf)
        words, new_heads = np.divmod(gains.reshape(len(pending), -1).argmax(axis=1), length)
        heads[pending, words] = new_heads
