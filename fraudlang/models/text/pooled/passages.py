"""Judge a long event by its worst passage too, so that padding cannot bury a fraud."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.models.text.pooled.pooling import OPENING, scales

_SHORTEST = 8  # words
_GROWTH = 1.5
_LEAST_PADDING = 2  # times a passage's length that its event must have
USUAL_DISCOUNT, _LEAST_DISCOUNT = 2.5, 0.5  # log-odds

# Long legitimate texts are made by joining held-out ones.
_JOINED, _MOST_TEXTS, _MOST_WORDS = 5, 500, 250_000
_ALARM_SHARE = 0.9  # of the false alarms that single texts raise
_LEAST_ALARMS = 5


class Passages(NamedTuple):
    """The words that each event is judged by: all of them, or its worst passage."""

    starts: Integers  # among all the batch's words
    lengths: Integers
    discounts: Floats  # log-odds
    margins: Floats  # after the discount


def passage_lengths(fraud_lengths: Integers) -> Integers:
    """Lengths that frauds really have, since the model is calibrated on no others."""
    shortest, longest = np.maximum(np.quantile(fraud_lengths, [0.1, 0.9]), _SHORTEST)
    count = 1 + int(np.log(longest / shortest) / np.log(_GROWTH) + 0.5)
    return np.round(shortest * _GROWTH ** np.arange(count)).astype(np.int64)


def worst_passages(
    event_lengths: Integers,
    weights: Floats,
    full_length: float,
    lengths: Integers,
    least_discount: float,
) -> Passages:
    """Find each event's worst passage, scored as an event less a discount for the search.

    The more places there are to look, the likelier that one looks bad by chance. The discount
    grows in step, so that legitimate text is not flagged more for being long.
    """
    event_starts = np.cumsum(event_lengths) - event_lengths
    starts, sizes = event_starts.copy(), event_lengths.copy()
    discounts = np.zeros(len(starts))
    anywhere, opening = (np.append(0, column.cumsum()) for column in weights.T)

    def margins(firsts: Integers, size: Integers) -> Floats:
        factors = scales(size, full_length)
        total = anywhere[firsts + size] - anywhere[firsts]
        lead = opening[firsts + np.minimum(size, OPENING)] - opening[firsts]
        return total * factors[..., 0] + lead * factors[..., 1]

    best = margins(starts, sizes)
    for length in lengths:
        events = np.flatnonzero(event_lengths >= _LEAST_PADDING * length)
        if not len(events):
            break
        choices = event_lengths[events] - length + 1
        bounds = np.cumsum(choices) - choices
        firsts = np.arange(choices.sum())
        firsts += np.repeat(event_starts[events] - bounds, choices)
        # Rounded, so that the first of equal passages wins whatever else the batch holds.
        found = margins(firsts, length).round(7)
        highest = np.maximum.reduceat(found, bounds)
        tops = np.flatnonzero(found == np.repeat(highest, choices))
        room = event_lengths[events] / length
        # A lower discount was measured on a few texts joined, and fades at other lengths.
        least = least_discount + np.abs(np.log(room / (_JOINED - 1)))
        discount = np.minimum(least, USUAL_DISCOUNT) + np.log(room)
        worse = highest - discount > best[events]
        chosen = events[worse]
        best[chosen], discounts[chosen] = (highest - discount)[worse], discount[worse]
        starts[chosen], sizes[chosen] = firsts[tops[np.searchsorted(tops, bounds)]][worse], length
    return Passages(starts, sizes, discounts, best)


def learn_discount(
    texts: Sequence[Floats], shares: Floats, bias: float, full_length: float, lengths: Integers
) -> float:
    """Find the lowest discount at which long legitimate texts pass as often as single ones.

    `texts` holds the weights of the words of each held-out legitimate event.
    """

    def odds(some: Sequence[Floats], searched: Integers, discount: float, join: int) -> Floats:
        sizes = np.reshape([len(own) for own in some], (-1, join)).sum(axis=1)
        weights = np.concatenate(some)
        return bias + worst_passages(sizes, weights, full_length, searched, discount).margins

    if not len(lengths):
        return USUAL_DISCOUNT
    alarms = odds(texts, lengths[:0], USUAL_DISCOUNT, 1) > 0
    count = min(_MOST_TEXTS, int(_MOST_WORDS / _JOINED / np.mean([len(own) for own in texts])))
    rate = _ALARM_SHARE * np.average(alarms, weights=shares)
    if min(alarms.sum(), rate * count) < _LEAST_ALARMS:  # too few to measure
        return USUAL_DISCOUNT
    rows = np.random.default_rng(0).choice(len(texts), count * _JOINED, p=shares / shares.sum())
    drawn = [texts[row] for row in rows.tolist()]
    usual, worst = (odds(drawn, lengths, discount, _JOINED) for discount in (USUAL_DISCOUNT, 0))
    needed = np.quantile(np.where(usual > 0, USUAL_DISCOUNT, worst), 1 - rate, method="higher")
    return float(np.clip(needed, _LEAST_DISCOUNT, USUAL_DISCOUNT))
