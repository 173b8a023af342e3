"""Score a file of events, as a stream."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.jobs.parsed_batch import ParsedBatch, event_batches
from fraudlang.jobs.query_input import file_or_query
from fraudlang.progress import advance, log
from fraudlang.reading.events import Event, as_names, choose_columns, read_events
from fraudlang.reading.tables import open_table
from fraudlang.store.connection import open_store
from fraudlang.store.runs import begin_run, finish_run, record_model
from fraudlang.store.scores import save_scores
from fraudlang.text.aggregation import Evidence
from fraudlang.text.model import TextModel
from fraudlang.text.parsing.parse import Parse
from fraudlang.writing.tables import open_output

_COLUMNS = {"id": str, "score": float, "flagged": bool, "status": str, "top_sentence": str}
_LONGEST_SENTENCE = 300


@dataclass
class ScoringSummary:
    source: str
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
) -> ScoringSummary:
    """Score and store every row of `file`, and write the scores to `output` ("-" is stdout).

    The arguments are the options of `fraudlang score`.
    """
    scorer = model if isinstance(model, TextModel) else TextModel.load(model)
    if scorer.training["parser"] != scorer.parser.version:
        log.warning("Warning: the parser has changed since this model was trained. Train anew.")
    with ExitStack() as stack:
        file, source = stack.enter_context(file_or_query(file, query, source, demo))
        refuse_overwriting(file, output)
        table = stack.enter_context(open_table(file, encoding=encoding, sheet=sheet))
        columns = choose_columns(table, text=as_names(text), id=id, remembered=scorer.columns)
        written = stack.enter_context(open_output(output, _COLUMNS)) if output else None
        store = stack.enter_context(open_store(demo=demo))
        run = begin_run(store, "score", file, source)
        record_model(store, run, scorer.version, scorer.settings())
        summary = ScoringSummary(run.source, scorer.version)

        def work(events: list[Event]) -> tuple[list[tuple], int]:
            batch = ParsedBatch.of(events, scorer.parser, scorer.encoder, store)
            parses, fields = list(map(batch.parses.get, batch.texts)), [e.fields for e in events]
            evidence = scorer.weigh(parses, fields)
            problems = zip(parses, scorer.column_problems(fields), batch.statuses, strict=True)
            statuses = [parse and problem or status for parse, problem, status in problems]
            with store.begin() as connection:
                keys = batch.save(connection, run)
                save_scores(connection, run, scorer, keys, statuses, evidence)
            rows = zip(events, statuses, parses, evidence, strict=True)
            return [_output_row(*row, scorer.threshold) for row in rows], len(batch.new)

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
        finish_run(store, run, summary.rows, summary.parsed)
        advance("")
    unscored = f", {summary.unscored:,} not scored (see their status)" if summary.unscored else ""
    log.info(
        f"{summary.rows:,} events: {summary.flagged:,} flagged{unscored}. "
        f"Stored as source {summary.source!r}, model {summary.model}."
    )
    return summary


def refuse_overwriting(file: str | Path, output: str | Path | None) -> None:
    paths = [Path(path).expanduser() for path in (file, output or "")]
    if all(path.is_file() for path in paths) and paths[0].samefile(paths[1]):
        raise FraudlangError(f"--output {output} would overwrite the input. Choose another name.")


def _output_row(
    event: Event, status: str, parse: Parse | None, evidence: Evidence | None, threshold: float
) -> tuple:
    if parse is None or evidence is None:
        return event.id, None, None, status, None
    start, end = parse.span(parse.sentences()[evidence.sentence_contributions.argmax()])
    sentence = " ".join(parse.text[start : min(end, start + _LONGEST_SENTENCE)].split())
    return event.id, evidence.score, evidence.score > threshold, status, sentence
