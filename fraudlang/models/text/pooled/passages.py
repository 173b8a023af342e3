"""Judge a long event by its worst passage too, so that padding cannot bury a fraud."""

from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.pooled.pooling import OPENING, scales

_SHORTEST = 8  # words
_GROWTH = 1.5
_LEAST_PADDING = 2  # times a passage's length that its event must have
_LEAST_DISCOUNT = 2.5  # log-odds


class Passages(NamedTuple):
    """The words that each event is judged by: all of them, or its worst passage."""

    starts: Integers  # among all the batch's words
    lengths: Integers
    discounts: Floats  # log-odds


def passage_lengths(fraud_lengths: Integers) -> Integers:
    """Lengths that frauds really have, since the model is calibrated on no others."""
    shortest, longest = np.maximum(np.quantile(fraud_lengths, [0.1, 0.9]), _SHORTEST)
    count = 1 + int(np.log(longest / shortest) / np.log(_GROWTH) + 0.5)
    return np.round(shortest * _GROWTH ** np.arange(count)).astype(np.int64)


def worst_passages(
    dependencies: Dependencies, weights: Floats, full_length: float, lengths: Integers
) -> Passages:
    """A passage is scored as an event of its own would be, less a discount for the search.

    The more places there are to look, the likelier that one looks bad by chance. The discount
    grows in step, so that legitimate text is not flagged more for being long.
    """
    starts, sizes = dependencies.event_starts.copy(), dependencies.event_lengths.copy()
    discounts = np.zeros(len(starts))
    anywhere, opening = (np.append(0, column.cumsum()) for column in weights.T)

    def margins(firsts: Integers, size: Integers) -> Floats:
        factors = scales(size, full_length)
        total = anywhere[firsts + size] - anywhere[firsts]
        lead = opening[firsts + np.minimum(size, OPENING)] - opening[firsts]
        return total * factors[..., 0] + lead * factors[..., 1]

    best = margins(starts, sizes)
    for length in lengths:
        events = np.flatnonzero(dependencies.event_lengths >= _LEAST_PADDING * length)
        if not len(events):
            break
        choices = dependencies.event_lengths[events] - length + 1
        bounds = np.cumsum(choices) - choices
        firsts = np.arange(choices.sum())
        firsts += np.repeat(dependencies.event_starts[events] - bounds, choices)
        # Rounded, so that the first of equal passages wins whatever else the batch holds.
        found = margins(firsts, length).round(7)
        highest = np.maximum.reduceat(found, bounds)
        tops = np.flatnonzero(found == np.repeat(highest, choices))
        discount = _LEAST_DISCOUNT + np.log(dependencies.event_lengths[events] / length)
        worse = highest - discount > best[events]
        chosen = events[worse]
        best[chosen], discounts[chosen] = (highest - discount)[worse], discount[worse]
        starts[chosen], sizes[chosen] = firsts[tops[np.searchsorted(tops, bounds)]][worse], length
    return Passages(starts, sizes, discounts)
