"""Draw the sample of a large corpus that a model is fitted to.

Most events are easy, and teach nothing that the others don't. A quick pilot model finds the hard
ones, which are drawn more often. Each drawn event then weighs as much as those it stands for.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from fraudlang.arrays import Floats
from fraudlang.evaluation.calibration import fit_calibration, probability
from fraudlang.evaluation.splits import grouped_folds
from fraudlang.language.near_duplicates import Words
from fraudlang.models.text.corpus import Corpus, Draw, Recipe
from fraudlang.models.text.liblinear import fit_liblinear
from fraudlang.progress import advance

_LEAST_SIZE = 40_000  # events; no smaller corpus is sampled by default
_SIZE_FACTOR = 120  # times the root of the number of events
_PILOT_FEATURES, _PILOT_INVERSE_PENALTY = 2**20, 10
_EVEN_SHARE = 0.5  # of an even chance, which the easiest event still has
_VERDICT_PRIORITY = 1e6


def sampled(corpus: Corpus, recipe: Recipe) -> Corpus:
    """Give the whole corpus if it is small enough, and otherwise a weighted sample of it."""
    count = len(corpus.fraud)
    size = recipe.sample or max(_LEAST_SIZE, round(_SIZE_FACTOR * math.sqrt(count)))
    if count <= size:
        return replace(corpus, parses=list(corpus.parses))  # unpacked once, for all folds
    advance("Drawing a sample")
    random = np.random.default_rng(recipe.seed)
    if recipe.method == "vote":  # which takes no weights
        scores, chances = np.full(count, np.nan), np.full(count, size / count)
    else:
        scores = _pilot_scores(corpus, recipe.seed)
        chances = _chances(corpus, scores, size)
    drawn = np.zeros(count, bool)
    for side in (corpus.fraud, ~corpus.fraud):
        rows = random.permutation(np.flatnonzero(side))
        rows = rows[np.argsort(chances[rows], kind="stable")]
        if (expected := chances[rows].sum()) < 2:  # a class must not be lost
            chances[rows] *= 2 / expected
        # One wherever the running sum passes a whole number, so the weights add up to the class.
        so_far = np.floor(random.random() + np.append(0, chances[rows].cumsum()))
        drawn[rows] = np.diff(so_far) > 0
    return corpus.sample(Draw(corpus, np.flatnonzero(drawn), 1 / chances[drawn].clip(0, 1), scores))


def _chances(corpus: Corpus, scores: Floats, size: int) -> Floats:
    """Give each event its chance of being drawn. The rarer class may fill half the sample."""
    copies = np.bincount(corpus.copies)[corpus.copies]
    priorities = np.sqrt(np.abs(corpus.fraud - scores).clip(min=1e-9) / copies)
    if corpus.review:  # reviewers correct the live model, whose mistakes the pilot may not share
        priorities[~np.isnan(corpus.review.scores)] *= _VERDICT_PRIORITY
    rarer = corpus.fraud if corpus.fraud.mean() <= 0.5 else ~corpus.fraud
    share = min(int(rarer.sum()), size // 2)
    chances = np.empty(len(scores))
    chances[rarer] = _in_proportion(priorities[rarer], share)
    chances[~rarer] = _in_proportion(priorities[~rarer], size - share)
    return chances


def _in_proportion(priorities: Floats, total: int) -> Floats:
    """Give chances that add up to `total`, in proportion to `priorities` between two limits."""
    from scipy.optimize import brentq

    def chances(log_factor: float) -> Floats:
        return np.clip(np.exp(log_factor) * priorities, _EVEN_SHARE * total / len(priorities), 1)

    if total >= len(priorities):
        return np.ones(len(priorities))
    return chances(brentq(lambda log_factor: chances(log_factor).sum() - total, -50, 50, xtol=1e-6))


def _pilot_scores(corpus: Corpus, seed: int) -> Floats:
    """Score each half of the corpus with a TF-IDF regression that learned from the other half."""
    rows = sparse.vstack(list(map(_hashed_words, corpus.words)), "csr")
    uses = np.bincount(rows.indices, minlength=rows.shape[1])
    rows.data = (
        (1 + np.log((1 + rows.shape[0]) / (1 + uses))).clip(min=1).astype(np.float32)[rows.indices]
    )
    norms = np.sqrt(np.add.reduceat(rows.data**2, rows.indptr[:-1]))
    rows.data /= norms.repeat(np.diff(rows.indptr))
    rows.sum_duplicates()
    margins = np.zeros(len(corpus.fraud))
    for train, test in grouped_folds(corpus.fraud, corpus.copies, 2, seed):
        settings: dict = {"C": _PILOT_INVERSE_PENALTY, "dual": True, "random_state": seed}
        weights, bias = fit_liblinear(rows[train], corpus.fraud[train], rough=True, **settings)
        margins[test] = rows[test] @ weights.astype(np.float32) + bias
    return probability(fit_calibration(margins, corpus.fraud).apply(margins))


def _hashed_words(words: Words) -> sparse.csr_array:
    """Give each event a row with an entry for each of its words and pairs of words."""
    hashes = np.column_stack([words.runs(1), words.runs(2)]).ravel()
    columns, bounds = (
        (hashes % _PILOT_FEATURES).astype(np.int32),
        2 * np.array(words.bounds(), np.int32),
    )
    entries = np.ones(len(columns), np.float32), columns, bounds
    return sparse.csr_array(entries, (len(bounds) - 1, _PILOT_FEATURES))
