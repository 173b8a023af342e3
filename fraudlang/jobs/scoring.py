"""Score a file of events, as a stream."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Engine

from fraudlang.batches import on_all_cores
from fraudlang.engines import wants_spark
from fraudlang.jobs.parsed_batch import ParsedBatch, event_batches
from fraudlang.jobs.query_input import file_or_query
from fraudlang.progress import advance, log
from fraudlang.reading.events import Event, as_names, choose_columns, read_events
from fraudlang.reading.tables import open_table
from fraudlang.store.connection import open_store
from fraudlang.store.runs import Run, begin_run, finish_run, record_model
from fraudlang.store.scores import save_scores
from fraudlang.text.aggregation import Evidence
from fraudlang.text.model import TextModel
from fraudlang.text.parsing.parse import Parse
from fraudlang.writing.atomic import refuse_overwriting
from fraudlang.writing.tables import open_output

COLUMNS = {"id": str, "score": float, "flagged": bool, "status": str, "top_sentence": str}
_LONGEST_SENTENCE = 300


@dataclass
class ScoringSummary:
    source: str | None  # None where nothing was stored
    model: str
    rows: int = 0
    flagged: int = 0
    unscored: int = 0
    parsed: int = 0  # texts that the store did not hold yet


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
) -> ScoringSummary:
    """Score and store every row of `file`, and write the scores to `output` ("-" is stdout).

    The arguments are the options of `fraudlang score`.
    """
    work: Callable[..., ScoringSummary] = _score_here
    if wants_spark(engine, master):
        from fraudlang.spark.text import score as score_on_spark

        work = partial(score_on_spark, master=master)
    scorer = model if isinstance(model, TextModel) else TextModel.load(model)
    if scorer.training["parser"] != scorer.parser.version:
        log.warning("Warning: the parser has changed since this model was trained. Train anew.")
    reading = {"text": as_names(text), "id": id, "encoding": encoding, "sheet": sheet}
    with file_or_query(file, query, source, demo) as (file, source):
        refuse_overwriting(file, output)
        summary = work(file, scorer, output, source=source, store=store, demo=demo, **reading)
    advance("")
    unscored = f", {summary.unscored:,} not scored (see their status)" if summary.unscored else ""
    stored = f" Stored as source {summary.source!r}, model {summary.model}." if store else ""
    log.info(f"{summary.rows:,} events: {summary.flagged:,} flagged{unscored}.{stored}")
    return summary


def score_events(
    events: list[Event], model: TextModel, store: Engine | None, run: Run | None
) -> tuple[list[tuple], int]:
    """One batch's rows of output, and how many texts were new. It is stored whole or not at all."""
    batch = ParsedBatch.of(events, model.parser, model.encoder, store)
    parses, fields = list(map(batch.parses.get, batch.texts)), [event.fields for event in events]
    evidence = model.weigh(parses, fields)
    problems = zip(parses, model.column_problems(fields), batch.statuses, strict=True)
    statuses = [parse and problem or status for parse, problem, status in problems]
    if store and run:
        with store.begin() as connection:
            keys = batch.save(connection, run)
            save_scores(connection, run, model, keys, statuses, evidence)
    rows = zip(events, statuses, parses, evidence, strict=True)
    return [_output_row(*row, model.threshold) for row in rows], len(batch.new)


def _score_here(
    file: str | Path,
    model: TextModel,
    output: str | Path | None,
    *,
    source: str | None,
    text: tuple[str, ...],
    id: str | None,
    encoding: str | None,
    sheet: str | None,
    store: bool,
    demo: bool,
) -> ScoringSummary:
    with ExitStack() as stack:
        table = stack.enter_context(open_table(file, encoding=encoding, sheet=sheet))
        columns = choose_columns(table, text=text, id=id, remembered=model.columns)
        written = stack.enter_context(open_output(output, COLUMNS)) if output else None
        database = run = None
        if store:
            database = stack.enter_context(open_store(demo=demo))
            run = begin_run(database, "score", file, source)
            record_model(database, run, model.version, model.settings())
        summary = ScoringSummary(run.source if run else None, model.version)
        work = partial(score_events, model=model, store=database, run=run)
        results = on_all_cores(work, event_batches(read_events(table, columns)))
        for rows, parsed in stack.enter_context(closing(results)):
            if written:
                written.write(rows)
            flags = [row[2] for row in rows]
            summary.rows += len(rows)
            summary.flagged += flags.count(True)
            summary.unscored += flags.count(None)
            summary.parsed += parsed
            advance("Scoring", table.fraction_read(), f"{summary.rows:,} events")
        if database and run:
            finish_run(database, run, summary.rows, summary.parsed)
    return summary


def _output_row(
    event: Event, status: str, parse: Parse | None, evidence: Evidence | None, threshold: float
) -> tuple:
    if parse is None or evidence is None:
        return event.id, None, None, status, None
    start, end = parse.span(parse.sentences()[evidence.sentence_contributions.argmax()])
    sentence = " ".join(parse.text[start : min(end, start + _LONGEST_SENTENCE)].split())
    return event.id, evidence.score, evidence.score > threshold, status, sentence
