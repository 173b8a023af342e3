"""Fit a model to a few known frauds, with unlabelled events standing in for legitimate ones."""

from dataclasses import replace
from itertools import compress

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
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
_LEAST_SHARE = 0.01  # of the events that are not known frauds, to flag
_SUSPECTS_PER_FRAUD = 2.5  # stand-ins that are left out, for each fraud expected among them
_LEAST_STAND_INS, _STAND_INS_PER_FRAUD = 200, 10  # more of them drown the few frauds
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
    drawn = np.random.default_rng(seed).permutation(len(spare.parses))[:MOST_UNLABELLED]
    rows: list[int] = np.sort(drawn).tolist()
    return Corpus(
        [*corpus.parses, *(spare.parses[row] for row in rows)],
        np.append(corpus.fraud, np.zeros(len(rows), bool)),
        [*corpus.fields, *(spare.fields[row] for row in rows)],
        corpus.formats,
        has_stand_ins=True,
    )


def fit_cold(pool: Corpus, labelled: int, recipe: Recipe) -> tuple[Pooled, Decision]:
    """Fit to a `pool` whose first rows are `labelled`. Its scores rank, and 0.5 flags the top."""
    if recipe.method != "pooled":
        raise FraudlangError("Learning from frauds and unlabelled events needs --method pooled.")
    share = recipe.base_rate or _ASSUMED_SHARE
    decision = Decision(None, share, recipe.goal, recipe.base_rate, quantiles=_QUANTILES)
    decision.describe()  # which refuses a goal that cannot be met, before the work
    is_labelled = np.arange(len(pool.fraud)) < labelled
    # An unlabelled copy of a fraud stands in for nothing.
    others = ~pool.fraud & (is_labelled | ~np.isin(pool.copies, pool.copies[pool.fraud]))
    if len(np.unique(pool.copies[others])) < 2:
        raise FraudlangError(
            "The other events are all near-duplicates of a fraud or of each other, so there is "
            "nothing to tell fraud from. Add ordinary events, labelled or not."
        )
    trainer, odds = PooledTrainer(pool, recipe), np.full(len(others), np.nan)
    # Drawn anew as labels come, so that no hidden fraud is learned as legitimate for good.
    order = np.random.default_rng([recipe.seed, labelled]).permutation(len(others))
    most = max(_LEAST_STAND_INS, _STAND_INS_PER_FRAUD * int(pool.fraud.sum()))

    def sample(chosen: Booleans) -> Integers:
        stand_ins = order[(chosen & ~is_labelled)[order]][:most]
        return np.append(np.flatnonzero(pool.fraud | chosen & is_labelled), stand_ins)

    odd = np.zeros(len(others), bool)
    odd[others] = np.unique(pool.copies[others], return_inverse=True)[1] % 2
    for done, half in enumerate((odd, others & ~odd)):
        advance("Fitting", done / 3)
        rows = sample(others & ~half)
        # With fewer others to learn from, fraud seems that much more common.
        excess = np.log(np.sum(others[sample(others)]) / np.sum(others[rows]))
        odds[half] = _log_odds(_fit(trainer, rows), pool, half) - excess
    hidden = max(_LEAST_SHARE, share - pool.fraud.mean())
    # Most hidden frauds are among the highest, and would teach the model to pass their like.
    limit = np.quantile(odds[others], 1 - min(0.5, _SUSPECTS_PER_FRAUD * hidden))
    suspect = others & ~is_labelled & (odds > limit)
    method = _fit(trainer, sample(others & ~suspect))
    odds[suspect | ~others] = _log_odds(method, pool, suspect | ~others)
    edge = min(0, float(np.quantile(odds[others], 1 - hidden)))
    scores = probability(np.quantile(odds, _QUANTILES) - edge)
    return method.shifted(-edge), replace(decision, quantiles=scores)


def _fit(trainer: PooledTrainer, rows: Integers) -> Pooled:
    return trainer.finish(trainer.fit(rows), [], rows[:0])


def _log_odds(method: Pooled, pool: Corpus, chosen: Booleans) -> Floats:
    scores, fields = list[float](), list(compress(pool.fields, chosen))
    for batch in dependency_batches(compress(pool.parses, chosen)):
        cells = fields[len(scores) : len(scores) + len(batch.parses)]
        scores += [evidence.score for evidence in method.weigh(batch, cells, 0)]
    return log_odds(np.array(scores))
