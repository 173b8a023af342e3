"""From dependencies to sentences to events."""

from dataclasses import dataclass

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.text.dependencies import Dependencies


@dataclass(frozen=True, slots=True)
class Evidence:
    """An event's score, and what each sentence and each dependency gave to it."""

    score: float
    bias: float
    sentence_scores: Floats
    sentence_contributions: Floats
    contributions: Floats


def add_up(dependencies: Dependencies, contributions: Floats, bias: float) -> list[Evidence]:
    """Contributions are log-odds: they sum to a sentence's, and with the bias to the event's."""
    by_sentence = np.add.reduceat(contributions, dependencies.sentence_starts)
    by_event = np.add.reduceat(by_sentence, dependencies.first_sentences)
    scores, sentence_scores = _probability(bias + by_event), _probability(bias + by_sentence)
    return _per_event(dependencies, scores, bias, sentence_scores, by_sentence, contributions)


def count_votes(dependencies: Dependencies, votes: Floats) -> list[Evidence]:
    """A sentence scores the mean of its 0/1 votes, and an event what its worst sentence does."""
    lengths = dependencies.sentence_lengths
    shares = np.add.reduceat(votes, dependencies.sentence_starts) / lengths
    scores = np.maximum.reduceat(shares, dependencies.first_sentences)
    return _per_event(dependencies, scores, 0, shares, shares, votes / np.repeat(lengths, lengths))


def _probability(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def _per_event(
    dependencies: Dependencies,
    scores: Floats,
    bias: float,
    sentence_scores: Floats,
    sentence_contributions: Floats,
    contributions: Floats,
) -> list[Evidence]:
    sentences = _slices(dependencies.first_sentences.tolist())
    words = _slices(dependencies.event_starts.tolist())
    return [
        Evidence(
            score, bias, sentence_scores[own], sentence_contributions[own], contributions[rows]
        )
        for score, own, rows in zip(scores.tolist(), sentences, words, strict=True)
    ]


def _slices(starts: list[int]) -> list[slice]:
    return list(map(slice, starts, [*starts[1:], None]))
