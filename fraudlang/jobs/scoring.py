"""Score a file of events, as a stream."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from fraudlang.batches import on_all_cores
from fraudlang.engines import wants_spark
from fraudlang.io.reading.events import as_names, read_events
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.io.writing.tables import open_output
from fraudlang.jobs.query_input import file_or_query
from fraudlang.models.text.model import TextModel
from fraudlang.progress import advance, log
from fraudlang.steps.event_scoring import COLUMNS, score_events
from fraudlang.steps.parsed_batch import event_batches
from fraudlang.steps.requests import Input, Storing
from fraudlang.steps.summary import Summary, Tally
from fraudlang.store.connection import open_store
from fraudlang.store.runs import begin_run, finish_run, record_model


def score(
    file: str | Path | None,
    model: str | Path | TextModel,
    output: str | Path | None = None,
    *,
    query: str | None = None,
    source: str | None = None,
    text: str | Sequence[str] = (),
    id: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    demo: bool = False,
    store: bool = True,
    engine: str = "local",
    master: str | None = None,
) -> Summary:
    """Score and store every row of `file`, and write the scores to `output` ("-" is stdout).

    The arguments are the options of `fraudlang score`.
    """
    on_spark = wants_spark(engine, master)
    scorer = model if isinstance(model, TextModel) else TextModel.load(model)
    if scorer.training["parser"] != scorer.parser.version:
        log.warning("Warning: the parser has changed since this model was trained. Train anew.")
    with file_or_query(file, query, source, demo) as (file, source):
        refuse_overwriting(file, output)
        given = Input(file, id, encoding, sheet, as_names(text))
        storing = Storing(source, demo) if store else None
        if on_spark:
            from fraudlang.engines.spark.event_scoring import score as score_on_spark

            summary = score_on_spark(given, scorer, output, storing, master)
        else:
            summary = _score_here(given, scorer, output, storing)
    summary.announce("events")
    return summary


def _score_here(
    given: Input, model: TextModel, output: str | Path | None, storing: Storing | None
) -> Summary:
    with ExitStack() as stack:
        table = stack.enter_context(given.open())
        columns = given.event_columns(table, model.columns)
        written = stack.enter_context(open_output(output, COLUMNS)) if output else None
        store = run = None
        if storing:
            store = stack.enter_context(open_store(demo=storing.demo))
            run = begin_run(store, "score", given.file, storing.source)
            record_model(store, run, model.version, model.settings())
        summary = Summary(model.version, run.source if run else None)
        work = partial(score_events, model=model, store=store, run=run)
        results = on_all_cores(work, event_batches(read_events(table, columns)))
        for rows, parsed in stack.enter_context(closing(results)):
            if written:
                written.write_batch(rows)
            summary.add(Tally.of(rows, parsed))
            advance("Scoring", table.fraction_read(), f"{summary.rows:,} events")
        if store and run:
            finish_run(store, run, summary.rows, summary.parsed)
    return summary
