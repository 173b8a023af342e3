"""Add evidence up over an account's texts: its score is a weighted mean of theirs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.language.near_duplicates import LEAST_SHARED, Sketches
from fraudlang.linking.profiles import Text, characters_of
from fraudlang.linking.wording import Wording

MOST_TEXTS = 100  # of an account; the mean has settled long before
_AMPLE_WORDS = 60  # a shorter text counts for less


class Size[Number: (float, Floats)](NamedTuple):
    """How much an account has written."""

    words: Number  # in a typical text
    texts: Number


def last_distinct(texts: Sequence[Text]) -> list[int]:
    """Choose the positions of the texts by which an account is judged."""
    positions = {characters_of(text): position for position, text in enumerate(texts)}
    return sorted(positions.values())[-MOST_TEXTS:]


def are_repeats(sketches: Sketches, lengths: Integers, wording: Wording) -> Booleans:
    """Find those of an account's texts that are near-duplicates of a longer one."""
    order = np.argsort(-lengths, kind="stable")
    alike = wording.shared(sketches[order, None], sketches[order]) >= LEAST_SHARED
    return np.tril(alike, -1).any(axis=1)[np.argsort(order)]


def pooled(members: sparse.csr_array, lengths: Integers) -> tuple[sparse.csr_array, Size]:
    """Give each account's shares of its texts, which add up to 1, and its size."""
    weights = members * np.sqrt(np.minimum(lengths, _AMPLE_WORDS))
    shares = sparse.csr_array(weights / weights.sum(axis=1)[:, None], dtype=np.float32)
    return shares, Size(np.exp(shares @ np.log(lengths)), 1 / (shares * shares).sum(axis=1))
