"""From dependencies to sentences to events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.evaluation.calibration import probability
from fraudlang.language.dependencies import Dependencies

_NO_COLUMNS = np.empty(0)


@dataclass(slots=True)
class Evidence:
    """An event's score, and what each sentence, dependency and feature column gave to it."""

    score: float
    bias: float
    sentence_scores: Floats
    sentence_contributions: Floats
    contributions: Floats
    column_contributions: Floats
    passage: range | None = None  # the words that it was judged by, if not all


def add_up(
    dependencies: Dependencies,
    contributions: Floats,
    bias: float,
    columns: Floats,
    passages: Sequence[range | None],
) -> list[Evidence]:
    """Sum words' log-odds by sentence, and with the bias and the columns' by event."""
    by_sentence = np.add.reduceat(contributions, dependencies.sentence_starts)
    by_event = np.add.reduceat(by_sentence, dependencies.first_sentences) + columns.sum(axis=1)
    scores, sentence_scores = probability(bias + by_event), probability(bias + by_sentence)
    events = _per_event(dependencies, scores, bias, sentence_scores, by_sentence, contributions)
    for event, own_columns, passage in zip(events, columns, passages, strict=True):
        event.column_contributions, event.passage = own_columns, passage
    return events


def count_votes(dependencies: Dependencies, votes: Floats) -> list[Evidence]:
    """Score a sentence by the mean of its 0/1 votes, and an event by its worst sentence."""
    lengths = dependencies.sentence_lengths
    shares = np.add.reduceat(votes, dependencies.sentence_starts) / lengths
    scores = np.maximum.reduceat(shares, dependencies.first_sentences)
    return _per_event(dependencies, scores, 0, shares, shares, votes / np.repeat(lengths, lengths))


def _per_event(
    dependencies: Dependencies,
    scores: Floats,
    bias: float,
    sentence_scores: Floats,
    by_sentence: Floats,
    by_word: Floats,
) -> list[Evidence]:
    sentences = _slices(dependencies.first_sentences.tolist())
    words = _slices(dependencies.event_starts.tolist())
    bias = float(bias)
    return [
        Evidence(score, bias, sentence_scores[own], by_sentence[own], by_word[rows], _NO_COLUMNS)
        for score, own, rows in zip(scores.tolist(), sentences, words, strict=True)
    ]


def _slices(starts: list[int]) -> list[slice]:
    return list(map(slice, starts, [*starts[1:], None]))
