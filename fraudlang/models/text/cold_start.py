"""Fit a model to a few known frauds, with unlabelled events standing in for legitimate ones."""

from dataclasses import replace

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import log_odds, probability
from fraudlang.evaluation.thresholds import Decision
from fraudlang.language.dependencies import dependency_batches
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.pooled.method import Pooled, PooledTrainer
from fraudlang.progress import advance

LEAST_UNLABELLED = 20
MOST_UNLABELLED = 20_000
LEAST_FAIR = 10  # rows of a class
_ASSUMED_SHARE = 0.02  # of fraud
_LEAST_SHARE = 0.005  # of the unlabelled events, to flag
_SUSPECT_SHARE = 0.05
_QUANTILES = np.linspace(0, 1, 401)


def is_cold_start(corpus: Corpus, recipe: Recipe, was_cold: bool) -> bool:
    """It begins for want of legitimate labels, and lasts until both classes have a fair sample."""
    if not corpus.unlabelled or len(corpus.unlabelled.parses) < LEAST_UNLABELLED:
        return False
    if (~corpus.fraud).sum() < (LEAST_FAIR if recipe.method == "pooled" else 2):
        return True
    least = min(corpus.fair.weights[side].sum() for side in (corpus.fraud, ~corpus.fraud))
    return was_cold and bool(corpus.fair.problems or least < LEAST_FAIR)


def with_stand_ins(corpus: Corpus, seed: int) -> Corpus:
    """Put the unlabelled events after the labelled ones, as if they were legitimate."""
    assert corpus.unlabelled
    spare = corpus.unlabelled
    rows = np.sort(np.random.default_rng(seed).permutation(len(spare.parses))[:MOST_UNLABELLED])
    return Corpus(
        [*corpus.parses, *(spare.parses[row] for row in rows)],
        np.append(corpus.fraud, np.zeros(len(rows), bool)),
        [*corpus.fields, *(spare.fields[row] for row in rows)],
        corpus.formats,
    )


def fit_cold(pool: Corpus, labelled: int, recipe: Recipe) -> tuple[Pooled, Decision]:
    """Fit to a `pool` whose first rows are `labelled`. Its scores rank, and 0.5 flags the top."""
    if recipe.method != "pooled":
        raise FraudlangError("Learning from frauds and unlabelled events needs --method pooled.")
    share = recipe.base_rate or _ASSUMED_SHARE
    decision = Decision(None, share, recipe.goal, recipe.base_rate, unlabelled=_QUANTILES)
    decision.describe()  # which refuses a goal that cannot be met, before the work
    known, unlabelled = np.arange(labelled), np.arange(labelled, len(pool.fraud))
    others = unlabelled[~np.isin(pool.copies[unlabelled], pool.copies[pool.fraud])]
    if not len(others) and pool.fraud[known].all():
        raise FraudlangError(
            "Every unlabelled event is a near-duplicate of a fraud, so there is nothing to tell "
            "fraud from. Add ordinary events, labelled or not."
        )
    advance("Fitting", 0)
    trainer = PooledTrainer(pool, recipe)
    others = _least_suspect(pool, trainer, known, others, max(_SUSPECT_SHARE, 2 * share))
    method = _fit(trainer, np.append(known, others))
    odds = _log_odds(method, pool, unlabelled)
    hidden = max(_LEAST_SHARE, (share * len(pool.fraud) - pool.fraud.sum()) / len(unlabelled))
    edge = float(np.quantile(odds, 1 - hidden))
    scores = probability(np.quantile(odds, _QUANTILES) - edge)
    return method.shifted(-edge), replace(decision, unlabelled=scores)


def _least_suspect(
    pool: Corpus, trainer: PooledTrainer, known: Integers, others: Integers, share: float
) -> Integers:
    """Leave out the stand-ins that look most like fraud to a model of the other half of them.

    They hold most of the hidden frauds, which would teach the model to pass their like.
    """
    odd = np.unique(pool.copies[others], return_inverse=True)[1] % 2 == 1
    if not odd.any():
        return others
    odds = np.empty(len(others))
    for done, half in enumerate((odd, ~odd), 1):
        method = _fit(trainer, np.append(known, others[~half]))
        odds[half] = _log_odds(method, pool, others[half])
        advance("Fitting", done / 3)
    return others[odds <= np.quantile(odds, 1 - min(share, 0.5))]


def _fit(trainer: PooledTrainer, rows: Integers) -> Pooled:
    return trainer.finish(trainer.fit(rows), [], rows[:0])


def _log_odds(method: Pooled, pool: Corpus, rows: Integers) -> Floats:
    scores, fields = list[float](), [pool.fields[row] for row in rows]
    for batch in dependency_batches(pool.parses[row] for row in rows):
        cells = fields[len(scores) : len(scores) + len(batch.parses)]
        scores += [evidence.score for evidence in method.weigh(batch, cells, 0)]
    return log_odds(np.array(scores))
