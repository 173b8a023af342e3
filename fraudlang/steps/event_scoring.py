"""Score and store one batch of events."""

import pyarrow as pa
from sqlalchemy import Engine

from fraudlang.io.reading.events import Event
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.preparing import OK
from fraudlang.models.text.aggregation import Evidence
from fraudlang.models.text.model import TextModel
from fraudlang.steps.parsed_batch import ParsedBatch
from fraudlang.store.runs import Run
from fraudlang.store.scores import save_scores

COLUMNS = {"id": str, "score": float, "flagged": bool, "status": str, "top_sentence": str}
_TYPES = {str: pa.string(), float: pa.float64(), bool: pa.bool_()}
_SCHEMA = pa.schema({name: _TYPES[kind] for name, kind in COLUMNS.items()})
_LONGEST_SENTENCE = 300


def score_events(
    events: list[Event], model: TextModel, store: Engine | None, run: Run | None
) -> tuple[pa.RecordBatch, int]:
    """The rows of output, and how many texts were new. A batch is stored whole or not at all."""
    batch = ParsedBatch.of(events, model.parser, model.encoder, store)
    fields = [event.fields for event in events]
    outcomes = zip(batch.texts, batch.statuses, model.column_problems(fields), strict=True)
    statuses = [text and problem or status for text, status, problem in outcomes]
    pairs = zip(batch.texts, statuses, strict=True)
    parses = [batch.parses[text] if status == OK else None for text, status in pairs]
    evidence = model.weigh(parses, fields)
    if store and run:
        with store.begin() as connection:
            keys = batch.save(connection, run)
            save_scores(connection, run, model, keys, statuses, evidence)
    rows = zip(events, statuses, parses, evidence, strict=True)
    columns = zip(*(_output_row(*row, model.threshold) for row in rows), strict=True)
    return pa.record_batch(list(map(list, columns)), _SCHEMA), len(batch.new)


def _output_row(
    event: Event, status: str, parse: Parse | None, evidence: Evidence | None, threshold: float
) -> tuple:
    if parse is None or evidence is None:
        return event.id, None, None, status, None
    start, end = parse.span(parse.sentences()[evidence.sentence_contributions.argmax()])
    sentence = " ".join(parse.text[start : min(end, start + _LONGEST_SENTENCE)].split())
    return event.id, evidence.score, evidence.score > threshold, status, sentence
