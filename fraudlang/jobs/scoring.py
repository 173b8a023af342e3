"""Score records with a model of any kind, on either engine."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from fraudlang.engines import wants_spark
from fraudlang.engines.local import LocalEngine
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.tables import Records, is_path
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.jobs.querying import records_or_query
from fraudlang.models.model import Model
from fraudlang.progress import advance, log
from fraudlang.records import Summary
from fraudlang.store.connection import Store
from fraudlang.store.models import apply_threshold
from fraudlang.store.runs import begin_run


def steps_of(model: Model) -> Any:
    """Return the `Steps` class for a model, importing only that one."""
    if model.kind == "text":
        from fraudlang.scoring.events import EventSteps

        return EventSteps
    from fraudlang.scoring.rows import RowSteps

    return RowSteps


def score(
    database: Store,
    records: Records | None,
    model: Model,
    output: str | Path | None,
    collect: Callable[[Any], None] | None,
    is_live: bool,
    *,
    query: str | None = None,
    source: str | None = None,
    history: Records | Sequence[str | Path] = (),
    mail: Records | None = None,
    store: bool = True,
    as_json: bool = False,
    engine: str = "local",
    master: str | None = None,
    **reading: Any,
) -> Summary:
    """Score records, and store them unless `store` is false.

    `collect` is called with each batch of output. `is_live` says that the model is its folder's
    live version, whose threshold then applies to the queue.
    """
    earlier = [history]
    if isinstance(history, list | tuple) and all(map(is_path, history)):
        earlier = list(history)
    if earlier and not getattr(model, "past", None):
        raise FraudlangError("--history is for a model that was trained with --entity.")
    if with_mail := getattr(model, "with_mail", None):
        refuse_overwriting(mail, output)
        model = with_mail(mail)
    elif mail is not None:
        raise FraudlangError("--mail is for Enron models.")
    with ExitStack() as stack:
        records, source = stack.enter_context(records_or_query(database, records, query, source))
        given = Input(records, **reading)
        runner: Any
        if wants_spark(engine, master, records):
            from fraudlang.engines.spark.scoring import SparkEngine

            runner = SparkEngine(given, stack, master, model.kind == "text")
        else:
            runner = LocalEngine(given, stack, collect)
        steps = steps_of(model).of(model, given, runner.table)
        if output:
            runner.open_output(output, steps.columns, as_json)
        if store:
            if is_live:
                with database.begin() as connection:
                    apply_threshold(connection, model)
            command = "score" if model.kind == "text" else f"{model.kind} score"
            run = begin_run(database, command, given.path or model.folder, source, steps.reading())
            steps = replace(steps, run=run.with_model(model))
        summary = runner.score(steps, earlier)
        summary.model = model.version
        if store:
            run.finish(summary.rows, summary.parsed if model.kind == "text" else None)
            summary.source = run.source
    _announce(summary, "events" if model.kind == "text" else "rows")
    return summary


def _announce(summary: Summary, records_are: str) -> None:
    advance("")
    said = f"{summary.rows:,} {records_are}: {summary.flagged:,} flagged"
    if summary.foreign:
        said += f", {summary.foreign:,} in a language that the model has not learned"
    if summary.unscored:
        said += f", {summary.unscored:,} not scored (the first: {summary.first_problem})"
    if summary.source is not None:
        said += f". Stored as source {summary.source!r}, model {summary.model}"
    log.info("%s.", said)
