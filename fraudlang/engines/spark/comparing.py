"""Test the default model, Spark ML's pipelines and the business rule on the same rows."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.engines.spark.examples import TEST, TRAIN, Dataset, open_dataset, stacked
from fraudlang.engines.spark.pipeline import PIPELINES, Learner
from fraudlang.engines.spark.profile import RULE, business_rule, profile
from fraudlang.engines.spark.training import describe_sample, fit_default
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.metrics import Figures
from fraudlang.models.tables.comparison import Comparison, chosen
from fraudlang.models.tables.verdicts import require_counts
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.comparing import judge
from fraudlang.models.transactions.holdout import Holdout, describe_split
from fraudlang.models.transactions.labelled import Examples
from fraudlang.progress import advance

MOST_TESTED = 5_000_000  # of each class, whose scores meet on one executor


class _Rival(NamedTuple):
    scores: Callable[[Floats], Floats]
    threshold: float
    details: dict[str, Any]


def compare(
    file: str | Path,
    choices: Choices,
    holdout: Holdout,
    seed: int,
    models: str | Sequence[str],
    master: str | None,
    *,
    select_count: int,
    sample: int,
    top: int,
) -> Comparison:
    names = [
        name for name in chosen("--models", models, ("default", *PIPELINES)) if name != "default"
    ]
    with open_dataset(file, choices, holdout, seed, master, spark_ml=bool(names)) as data:
        how = data.plan.sides.how
        require_counts(data.counts(TEST), f"The test part, {how},", least=1)
        described = profile(data)
        began = time.perf_counter()
        (scorer, decision), note = fit_default(data, lambda fitted, _: fitted[:2])
        protocol = describe_split(data.counts(TRAIN), data.counts(TEST), how) + note
        rivals = {"default": _rival(scorer.margins, decision.threshold, began, {})}
        if names:
            learner = Learner.of(data, sample)
            rivals |= _pipelines(learner, names, select_count)
            if min(learner.shares) < 1:
                protocol += f" The pipelines learned from {describe_sample(learner.shares)}."
        if rule := business_rule(data.plan.design.features):
            rivals[RULE] = _Rival(lambda values: 1.0 * rule(values), 0.5, {"seconds": 0.0})
        results, note = _test(data, rivals, top)
    found = {"models": results, "protocol": protocol + note, "top": top}
    return found | {"left_out": data.plan.left_out, "profile": described}


def _rival(
    margins: Callable[[Floats], Floats], threshold: float, began: float, details: dict[str, Any]
) -> _Rival:
    details = details | {"seconds": time.perf_counter() - began}
    return _Rival(lambda values: probability(margins(values)), threshold, details)


def _pipelines(learner: Learner, names: Sequence[str], most: int) -> dict[str, _Rival]:
    def tuned(name: str) -> _Rival:
        began = time.perf_counter()
        found = learner.tune(name, most)
        return _rival(found.margins, found.decision.threshold, began, found.details)

    rivals = {}
    # Boosting is a long chain of small jobs, so one pipeline alone leaves the cores idle.
    pool = ThreadPoolExecutor(len(names))
    try:
        advance("Comparing", 0)
        for name, rival in zip(names, pool.map(tuned, names), strict=True):
            rivals[name] = rival
            advance("Comparing", len(rivals) / len(names))
    finally:
        pool.shutdown(wait=False)  # after Ctrl-C, they end when Spark stops
    return rivals


def _test(data: Dataset, rivals: dict[str, _Rival], top: int) -> tuple[dict[str, Figures], str]:
    blocks, shares = data.sample(TEST, MOST_TESTED, MOST_TESTED)
    scorers = [rival.scores for rival in rivals.values()]

    def scored(examples: Examples) -> Examples:
        scores = np.column_stack([scores(examples.values) for scores in scorers])
        return examples._replace(values=scores, times=None)

    filled = blocks.filter(lambda block: len(block[1].fraud) > 0)
    thresholds = [rival.threshold for rival in rivals.values()]
    work = partial(_judge, thresholds=thresholds, top=top, seed=data.seed)
    scores = filled.mapValues(data.cluster.once_per_worker(scored))
    figures = data.cluster.on_one("Testing", scores, work)
    pairs = zip(rivals.items(), figures, strict=True)
    note = f" The figures are from {describe_sample(shares)}." * (min(shares) < 1)
    return {name: measured | rival.details for (name, rival), measured in pairs}, note


def _judge(parts: list[Examples], thresholds: list[float], top: int, seed: int) -> list[Figures]:
    test = stacked(parts)
    pairs = zip(test.values.T, thresholds, strict=True)
    return [judge(test, scores, threshold, top, seed) for scores, threshold in pairs]
