"""Train and compare the table models."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from fraudlang.engines import wants_spark
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.aiming import take_goal
from fraudlang.evaluation.goals import Goal
from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.tables import Records, is_path
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.jobs.limits import checked_limit
from fraudlang.jobs.releasing import given_options, live_model, one_source, release
from fraudlang.models.folder import check_destination
from fraudlang.models.model import Model
from fraudlang.models.tables.comparison import Comparison, write_comparison
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.comparing import compare_here
from fraudlang.models.transactions.holdout import Holdout
from fraudlang.models.transactions.kept_rows import recall
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.models.transactions.retraining import retrain
from fraudlang.models.transactions.training import Learned, train_here
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.identity import text_hash
from fraudlang.store.models import own_sources
from fraudlang.store.packed_contacts import with_contact_cells
from fraudlang.store.row_batches import load_batches, save_training_rows
from fraudlang.store.runs import Run, begin_run
from fraudlang.store.sources import check_source
from fraudlang.store.verdicts import row_verdicts


def train_transactions(
    database: Store,
    records: Records | None,
    folder: str | Path,
    *,
    from_store: bool = False,
    source: str | Sequence[str] | None = None,
    store: bool = True,
    engine: str = "local",
    master: str | None = None,
    pipeline: str | None = None,
    sample: int | None = None,
    **options: Any,
) -> TransactionModel:
    """Train a transaction model on `records` or on the store, and save it in `folder`.

    `options` are the fields of `Choices` and of `Goal`, `base_rate` and `seed`.
    """
    options, sources = given_options(options), as_names(source or ())
    (goal, base_rate), seed = take_goal(options), options.pop("seed", None)
    check_destination(place := Path(folder).expanduser(), "transactions")
    if sample is not None and not pipeline:
        raise FraudlangError("--sample is for training with --pipeline.")
    if pipeline and engine != "spark":
        raise FraudlangError("--pipeline names a model of Spark ML. Add --engine spark.")
    if from_store == (records is not None) or (from_store and (engine != "local" or not store)):
        raise FraudlangError(
            "Give labelled records, or else --from-store, which runs on this machine's database."
        )
    if records is None:
        old = TransactionModel.load(folder)
        fitted = _retrain(database, old, sources, goal, base_rate, seed, options)
        return release(database, _with_history_of(old, fitted), folder, old)

    conclude = partial(Learned.of, goal=goal, base_rate=base_rate, seed=seed or 0)
    choices, run = Choices(**options), None
    if wants_spark(engine, master, records):
        from fraudlang.engines.spark.training import train as train_on_spark

        fitted = train_on_spark(
            str(records), choices, conclude, seed or 0, master, pipeline, sample
        )
    else:
        with ThreadPoolExecutor(1) as background:
            storing = []
            origin = records if is_path(records) else place

            def keep(rows: pa.RecordBatch, table: pa.Table) -> None:
                rows = with_contact_cells(rows, table)
                storing.append(
                    background.submit(_keep, database, origin, one_source(sources), rows)
                )

            fitted = train_here(records, choices, conclude, seed or 0, keep if store else None)
            run = storing[0].result() if storing else None
    fitted.training["sources"] = [run.source] if run else []
    fitted = _with_history_of(live_model(TransactionModel, folder), fitted)
    saved = release(database if run else None, fitted, folder)
    if run:
        run.with_model(saved).finish(saved.training["rows"])
    return saved


def train_enron(records: Records, folder: str | Path, *, seed: int = 0, **options: Any) -> Model:
    """Train a model of persons of interest, and save it in `folder`.

    `options` are the fields of Enron's `Choices` and of `Goal`, and `base_rate`.
    """
    from fraudlang.models.enron import people, training

    goal, base_rate = take_goal(options)
    check_destination(Path(folder).expanduser(), "enron")
    fitted = training.train(records, people.Choices(**options), goal, base_rate, seed)
    return release(None, fitted, folder)


def _keep(store: Store, origin: str | Path, source: str | None, rows: pa.RecordBatch) -> Run:
    run = begin_run(store, "transactions train", origin, source)
    with run.loading() as connection:
        save_training_rows(connection, run, rows)
    return run


def _with_history_of(old: TransactionModel | None, new: TransactionModel) -> TransactionModel:
    """Hand on the stored history, if it is of the same entities, times and amounts."""
    if not (old and old.past):
        return new
    before, now = (
        (roles.entities, roles.time, roles.seconds_per_unit, roles.amount)
        for roles in (old.design.roles, new.design.roles)
    )
    if before == now:
        return replace(new, inherited_history=old.history_name)
    log.warning("Warning: the entities, time or amount have changed, so the history starts anew.")
    return new


def _retrain(
    store: Store,
    old: TransactionModel,
    sources: Sequence[str],
    goal: Goal,
    base_rate: float | None,
    seed: int | None,
    options: dict[str, Any],
) -> TransactionModel:
    advance("Reading")
    with store.begin() as connection:
        for source in sources:
            check_source(connection, source)
        chosen = list(sources) or own_sources(connection, old)
        verdicts: dict[bytes, dict[int, tuple[bool, float]]] = defaultdict(dict)
        for key, label, stored_at in row_verdicts(connection):
            verdicts[bytes(key[:8])][int.from_bytes(key[8:])] = label, stored_at
        batches = (
            (batch.rows, batch.run_ids, batch.stored_at, verdicts[text_hash(batch.scope)[:8]])
            for batch in load_batches(connection, chosen)
        )
        trained_at = datetime.fromisoformat(old.trained_at or "").timestamp()
        # A labelled file that was scored may then be the very one that it was trained on.
        lacks_training_rows = not old.training.get("sources")
        table, review, known = recall(old.design, trained_at, batches, lacks_training_rows)
    log.info(
        "Rows from: %s.", ", ".join(map(repr, chosen[:10])) + ", and more" * (len(chosen) > 10)
    )
    roles, start = old.design.roles, old.training.get("train_from")
    options.setdefault("label_delay", roles.label_delay)
    if start is not None and "train_from" not in options:
        is_date = pa.types.is_timestamp(table[roles.time].type)
        moment = (
            datetime.fromtimestamp(start, UTC) if is_date else start / (roles.seconds_per_unit or 1)
        )
        options["train_from"] = str(moment)
    seed = old.training["seed"] if seed is None else seed
    aimed = old.decision.aimed(goal, base_rate)
    conclude = partial(Learned.of, goal=aimed.goal, base_rate=aimed.base_rate, seed=seed)
    fitted = retrain(table, Choices(**options), old, review, known, conclude, seed)
    fitted.training.update(
        sources=chosen, train_from=start, account_weights=old.training.get("account_weights")
    )
    return fitted


def compare(
    file: Records,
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
    """Test the default model and the usual learners on the latest rows, and return the figures.

    The arguments are the options of `fraudlang transactions compare`.
    """
    refuse_overwriting(file, output)
    holdout, reading = Holdout(test_share, test_from, gap), Choices(**given_options(choices))
    sizes = {"select_count": select_count, "sample": sample, "top": checked_limit(top)}
    if not wants_spark(engine, master, file):
        found = compare_here(file, reading, holdout, seed, models, resampling, select, **sizes)
    elif resampling or select:
        raise FraudlangError(
            "--resampling and --select are for the local engine. On Spark, choose a selection "
            "with --models: gbt, gbt+pca, gbt+gini or gbt+permutation."
        )
    else:
        from fraudlang.engines.spark.comparing import compare as compare_on_spark

        found = compare_on_spark(str(file), reading, holdout, seed, models, master, **sizes)
    advance("")
    if output:
        write_comparison(found["models"], output)
    return found
