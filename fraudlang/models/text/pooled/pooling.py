"""How the weights of an event's dependencies become its margin.

Each dependency has two weights: one that counts anywhere, and one that counts in the opening
words, which tend to say what a text is about. Arrays of weights have these as their two columns.
"""

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Floats, Integers
from fraudlang.language.dependencies import Dependencies

OPENING = 16  # words


def scales(lengths: Integers, full_length: float) -> Floats:
    """Give the factor for each of the two sums, for texts of these lengths.

    Evidence grows with the root of the length, and no further once a text is as long as the long
    ones in training: nothing there showed that longer still means surer.
    """
    anywhere = np.sqrt(np.minimum(lengths, full_length)) / lengths
    return np.stack([anywhere, 1 / np.sqrt(np.minimum(lengths, OPENING))], axis=-1)


def event_sums(dependencies: Dependencies) -> list[sparse.csr_array]:
    """Build the matrices that sum dependency rows over each event, and over its opening."""
    return [
        sparse.csr_array(
            (np.ones(len(rows), np.float32), (dependencies.events[rows], rows)),
            shape=(len(dependencies.parses), len(dependencies)),
        )
        for rows in (np.arange(len(dependencies)), np.flatnonzero(dependencies.places < OPENING))
    ]
