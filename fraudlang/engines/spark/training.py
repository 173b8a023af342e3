"""Train a transaction model on Spark. What is saved is an ordinary model."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from fraudlang.engines.spark.examples import TRAIN, Dataset, open_dataset, stacked
from fraudlang.engines.spark.history import in_row_order, time_span
from fraudlang.errors import FraudlangError
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.fitting import MOST_OF_A_CLASS, Fitted, fit
from fraudlang.models.transactions.labelled import Examples
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.models.transactions.training import Learned
from fraudlang.progress import log

Conclude = Callable[[Fitted, Examples], Learned]

EXPLAINABLE = ("gbt", "gbt+gini", "gbt+permutation")
MOST_ROWS = 1_000_000  # legitimate ones, on one executor
_MOST_CELLS = 20_000_000
_PIPELINE_ROWS = 200_000
_USUAL_ROWS = 10_000  # of a class


def train(
    file: str | Path,
    choices: Choices,
    conclude: Conclude,
    seed: int,
    master: str | None,
    pipeline: str | None,
    sample: int | None,
) -> TransactionModel:
    if pipeline not in (None, *EXPLAINABLE):
        raise FraudlangError(
            f"--pipeline takes one of {', '.join(EXPLAINABLE)}, not {pipeline!r}. "
            "After PCA, no column could be named as a score's reason."
        )
    with open_dataset(file, choices, None, seed, master, spark_ml=bool(pipeline)) as data:
        if pipeline:
            learned, note = _fit_pipeline(data, pipeline, sample, conclude)
        else:
            learned, note = fit_default(data, conclude)
        learned = learned._replace(method=learned.method + note)
        plan = data.plan
        return learned.model(plan.design, plan.left_out, data.counts(TRAIN), seed, _past(data))


def fit_default[Result](
    data: Dataset, then: Callable[[Fitted, Examples], Result]
) -> tuple[Result, str]:
    """Fit the local engine's model on one executor, from a sample if the table is large.

    Return what `then` makes of it there, and a sentence on the sample if one was needed.
    """
    features, seed = data.plan.design.features, data.seed
    legitimate = min(MOST_ROWS, max(2 * MOST_OF_A_CLASS, _MOST_CELLS // len(features)))
    blocks, shares = data.sample(TRAIN, legitimate, MOST_OF_A_CLASS)

    def work(parts: list[Examples]) -> Result:
        examples = stacked(parts)
        return then(fit(examples, features, seed), examples)

    note = f" The default model was fitted and validated on {describe_sample(shares)}."
    return data.cluster.on_one("Training", blocks, work), note * (min(shares) < 1)


def describe_sample(shares: tuple[float, float]) -> str:
    legitimate, frauds = (f"{100 * share:.3g}%" for share in shares)
    return f"{frauds} of the frauds and {legitimate} of the other rows, weighted to stand for all"


def _fit_pipeline(
    data: Dataset, name: str, sample: int | None, conclude: Conclude
) -> tuple[Learned, str]:
    from fraudlang.engines.spark.pipeline import Learner

    learner = Learner.of(data, _PIPELINE_ROWS if sample is None else sample)
    with data.cluster.progress("Training"):
        _, scorer, decision, held_out, details = learner.tune(name, len(learner.encoding.columns))
    assert scorer
    log.info("Selected: %s.", ", ".join(details["selected"]))
    scores = held_out.values
    fitted = Fitted(scorer, decision, learner.method, np.arange(len(scores)), scores)
    rows = describe_sample(learner.shares) if min(learner.shares) < 1 else "every row"
    # The held-out rows have only their scores, and the usual values need their features.
    few = data.sample(TRAIN, _USUAL_ROWS, _USUAL_ROWS).blocks
    examples = data.cluster.on_one("Training", few, stacked)
    learned = conclude(fitted, held_out)._replace(sample=examples)
    return learned, f" Spark ML's {name} learned from {rows}."


def _past(data: Dataset) -> Ledger | None:
    """Collect the ledger of the last rows, which is saved with the model."""
    if data.ledgers is None:
        return None
    span = time_span(data.cluster, data.ledgers)
    assert span
    start = span[1] - data.plan.design.horizon * DAY
    recent = data.ledgers.map(lambda each: each.take((each.ledger.times >= start).nonzero()[0]))
    return in_row_order(data.cluster.collect("Saving", recent)).ledger
