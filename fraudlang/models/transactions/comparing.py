"""Test the default model and the usual learners on the same later rows."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlang.arrays import Floats
from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.metrics import Figures, average_precision, measure, precision_at
from fraudlang.evaluation.splits import Split, grouped_folds
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.io.reading.tables import Records
from fraudlang.models.tables.comparison import Comparison, chosen
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.verdicts import class_counts, require_both_classes
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.fitting import (
    calibrate,
    fit,
    thinned,
    validation_folds,
    weights_within_classes,
)
from fraudlang.models.transactions.holdout import STRATIFIED, Holdout, describe_split, untestable
from fraudlang.models.transactions.labelled import Examples, Labelled
from fraudlang.progress import advance

_MOST_VALIDATION_ROWS = 100_000


def judge(test: Examples, scores: Floats, threshold: float, top: int, seed: int) -> Figures:
    _, fraud, weights, _, groups = test
    figures = measure(fraud, scores, scores > threshold, weights=weights, groups=groups, seed=seed)
    return figures | {"precision_at_top": precision_at(top, fraud, scores, weights)}


def compare_here(
    file: Records,
    choices: Choices,
    holdout: Holdout,
    seed: int,
    models: str | Sequence[str],
    resampling: str | Sequence[str],
    select: str | None,
    *,
    select_count: int,
    sample: int,
    top: int,
) -> Comparison:
    from fraudlang.models.transactions.peers import GRIDS, RESAMPLINGS
    from fraudlang.models.transactions.selection import SELECTIONS

    learners = chosen("--models", models, ("default", *GRIDS))
    resamplings = chosen("--resampling", resampling, RESAMPLINGS)
    chosen("--select", select or (), SELECTIONS)
    data = Labelled.read(file, choices)
    split, protocol = _split(data, holdout, seed)
    design, left_out, values = data.prepare(split.train)[:3]
    train, test = (data.examples(values, rows) for rows in split)
    trial = _Trial(design.features, train, test, top, seed)
    results = {"default": trial.default()}
    comparison = {"models": results, "protocol": protocol, "top": top, "left_out": left_out}
    if peers := [name for name in learners if name != "default"]:
        legitimate = sample or len(train.fraud)
        # Peers that stop short of converging, and constant columns, are not the user's concern.
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            stages = trial.stages(legitimate, select, select_count)
            for found in on_all_cores(lambda name: trial.peer(name, resamplings, stages), peers):
                results |= found
                advance("Comparing", (len(results) - 1) / (len(peers) * len(resamplings)))
        comparison |= {"selected": stages[1].names} if select else {}
        if legitimate < np.count_nonzero(~train.fraud):
            protocol += f" The peers learned from the frauds and {legitimate:,} legitimate rows."
    return comparison | {"protocol": protocol}


def _split(data: Labelled, holdout: Holdout, seed: int) -> tuple[Split, str]:
    rows = data.usable()
    holdout.check(data.marking)
    verdicts, _, times, groups = data.marks
    fraud = verdicts[rows] == 1
    if times is None:
        assert groups is not None
        splits, how = grouped_folds(fraud, groups[rows], round(1 / holdout.share), seed), STRATIFIED
        if not splits:
            raise untestable(how)
        train, test = splits[0]
    else:
        end, start, how = holdout.by_time(data.marking, times[rows])
        train, test = np.flatnonzero(times[rows] < end), np.flatnonzero(times[rows] >= start)
    require_both_classes(fraud[train], f"With {how} for testing, the training part")
    require_both_classes(fraud[test], f"The test part, {how},", least=1)
    counts = class_counts(fraud[train]), class_counts(fraud[test])
    return Split(rows[train], rows[test]), describe_split(*counts, how)


class _Stage(NamedTuple):
    """Rows to learn from and rows to score, encoded by what the former taught."""

    train: Examples
    test: Examples
    names: list[str]


@dataclass(frozen=True)
class _Trial:
    features: Sequence[Feature]
    train: Examples
    test: Examples
    top: int
    seed: int

    def default(self) -> Figures:
        began = time.perf_counter()
        fitted = fit(self.train, self.features, self.seed)
        return self._figures(fitted.scorer.margins(self.test.values), fitted.decision, began)

    def stages(self, legitimate: int, select: str | None, count: int) -> tuple[_Stage, _Stage]:
        """Give two splits: one inside the training part, for tuning, and the real one."""
        folds, _ = validation_folds(self.train, 1, self.seed)
        if not folds:
            raise FraudlangError(
                "Too few frauds to tune the peers on. Give --models default, or more rows."
            )
        held_out = thinned(self.train, folds[0].test, _MOST_VALIDATION_ROWS, self.seed)
        parts = (folds[0].train, held_out), (np.arange(len(self.train.fraud)), self.test)
        inner, outer = (
            self._stage(thinned(self.train, rows, legitimate, self.seed), test, select, count)
            for rows, test in parts
        )
        return inner, outer

    def peer(
        self, learner: str, resamplings: Sequence[str], stages: tuple[_Stage, _Stage]
    ) -> dict[str, Figures]:
        from fraudlang.models.transactions.peers import GRIDS, fit_peer, peer_margins

        def margins(stage: _Stage, settings: dict[str, Any], resampling: str) -> Floats:
            values, fraud = stage.train.values, stage.train.fraud
            weights = weights_within_classes(fraud, stage.train.weights)
            model = fit_peer(learner, settings, resampling, values, fraud, weights, self.seed)
            return peer_margins(model, stage.test.values)

        results = {}
        fraud, weights = stages[0].test.fraud, stages[0].test.weights
        for resampling in resamplings:
            began = time.perf_counter()
            tried = [(each, margins(stages[0], each, resampling)) for each in GRIDS[learner]]
            best, held_out = max(tried, key=lambda one: average_precision(fraud, one[1], weights))
            calibration = calibrate(held_out, fraud, weights)
            bands = HeldOut.of(fraud, probability(calibration.apply(held_out)), weights)
            decision = Decision(bands, float(np.average(fraud, weights=weights)))
            odds = calibration.apply(margins(stages[1], best, resampling))
            name = learner if resampling == "none" else f"{learner}+{resampling}"
            results[name] = self._figures(odds, decision, began) | {"settings": best}
        return results

    def _stage(self, train: Examples, test: Examples, select: str | None, count: int) -> _Stage:
        from fraudlang.models.transactions.peers import encoder
        from fraudlang.models.transactions.selection import selector

        steps = encoder(self.features)
        values = steps.fit_transform(train.values)
        if select:
            chooser = selector(select, min(count, *values.shape), self.seed)
            values = chooser.fit_transform(values, train.fraud)
            steps.steps.append(("select", chooser))
        names = steps.get_feature_names_out([feature.name for feature in self.features]).tolist()
        encoded = test._replace(values=steps.transform(test.values))
        return _Stage(train._replace(values=values), encoded, names)

    def _figures(self, odds: Floats, decision: Decision, began: float) -> Figures:
        seconds = time.perf_counter() - began
        figures = judge(self.test, probability(odds), decision.threshold, self.top, self.seed)
        return figures | {"seconds": seconds}
