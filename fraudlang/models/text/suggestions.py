"""Which records would teach a model most, and which labels are probably wrong."""

from collections.abc import Sequence

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import log_odds
from fraudlang.language.dependencies import dependency_batches
from fraudlang.language.near_duplicates import copy_groups, sketch
from fraudlang.language.parsing.parse import Parse
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.model import TextModel
from fraudlang.models.text.pooled.method import PooledTrainer
from fraudlang.models.text.sampling import sampled
from fraudlang.models.text.validation import fit_and_validate

_LEAST_OF_EACH = 10


def most_telling(
    model: TextModel, parses: Sequence[Parse], scores: Floats, judged: Sequence[Parse]
) -> Integers:
    """Order unjudged events, leaving out near-duplicates of each other and of labelled ones.

    A model in its cold start needs frauds, so the highest scores come first. Any other learns
    most where it is least sure, near its threshold.
    """
    edge = log_odds(np.clip(model.threshold, 0.01, 0.99))
    distance = -scores if model.is_cold else np.abs(log_odds(scores) - edge)
    order = np.argsort(distance, kind="stable")[: np.count_nonzero(~np.isnan(scores))]
    groups = copy_groups(np.vstack([sketch(dependency_batches([*parses, *judged])), model.seen]))
    order = order[~np.isin(groups[order], groups[len(parses) :])]
    return order[np.sort(np.unique(groups[order], return_index=True)[1])]


def doubtful_labels(corpus: Corpus, recipe: Recipe) -> tuple[Integers, Floats]:
    """Find the rows whose held-out scores favour the other label, the surest first, and those."""
    frauds, others = int(corpus.fraud.sum()), int((~corpus.fraud).sum())
    tested = None
    if min(frauds, others) >= _LEAST_OF_EACH:
        corpus = sampled(corpus, recipe)  # which favours the labels that look wrong
        trainer = PooledTrainer(corpus, recipe)
        tested = fit_and_validate(trainer, corpus, recipe, by_time=False).tested
    if tested is None:
        raise FraudlangError(
            f"Checking labels needs at least {_LEAST_OF_EACH} frauds and {_LEAST_OF_EACH} "
            f"legitimate events that are not all copies. Found {frauds:,} and {others:,}."
        )
    against = log_odds(tested.scores) * np.where(corpus.fraud[tested.rows], -1, 1)
    order = np.argsort(-against, kind="stable")[: np.count_nonzero(against > 0)]
    rows = corpus.draw.rows[tested.rows] if corpus.draw else tested.rows
    return rows[order], tested.scores[order]
