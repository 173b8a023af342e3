"""Blend the parts into calibrated log-odds, by what each was worth on held-out events."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.evaluation.calibration import fit_calibration, log_odds
from fraudlang.evaluation.gate import Cases
from fraudlang.models.text.aggregation import Evidence, add_up
from fraudlang.models.text.pooled.parts import Parts, Weighed
from fraudlang.models.text.pooled.passages import USUAL_DISCOUNT, learn_discount, worst_passages
from fraudlang.models.text.pooled.pooling import OPENING, event_sums, scales

_FIRMNESS = 100
_LEAST_SLOPE = 0.1  # where nothing carries over to new wording, copies of known frauds still rank


class Blend(NamedTuple):
    slopes: Floats  # for each text part, then for the columns
    drifts: Floats  # taken off each text part's two weights for every word
    intercept: float
    discount: float = USUAL_DISCOUNT  # the least that is taken off a passage

    def bias(self, parts: Parts) -> float:
        return self.intercept + float(self.slopes[:-1] @ _biases(parts))

    def weights(self, weighed: Weighed) -> Floats:
        """Each dependency's two weights, before pooling."""
        slopes = self.slopes[:-1]
        return np.einsum("p,pdk->dk", slopes, weighed.weights) - slopes @ self.drifts

    def evidence(self, weighed: Weighed) -> list[Evidence]:
        parts, dependencies = weighed.parts, weighed.dependencies
        weights, events = self.weights(weighed), dependencies.events
        search = parts.full_length, parts.passage_lengths, self.discount
        judged = worst_passages(dependencies.event_lengths, weights, *search)
        places = np.arange(len(dependencies)) - judged.starts[events]
        weights *= scales(judged.lengths, parts.full_length).take(events, axis=0)
        own = weights[:, 0] + np.where(places < OPENING, weights[:, 1], 0)
        own -= (judged.discounts / judged.lengths)[events]
        inside = (places >= 0) & (places < judged.lengths[events])
        firsts = judged.starts - dependencies.event_starts
        passages = [
            range(first, first + length) if discount else None
            for first, length, discount in zip(firsts, *judged[1:3], strict=True)
        ]
        return add_up(
            dependencies,
            np.where(inside, own, 0) + weighed.disguises,
            self.bias(parts),
            weighed.columns * self.slopes[-1],
            passages,
        )


def expected_blend(parts: Parts) -> Blend:
    """For a corpus too small to hold any of it out."""
    slopes = np.array([*(block.worth for block in parts.text.values()), 1])  # the columns come last
    return Blend(slopes / slopes[:-1].sum(), np.zeros((len(parts.text), 2)), 0)


def fit_blend(held_out: Sequence[Weighed], cases: Cases, drawn: Floats) -> Blend:
    """Fit the blend to held-out events. `drawn` is the share of each one's group in the corpus."""
    blend, parts = _calibrated(held_out, cases, drawn), held_out[0].parts
    texts = chain.from_iterable(
        np.split(blend.weights(batch), batch.dependencies.event_starts[1:]) for batch in held_out
    )
    legitimate = ~cases.fraud & (cases.weights > 0)
    discount = learn_discount(
        list(compress(texts, legitimate)),
        cases.weights[legitimate],
        float(np.mean([blend.bias(batch.parts) for batch in held_out])),
        parts.full_length,
        parts.passage_lengths,
    )
    return blend._replace(discount=discount)


def _calibrated(held_out: Sequence[Weighed], cases: Cases, drawn: Floats) -> Blend:
    """A group counts as one event, or the luck of one large campaign would set every score."""
    fraud, shares, groups = cases.take(fair := cases.weights > 0)
    margins, unit_margins, mean_weights = (
        np.vstack(batches)[fair] for batches in zip(*map(_margins, held_out), strict=True)
    )
    weights = shares * drawn[fair] / np.bincount(groups)[groups]
    rate = float(np.average(fraud, weights=shares))
    # The average legitimate word must not count against an event, or length would be evidence.
    # Nor may neutral words count for it, or an event could be flagged with nothing against it.
    legitimate, fraudulent = (np.average(mean_weights[s], 0, weights[s]) for s in (~fraud, fraud))
    drifts = np.maximum(np.minimum(0, (legitimate + fraudulent) / 2), legitimate)
    margins[:, :-1] -= unit_margins @ drifts.T
    # Where legitimate words are then neutral, a part with unit length can still tell by length.
    growth = _growth(margins[~fraud, :-1], unit_margins[~fraud, 0], weights[~fraud])
    growth *= drifts[:, 0] == legitimate[:, 0]
    drifts[:, 0] += growth
    margins[:, :-1] -= np.outer(unit_margins[:, 0], growth)
    # Each class keeps its share, so that scores come true over events and not groups.
    weights /= np.where(fraud, *(weights[s].mean() / shares[s].mean() for s in (fraud, ~fraud)))
    weights /= shares.mean()
    per_case = (weights**2).mean()  # rows for each independent case
    expected = expected_blend(held_out[0].parts).slopes
    (overall,), intercept = fit_calibration(margins @ expected, fraud, weights, firmness=per_case)
    if overall < _LEAST_SLOPE:
        centre = _LEAST_SLOPE * np.average(margins @ expected, weights=weights)
        return Blend(_LEAST_SLOPE * expected, drifts, float(log_odds(rate) - centre))
    firmness = per_case * _FIRMNESS / overall**2
    slopes, intercept = fit_calibration(
        margins, fraud, weights, expected=overall * expected, firmness=firmness
    )
    return Blend(slopes, drifts, intercept)


def _margins(weighed: Weighed) -> tuple[Floats, Floats, Floats]:
    """By event: each part's margin, the margins if every word weighed 1, and the mean weights."""
    dependencies = weighed.dependencies
    lengths = dependencies.event_lengths
    counts = np.column_stack([lengths, np.minimum(lengths, OPENING)])
    factors = scales(lengths, weighed.parts.full_length)
    sums = [own @ weighed.weights[..., k].T for k, own in enumerate(event_sums(dependencies))]
    totals = np.stack(sums, axis=-1)
    text = (totals * factors[:, None]).sum(axis=-1) + _biases(weighed.parts)
    margins = np.column_stack([text, weighed.columns.sum(axis=1)])
    return margins, counts * factors, totals / counts[:, None]


def _growth(margins: Floats, sizes: Floats, weights: Floats) -> Floats:
    """How fast each part's margin rises with size, by least squares. Never negative."""
    centred = sizes - np.average(sizes, weights=weights)
    return np.maximum(0, (weights * centred) @ margins / (weights @ centred**2 + weights.mean()))


def _biases(parts: Parts) -> Floats:
    return np.array([part.bias for part in parts.text.values()])
