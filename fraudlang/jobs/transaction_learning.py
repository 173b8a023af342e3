"""Train and compare transaction models, on either engine."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fraudlang.engines import wants_spark
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.aiming import take_goal
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.models.folder import check_destination
from fraudlang.models.tables.comparison import Comparison, write_comparison
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.comparing import compare_here
from fraudlang.models.transactions.holdout import Holdout
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.models.transactions.training import Learned, train_here
from fraudlang.progress import advance


def train(
    file: str | Path,
    model: str | Path,
    *,
    seed: int = 0,
    engine: str = "local",
    master: str | None = None,
    pipeline: str | None = None,
    sample: int | None = None,
    **options: Any,
) -> TransactionModel:
    """Train on every labelled row, and save to the folder `model`.

    `options` are those of `fraudlang transactions train`: the fields of `Choices` and of `Goal`,
    and `base_rate`.
    """
    goal, base_rate = take_goal(options)
    check_destination(Path(model).expanduser(), "transactions")
    conclude = partial(Learned.of, goal=goal, base_rate=base_rate, seed=seed)
    if sample is not None and not pipeline:
        raise FraudlangError("--sample is for training with --pipeline.")
    if wants_spark(engine, master):
        from fraudlang.engines.spark.training import train as train_on_spark

        trained = train_on_spark(file, Choices(**options), conclude, seed, master, pipeline, sample)
    elif pipeline:
        raise FraudlangError("--pipeline names a model of Spark ML. Add --engine spark.")
    else:
        trained = train_here(file, Choices(**options), conclude, seed)
    trained.save(model)
    advance("")
    trained.announce()
    return trained


def compare(
    file: str | Path,
    *,
    output: str | Path | None = None,
    test_share: float = 0.2,
    test_from: str | float | None = None,
    gap: float | None = None,
    models: str | Sequence[str] = (),
    resampling: str | Sequence[str] = (),
    select: str | None = None,
    select_count: int = 10,
    sample: int = 20_000,
    top: int = 100,
    seed: int = 0,
    engine: str = "local",
    master: str | None = None,
    **choices: Any,
) -> Comparison:
    """The arguments are the options of `fraudlang transactions compare`."""
    refuse_overwriting(file, output)
    holdout, reading = Holdout(test_share, test_from, gap), Choices(**choices)
    sizes = {"select_count": select_count, "sample": sample, "top": top}
    if not wants_spark(engine, master):
        found = compare_here(file, reading, holdout, seed, models, resampling, select, **sizes)
    elif resampling or select:
        raise FraudlangError(
            "--resampling and --select are for the local engine. On Spark, choose a selection "
            "with --models: gbt, gbt+pca, gbt+gini or gbt+permutation."
        )
    else:
        from fraudlang.engines.spark.comparing import compare as compare_on_spark

        found = compare_on_spark(file, reading, holdout, seed, models, master, **sizes)
    advance("")
    if output:
        write_comparison(found["models"], output)
    return found
