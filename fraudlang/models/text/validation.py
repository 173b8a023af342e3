"""Fit a method, and test it on events that nothing in it was learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.metrics import Figures
from fraudlang.evaluation.splits import Split, forward_folds, grouped_folds, narrowed
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.language.dependencies import Dependencies, dependency_batches
from fraudlang.language.vectors import TooLittleText
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.progress import advance

_FOLDS = 5
_COSTLY_FOLDS = 3  # where each tunes a network, or the corpus is large enough to be sampled
_FIRST_PERIOD = 0.3
_LEAST_OF_EACH = 2


class Trainer(Protocol):
    """A method learns from training rows, and then from what it made of held-out ones."""

    @property
    def fit(self) -> Callable[[Integers], Any]: ...

    def hold_out(self, fitted: Any, batch: Dependencies, rows: Integers) -> Any: ...

    def finish(self, fitted: Any, held_out: Sequence[Any], rows: Integers) -> Any: ...

    def scores(self, finished: Any, held_out: Any) -> Floats: ...


class Tested(NamedTuple):
    rows: Integers
    scores: Floats
    flagged: Booleans
    figures: Figures

    def among(self, chosen: Booleans) -> Tested:
        """Keep the rows that are `chosen` of the whole corpus. The figures stay those of all."""
        kept = chosen[self.rows]
        return Tested(self.rows[kept], self.scores[kept], self.flagged[kept], self.figures)


class Validated(NamedTuple):
    method: Any
    decision: Decision
    tested: Tested | None


class _Fold(NamedTuple):
    split: Split
    held_out: list[Any]  # for each batch of the test rows


def fit_and_validate(
    trainer: Trainer, corpus: Corpus, recipe: Recipe, *, by_time: bool, only: Booleans | None = None
) -> Validated:
    """Fit to all events and test in folds. With `only`, the folds hold just those events."""
    count = _COSTLY_FOLDS if recipe.checkpoint or corpus.draw else _FOLDS
    if corpus.times is None or not by_time:
        splits = grouped_folds(corpus.fraud, corpus.groups, count, recipe.seed)
    else:
        splits = forward_folds(corpus.fraud, corpus.times, corpus.groups, count + 1, _FIRST_PERIOD)
    if only is not None:
        splits = narrowed(splits, only, corpus.fraud)

    def fit(split: Split | None) -> Any:
        if split is None:
            return trainer.fit(np.arange(len(corpus.parses)))
        try:
            fitted = trainer.fit(split.train)
        except TooLittleText:
            return None
        batches = list(dependency_batches(corpus.parses[row] for row in split.test))
        rows = np.split(split.test, np.cumsum([len(batch.parses) for batch in batches])[:-1])
        pairs = zip(batches, rows, strict=True)
        return _Fold(split, [trainer.hold_out(fitted, *pair) for pair in pairs])

    # Tuning takes all cores by itself, and Ctrl-C can stop it only in this thread.
    each = map if recipe.checkpoint else on_all_cores
    results = []
    advance("Fitting and testing", 0)
    with threadpool_limits(1):  # folds have a thread each, and sums must not vary with the cores
        for result in each(fit, [None, *splits]):
            results.append(result)
            advance("Fitting and testing", len(results) / (len(splits) + 1))
        folds = [fold for fold in results[1:] if fold]
        stage = _SecondStage(trainer, results[0], corpus, recipe)
        return Validated(*stage.learn(folds), stage.test(folds))


@dataclass
class _SecondStage:
    """The blend, the calibration and the threshold, which are learned from held-out rows."""

    trainer: Trainer
    fitted: Any
    corpus: Corpus
    recipe: Recipe

    def learn(self, folds: list[_Fold]) -> tuple[Any, Decision]:
        folds = folds if self._enough(folds) else []
        rows, held_out = _rows(folds), [batch for fold in folds for batch in fold.held_out]
        finished = self.trainer.finish(self.fitted, held_out, rows)
        fraud, weights, _ = self.corpus.cases.take(rows) if folds else self.corpus.cases
        bands, fair = None, weights > 0
        if folds:
            bands = HeldOut.of(fraud[fair], self._scores(finished, folds)[fair], weights[fair])
        share = float(np.average(fraud, weights=weights))
        return finished, Decision(bands, share, self.recipe.goal, self.recipe.base_rate)

    def test(self, folds: list[_Fold]) -> Tested | None:
        """Each fold is judged by a second stage that was learned from its training rows alone."""
        tested, scores, flagged = [], [], []
        for fold in folds:
            others = [other for other in folds if np.isin(other.split.test, fold.split.train).all()]
            if not self._enough(others):
                continue
            finished, decision = self.learn(others)
            own = self._scores(finished, [fold])
            scores.append(decision.shifted(own))
            try:
                flagged.append(scores[-1] > decision.threshold)
            except FraudlangError:  # a precision that these rows never reached
                flagged.append(np.zeros(len(own), bool))
            tested.append(fold)
        if not self._enough(tested):
            return None
        rows, results = _rows(tested), (np.concatenate(scores), np.concatenate(flagged))
        cases = self.corpus.cases.take(rows).at_rate(self.recipe.base_rate)
        return Tested(rows, *results, cases.measure(*results, self.recipe.seed))

    def _scores(self, finished: Any, folds: list[_Fold]) -> Floats:
        batches = [batch for fold in folds for batch in fold.held_out]
        return np.concatenate([self.trainer.scores(finished, batch) for batch in batches])

    def _enough(self, folds: list[_Fold]) -> bool:
        fraud, weights, _ = self.corpus.cases.take(_rows(folds))
        fraud = fraud[weights > 0]
        return int(min(fraud.sum(), (~fraud).sum())) >= _LEAST_OF_EACH


def _rows(folds: list[_Fold]) -> Integers:
    return np.concatenate([np.empty(0, int), *(fold.split.test for fold in folds)])
