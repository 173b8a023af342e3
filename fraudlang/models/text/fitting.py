"""Fit a text model to a corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import log_odds, probability
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.verdict_bias import NOT_BY_TIME
from fraudlang.models.accounts import UNCALIBRATED_WEIGHTS, learn_weights
from fraudlang.models.text.checks import contradictions, find_problems
from fraudlang.models.text.cold_start import (
    LEAST_UNLABELLED,
    fit_cold,
    is_cold_start,
    with_stand_ins,
)
from fraudlang.models.text.comparing import compare_with
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.languages import Languages
from fraudlang.models.text.model import TextModel, check_goal
from fraudlang.models.text.pooled.method import Pooled, PooledTrainer
from fraudlang.models.text.sampling import sampled
from fraudlang.models.text.validation import Tested, fit_and_validate
from fraudlang.models.text.vocabulary import vocabulary_of
from fraudlang.models.text.vote import PUBLISHED_THRESHOLD, Vote, VoteTrainer
from fraudlang.progress import advance

_LEAST_OF_EACH = 2
_VERDICT_DELAY = 86_400  # seconds


def check_classes(labels: Sequence[bool | None]) -> None:
    counts = Counter(labels)
    has_others = counts[False] >= _LEAST_OF_EACH or counts[None] >= LEAST_UNLABELLED
    if counts[True] < _LEAST_OF_EACH or not has_others:
        raise FraudlangError(
            f"Training needs at least {_LEAST_OF_EACH} fraudulent and {_LEAST_OF_EACH} legitimate "
            f"events with text, or {LEAST_UNLABELLED} unlabelled ones in place of the legitimate. "
            f"It is useful from some dozens of each. Found {counts[True]:,} "
            f"fraudulent, {counts[False]:,} legitimate and {counts[None]:,} unlabelled. "
            "Add events, or check --label and --fraud."
        )


def fit_model(
    corpus: Corpus, recipe: Recipe, old: TextModel | None = None, *, was_cold: bool = False
) -> TextModel:
    """Fit, calibrate and test a model. With `old`, its `training` has a "comparison" too.

    `was_cold` says that the labels are those of a cold start, and may still be no fair sample.
    """
    check_goal(recipe.method, recipe.goal, recipe.base_rate)
    if recipe.method == "vote" and corpus.formats:
        raise FraudlangError("--feature needs --method pooled.")
    if recipe.method == "vote" and not recipe.goal.given():
        recipe = replace(recipe, goal=Goal(threshold=PUBLISHED_THRESHOLD))
    method: Pooled | Vote
    tested, comparison, learned = None, None, corpus
    if is_cold := is_cold_start(corpus, recipe, was_cold):
        learned, problems = with_stand_ins(corpus, recipe.seed), list(contradictions(corpus))
        method, decision = fit_cold(learned, len(corpus.parses), recipe)
        account_weights: list[float] | None = list(UNCALIBRATED_WEIGHTS)
    else:
        corpus = sampled(corpus, recipe)
        advance("Counting features")
        learned, problems = corpus.whole, find_problems(corpus) + corpus.fair.problems
        if corpus.times is not None and not corpus.by_time:
            problems.append(NOT_BY_TIME)
        trainer = (VoteTrainer if recipe.method == "vote" else PooledTrainer)(corpus, recipe)
        method, decision, tested = fit_and_validate(trainer, corpus, recipe, by_time=corpus.by_time)
        if old and not old.is_cold:  # which has seen every event, as a stand-in
            comparison = compare_with(old, tested, trainer, corpus, recipe)
        account_weights = _account_weights(corpus, recipe, tested, decision.shift)
    figures = tested.figures if tested else None
    languages, whole = Languages.of(learned), corpus.whole
    training = {
        "parser": recipe.parser.version,
        "vectors": Path(recipe.vectors).name if recipe.vectors else "trained on this corpus",
        "without": list(recipe.without),
        "parts": method.part_weights(),
        "fraudulent": int(whole.fraud.sum()),
        "legitimate": int((~whole.fraud).sum()),
        "sample": corpus.draw and {"events": len(corpus.fraud), "frauds": int(corpus.fraud.sum())},
        "unlabelled": len(corpus.unlabelled.parses) if corpus.unlabelled else 0,
        "near_duplicates": int((np.bincount(whole.copies)[whole.copies] > 1).sum()),
        "groups": int(whole.groups.max() + 1),
        "split": "time" if corpus.by_time else "grouped",
        "decision": decision.describe(),
        "problems": problems,
        "comparison": comparison,
        "cold_start": is_cold,
        "options": {
            "vectors": str(Path(recipe.vectors).resolve()) if recipe.vectors else None,
            "sample": recipe.sample,
        },
        "fine_tuned": recipe.checkpoint and asdict(recipe.checkpoint),
        "seed": recipe.seed,
        "account_weights": account_weights,
        "vocabulary": vocabulary_of(learned),
        "languages": list(languages.codes),
    }
    return TextModel(
        method,
        recipe.parser,
        recipe.encoder,
        whole.sketches,
        languages=languages,
        decision=decision,
        validation=figures,
        training=training,
    )


def _account_weights(
    corpus: Corpus, recipe: Recipe, tested: Tested | None, shift: float
) -> list[float] | None:
    """Learn what an account's past is worth, from the held-out scores."""
    whole = corpus.whole
    if whole.accounts is None or tested is None or recipe.method == "vote":
        return None
    rows, scores, shares = tested.rows, np.full(len(whole.fraud), np.nan), np.ones(len(whole.fraud))
    if draw := corpus.draw:  # events that were not drawn count only as their accounts' past
        rows, scores, shares = draw.rows[rows], draw.pilot_scores.copy(), np.zeros(len(shares))
        scores[draw.rows], shares[draw.rows] = np.nan, draw.weights
    scores[rows] = probability(log_odds(tested.scores) - shift)
    return learn_weights(whole.accounts, whole.times, whole.fraud, scores, _VERDICT_DELAY, shares)
