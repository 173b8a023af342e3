"""Test whether the latest scores and words differ from training by more than chance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fraudlang.evaluation.calibration import log_odds
from fraudlang.evaluation.thresholds import Decision
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.word_hashes import word_hash
from fraudlang.models.text.vocabulary import plain_words
from fraudlang.store.last_day import Histogram
from fraudlang.web.items import Json
from fraudlang.web.performance import held_out_scores

# A hair above, since votes fall on these very numbers, and rounding must not pick their side.
EDGES = tuple(edge + 1e-9 for edge in (0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9))
LEAST_EVENTS = 50

_ERRORS = 3  # standard errors, beyond which a change is not chance
_ODDS_FACTOR, _WORD_FACTOR = 2, 1.25
_NEW_WORDS = 20


def score_drift(decision: Decision, tested: int, latest: Histogram) -> Json:
    """Compare the mean score and the share flagged with those on the `tested` held-out rows.

    `latest` counts the scores between `EDGES`, but their shape is only shown. Held-out scores come
    from models that learned from less, so a test of shape, such as the stability index, raises
    false alarms on a steady stream.
    """
    scores, frauds, others = held_out_scores(decision)
    shares = (frauds + others) / (frauds + others).sum()
    events = int(latest.counts.sum())
    means = float(shares @ scores), latest.total / events
    flagged = decision.expectation()["review_share"] or 0, latest.flagged / events

    def moved(before: float, now: float) -> bool:
        # No score between 0 and 1 varies more than a flag with the same mean does.
        pooled = np.average([before, now], weights=[tested, events])
        error = np.sqrt(pooled * (1 - pooled) * (1 / tested + 1 / events))
        change = abs(log_odds(now) - log_odds(before))
        return bool(abs(now - before) > _ERRORS * error and change > np.log(_ODDS_FACTOR))

    expected = np.bincount(np.searchsorted(EDGES, scores), shares, len(EDGES) + 1)
    return {
        "verdict": _verdict(events, moved(*means) or moved(*flagged)),
        "events": events,
        "means": means,
        "flagged": flagged,
        "edges": [round(edge, 6) for edge in EDGES],
        "shares": [expected.tolist(), (latest.counts / events).tolist()],
    }


def word_drift(baseline: Mapping[str, Any], parses: Sequence[Parse]) -> Json | None:
    """Compare the share of unfamiliar words with training's. Copies of a text count once.

    `baseline` is the model's training fact "vocabulary".
    """
    hashes = set(baseline["familiar"].split())
    distinct = {parse.text: parse for parse in parses}.values()
    vocabularies = [words for words in map(plain_words, distinct) if words]
    if not vocabularies or not baseline["events"]:
        return None
    familiar = {word for word in set().union(*vocabularies) if word_hash(word) in hashes}
    shares = np.array([len(words - familiar) / len(words) for words in vocabularies])
    before, now = baseline["unfamiliar_mean"], float(shares.mean())
    error = np.sqrt(
        baseline["unfamiliar_spread"] ** 2 / baseline["events"] + shares.var() / len(shares)
    )
    uses = Counter(word for words in vocabularies for word in sorted(words - familiar))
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
