"""Whether the latest scores and words differ from training by more than chance would explain."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import chdtri

from fraudlang.arrays import Integers
from fraudlang.evaluation.thresholds import Decision
from fraudlang.reports.items import Json
from fraudlang.reports.performance import held_out_scores
from fraudlang.text.fitting import plain_words
from fraudlang.text.parsing.parse import Parse

# A hair above, since votes fall on these very numbers, and rounding must not pick their side.
EDGES = tuple(edge + 1e-9 for edge in (0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9))
LEAST_EVENTS = 50

_LARGE_SHIFT = 0.25  # the customary limit of the population stability index
_CHANCE, _ERRORS = 0.003, 3  # the same doubt, as a probability and in standard errors
_FLAG_FACTOR, _WORD_FACTOR = 2, 1.25
_NEW_WORDS = 20


def score_drift(decision: Decision, tested: int, counts: Integers, flagged: int) -> Json:
    """`counts` are the latest scores between `EDGES`, and `tested` the rows of the baseline."""
    scores, frauds, others = held_out_scores(decision)
    expected = np.bincount(np.searchsorted(EDGES, scores), frauds + others, len(counts))
    expected /= expected.sum()
    events = int(counts.sum())
    noise = 1 / events + 1 / tested
    # Both sides get the same small share, so that a range empty on one side is not infinitely odd.
    before, now = expected + noise / 2, counts / events + noise / 2
    index = float((now - before) @ np.log(now / before))
    shifted = index > max(_LARGE_SHIFT, noise * chdtri(len(EDGES), _CHANCE))
    # Where fraud is rare, flags can multiply while the bulk of the scores stays put.
    rates = decision.expectation()["review_share"] or 0, flagged / events
    pooled = np.average(rates, weights=[tested, events])
    beyond_chance = abs(rates[1] - rates[0]) > _ERRORS * np.sqrt(pooled * (1 - pooled) * noise)
    multiplied = beyond_chance and max(rates) > _FLAG_FACTOR * min(rates)
    return {
        "verdict": _verdict(events, shifted or multiplied),
        "events": events,
        "index": index,
        "edges": [round(edge, 6) for edge in EDGES],
        "shares": [expected.tolist(), (counts / events).tolist()],
        "flagged": rates,
    }


def word_drift(baseline: Mapping[str, Any], parses: Sequence[Parse]) -> Json | None:
    """`baseline` is the training fact "vocabulary". A text counts once, as copies did there."""
    familiar = set(baseline["familiar"].split())
    distinct = {parse.text: parse for parse in parses}.values()
    vocabularies = [own for own in map(plain_words, distinct) if own]
    if not vocabularies or not baseline["events"]:
        return None
    shares = np.array([len(own - familiar) / len(own) for own in vocabularies])
    before, now = baseline["unfamiliar_mean"], float(shares.mean())
    error = np.sqrt(
        baseline["unfamiliar_spread"] ** 2 / baseline["events"] + shares.var() / len(shares)
    )
    uses = Counter(word for own in vocabularies for word in sorted(own - familiar))
    return {
        "verdict": _verdict(
            len(shares), now > max(before * _WORD_FACTOR, before + _ERRORS * error)
        ),
        "events": len(shares),
        "unfamiliar": [before, now],
        "new_words": [pair for pair in uses.most_common(_NEW_WORDS) if pair[1] > 1],
    }


def _verdict(events: int, drifted: object) -> str:
    return "too few" if events < LEAST_EVENTS else "drifted" if drifted else "steady"
