"""A new model beside an old one, and whether it is clearly worse."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.evaluation.calibration import log_odds
from fraudlang.evaluation.gate import (
    Answers,
    harm_of_new_labels,
    loss_since,
    reversed_verdicts,
    side_by_side,
    tolerance,
    untested,
)
from fraudlang.language.near_duplicates import copies_among
from fraudlang.language.preparing import parse_all
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.model import TextModel
from fraudlang.models.text.validation import Tested, Trainer, fit_and_validate


def compare_with(
    old: TextModel, tested: Tested | None, trainer: Trainer, corpus: Corpus, recipe: Recipe
) -> dict[str, Any]:
    """Compare on the events that `old` never saw, and then on those that it was trained on.

    The new model's scores are its held-out ones, so that it can still learn from every event.
    """
    if tested is None:
        worse = untested(old.validation, None, len(corpus.fraud))
        return {"model": old.version, "old": None, "new": None, "worse": worse}
    whole = corpus.whole
    all_seen = copies_among(whole.sketches, old.seen)
    seen = all_seen[corpus.draw.rows] if corpus.draw else all_seen
    scores = np.full(len(corpus.fraud), np.nan)
    unseen = tested.among(~seen).rows
    scores[unseen] = _old_scores(old, unseen, corpus, recipe)
    scored = ~np.isnan(scores)
    # The folds hide an event's whole group from the new model, so the old must not know it either.
    strangers = scored & ~np.isin(corpus.groups, whole.groups[all_seen])
    found = _side_by_side(old, scores, tested.among(strangers), corpus, recipe)
    if corpus.review and all_seen.sum() >= len(old.seen) and _has_same_options(old, corpus, recipe):
        found["worse"] = None  # only labels were added, which are tested below in equal folds
    least = tolerance(found, old.validation)
    harder_test = corpus.by_time and old.training["split"] != "time"
    if not found["worse"] and old.validation and not harder_test:
        known = tested.among(seen)
        cases, new = corpus.cases.take(known.rows), Answers(known.scores, known.flagged)
        found["worse"] = loss_since(old.validation, cases, new, least, recipe.seed)
    if not found["worse"] and corpus.review and not seen.all() and corpus.cases.take(seen).enough():
        in_folds = partial(fit_and_validate, trainer, corpus, recipe, by_time=False)
        # No period is scored by a model that has learned from the verdicts after it.
        results = in_folds(only=seen).tested, in_folds().tested if corpus.by_time else tested
        without, added = (_log_odds(result, corpus) for result in results)
        found["worse"] = harm_of_new_labels(corpus.cases, without, added, least, recipe.seed)
    if not found["worse"] and corpus.review and not corpus.fair.problems:
        flagged = scores[scored] > old.threshold
        found["worse"] = reversed_verdicts(corpus.cases.take(scored), flagged)
    return found


def _has_same_options(old: TextModel, corpus: Corpus, recipe: Recipe) -> bool:
    vectors = recipe.vectors and str(Path(recipe.vectors).resolve())
    return (
        (old.method.name, old.parser, old.encoder) == (recipe.method, recipe.parser, recipe.encoder)
        and old.training.get("fine_tuned") == (recipe.checkpoint and asdict(recipe.checkpoint))
        and set(old.training.get("without", ())) == set(recipe.without)
        and old.training.get("options", {}).get("vectors") == vectors
        and old.training.get("options", {}).get("sample") == recipe.sample
        and {form.name for form in old.formats} == {form.name for form in corpus.formats}
    )


def _log_odds(tested: Tested | None, corpus: Corpus) -> Floats:
    """For each event of the corpus, and NaN for one that was not tested."""
    odds = np.full(len(corpus.fraud), np.nan)
    if tested:
        odds[tested.rows] = log_odds(tested.scores)
    return odds


def _side_by_side(
    old: TextModel, scores: Floats, tested: Tested, corpus: Corpus, recipe: Recipe
) -> dict[str, Any]:
    rows, new_scores, new_flagged, _ = tested
    cases = corpus.cases.take(rows)._replace(weights=corpus.weights[rows])
    if len(rows) and not corpus.review:  # verdicts were never rebalanced
        cases = cases.at_rate(recipe.base_rate)
    before = Answers(scores[rows], scores[rows] > old.threshold)
    return side_by_side(old.version, cases, before, Answers(new_scores, new_flagged), recipe.seed)


def _old_scores(old: TextModel, rows: Integers, corpus: Corpus, recipe: Recipe) -> Floats:
    parses = [corpus.parses[row] for row in rows]
    if old.parser != recipe.parser:
        texts = [parse.text for parse in parses]
        pairs = zip(parse_all(texts, old.parser, old.encoder), parses, strict=True)
        parses = [replace(parse, hidden=own.hidden) for parse, own in pairs if parse]
    elif old.encoder and old.encoder != recipe.encoder:
        parses = old.encoder.encode(parses)
    return old.score_parses(parses, [corpus.fields[row] for row in rows])
