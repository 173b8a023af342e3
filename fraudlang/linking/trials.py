"""Rehearse linking inside the known texts, with some writers playing strangers."""

from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.linking.profiles import Profiles
from fraudlang.linking.ridge import Ridge

_ROUNDS = 5
_LEADERS, _OTHERS = 4, 8  # of the writers whom a stranger's text is set against


class Trials(NamedTuple):
    """Held-out texts, each read up to every cut. A clue is a score and its lead over the rest."""

    rows: Integers
    by_stranger: Booleans
    right: Booleans  # trials x cuts: whether the true writer came first
    clues: Floats  # trials x cuts x candidates x 2: the leaders in order, then random others
    stands_for: Floats  # trials x candidates: how many writers each candidate represents
    true_clues: Floats  # trials x cuts x 2: of the true writer, unless a stranger


def clues_of(scores: Floats) -> Floats:
    """Each writer's score and lead over the best other writer, along a new last axis."""
    if scores.shape[-1] == 1:
        return np.stack([scores, scores], axis=-1)
    second, best = np.split(np.partition(scores, -2)[..., -2:], 2, axis=-1)
    return np.stack([scores, scores - np.where(scores == best, second, best)], axis=-1)


def run_trials(
    profiles: Profiles, subjects: Floats, ridge: Ridge, copies: Integers, seed: int
) -> Trials | None:
    """None where no writer can be spared, with two left to choose between."""
    writers = ridge.writers
    count = writers.max() + 1
    if count < 3:
        return None
    random = np.random.default_rng(seed)
    round_away = (random.permutation(count) % _ROUNDS)[writers]
    folds = topic_folds(ridge.similarities, writers, copies, random)
    rounds = []
    for number in range(_ROUNDS):
        away, held_out = round_away == number, folds == number
        held_out &= np.isin(writers, writers[~held_out])  # a writer keeps at least one text
        learnt = np.flatnonzero(~away & ~held_out)
        present = np.unique(writers[learnt])
        # A copy of a text that was learnt is reported as a copy, so it is no trial of style.
        rows = np.flatnonzero((away | held_out) & ~np.isin(copies, copies[learnt]))
        rows = rows[np.unique(copies[rows] * count + writers[rows], return_index=True)[1]]
        if len(rows):
            weights = ridge.weights(learnt)
            scores = (
                profiles.scores_by_cut(rows, weights.traits) + subjects[rows] @ weights.subjects
            )
            truths = np.where(away[rows], -1, present.searchsorted(writers[rows]))
            rounds.append(_summary(rows, scores[..., present], truths, random))
    return Trials(*map(np.concatenate, zip(*rounds, strict=True))) if rounds else None


def topic_folds(
    similarities: Floats, writers: Integers, copies: Integers, random: np.random.Generator
) -> Integers:
    """Cut each writer's texts into subjects. A random split would test on stories just learnt."""
    from scipy.linalg import eigh

    def split(rows: Integers, parts: int) -> list[Integers]:
        if parts == 1 or len(rows) < 2:
            return [rows]
        block = similarities[np.ix_(rows, rows)]
        block = block - block.mean(axis=0)
        block -= block.mean(axis=1, keepdims=True)
        axis = eigh(block, subset_by_index=[len(rows) - 1] * 2)[1][:, 0]
        ordered = rows[np.argsort(axis * np.sign(axis[0]), kind="stable")]
        cut = max(1, len(rows) * (parts // 2) // parts)
        return split(ordered[:cut], parts // 2) + split(ordered[cut:], parts - parts // 2)

    folds = np.empty(len(writers), int)
    for writer in range(writers.max() + 1):
        parts = split(np.flatnonzero(writers == writer), _ROUNDS)
        for fold, rows in zip(random.permutation(_ROUNDS), parts, strict=False):
            folds[rows] = fold
    _, first, group = np.unique(copies, return_index=True, return_inverse=True)
    return folds[first[group]]


def _summary(
    rows: Integers, scores: Floats, truths: Integers, random: np.random.Generator
) -> Trials:
    count = scores.shape[-1]
    ranks, stands_for = np.zeros(_LEADERS + _OTHERS, int), np.zeros(_LEADERS + _OTHERS)
    leaders, others = min(count, _LEADERS), min(max(0, count - _LEADERS), _OTHERS)
    ranks[:leaders], stands_for[:leaders] = np.arange(leaders), 1
    if others:
        drawn = slice(_LEADERS, _LEADERS + others)
        ranks[drawn] = _LEADERS + random.choice(count - _LEADERS, others, replace=False)
        stands_for[drawn] = (count - _LEADERS) / others
    return Trials(
        rows,
        truths < 0,
        scores.argmax(axis=-1) == truths[:, None],
        clues_of(-np.sort(-scores))[:, :, ranks],
        np.tile(stands_for, (len(rows), 1)),
        clues_of(scores)[np.arange(len(rows)), :, truths],
    )
