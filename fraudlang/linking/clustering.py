"""Cluster like texts into nested groups, by average linkage over their nearest neighbours."""

import numpy as np
from scipy import sparse

from fraudlang.arrays import Integers
from fraudlang.linking.likeness import Likeness

_NEIGHBOURS = 15
_NEAR_DUPLICATE = 0.75
_ROWS_AT_ONCE = 256  # so that memory grows with the texts, and not with their pairs
_MOST_ROUNDS = 200


def nested_groups(links: sparse.csr_array) -> sparse.csr_array:
    """Give a row for each group, with a 1 for each of its texts. Every text alone is one too.

    Each round joins the groups that are each other's best match.
    """
    links = links.copy()
    groups = sparse.eye_array(links.shape[0], dtype=np.float32, format="csr")
    found = [groups]
    for _ in range(_MOST_ROUNDS):
        links.setdiag(0)
        links.eliminate_zeros()
        places = np.arange(links.shape[0])
        best = (links / groups.sum(axis=1)).tocsr().argmax(axis=1)
        is_mutual = (best[best] == places) & (best != places)
        if not is_mutual.any():
            break
        kept, joined = np.unique(
            np.where(is_mutual, np.minimum(places, best), places), return_inverse=True
        )
        joining = sparse.csr_array((np.ones(len(places), np.float32), (joined, places)))
        groups, links = joining @ groups, joining @ links @ joining.T
        found.append(groups[is_mutual[kept]])
    return sparse.vstack(found, format="csr")


def neighbours(likeness: Likeness) -> tuple[sparse.csr_array, Integers]:
    """Link each text to its nearest, and count its near-duplicates, itself included."""
    count = likeness.wording.shape[0]
    most = min(_NEIGHBOURS + 1, count)  # a text is its own nearest
    nearest, weights = np.empty((count, most), np.int32), np.empty((count, most), np.float32)
    copies = np.empty(count, int)
    for rows in np.array_split(np.arange(count), count // _ROWS_AT_ONCE + 1):
        alike = likeness.to_all(rows)
        copies[rows] = np.count_nonzero(alike > _NEAR_DUPLICATE, axis=1).clip(1)
        nearest[rows] = np.argpartition(alike, -most, axis=1)[:, -most:]
        weights[rows] = np.take_along_axis(alike, nearest[rows], axis=1).clip(0)
    bounds = np.arange(count + 1) * most
    links = sparse.csr_array((weights.ravel(), nearest.ravel(), bounds), shape=(count, count))
    return links.maximum(links.T).tocsr(), copies
