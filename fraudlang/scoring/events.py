"""The steps that score a batch of events."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import pyarrow as pa

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.events import choose_columns, read_events, time_formats, with_moments
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.tables import Table
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import OK
from fraudlang.models.text.aggregation import Evidence
from fraudlang.models.text.model import TextModel
from fraudlang.progress import log
from fraudlang.records import SCORE_COLUMNS, Columns, Event, Scored
from fraudlang.scoring.parsed_batch import ParsedBatch, event_batches
from fraudlang.store.runs import Run
from fraudlang.store.scores import save_event_scores

_TYPES = (pa.string(), pa.float64(), pa.bool_(), pa.string(), pa.string())
_LONGEST_SENTENCE = 300


@dataclass(frozen=True)
class EventReader:
    columns: Columns
    times: Sequence[ColumnFormat]
    parser: Parser
    parser_version: str  # where the run began

    def batches(self, table: Table, rows_before: int) -> Iterator[list[Event]]:
        if self.parser.version != self.parser_version:
            raise FraudlangError(
                "An executor has other parser models than the driver. Give every machine the same."
            )
        for events in event_batches(read_events(table, self.columns, rows_before)):
            yield with_moments(events, self.times)


@dataclass(frozen=True)
class EventSteps:
    columns: ClassVar = SCORE_COLUMNS | {"top_sentence": str}

    model: TextModel
    reader: EventReader
    run: Run | None = None

    @classmethod
    def of(cls, model: TextModel, given: Input, table: Any) -> Self:
        """Choose the columns of `table`, and settle their formats."""
        if model.training["parser"] != model.parser.version:
            log.warning("Warning: the parser has changed since this model was trained. Train anew.")
        columns = choose_columns(table, given.asked, model.columns)
        settled, count = table.settle([*model.formats, *time_formats(columns)]), len(model.formats)
        reader = EventReader(columns, settled[count:], model.parser, model.parser.version)
        return cls(model.with_formats(settled[:count]), reader)

    def reading(self) -> dict[str, Any]:
        """How the file was read, for other commands to read its events alike."""
        return asdict(self.reader.columns) | {"formats": list(map(asdict, self.model.formats))}

    def batches(self, table: Table, rows_before: int, history: None) -> Iterator[list[Event]]:
        return self.reader.batches(table, rows_before)

    def prepare(self, batch: list[Event]) -> ParsedBatch:
        store = self.run.store if self.run else None
        return ParsedBatch.of(batch, self.model.parser, self.model.encoder, store)

    def predict(self, prepared: ParsedBatch) -> Scored:
        fields = [event.fields for event in prepared.events]
        problems = self.model.column_problems(fields)
        outcomes = zip(prepared.texts, prepared.statuses, problems, strict=True)
        statuses = [text and problem or status for text, status, problem in outcomes]
        pairs = zip(prepared.texts, statuses, strict=True)
        parses = [prepared.parses[text] if status == OK else None for text, status in pairs]
        evidence = self.model.weigh(parses, fields)
        rows = map(self._output_row, prepared.events, statuses, parses, evidence)
        columns = list(map(pa.array, zip(*rows, strict=True), _TYPES))
        return Scored(pa.record_batch(columns, list(self.columns)), evidence, len(prepared.new))

    def record(self, prepared: ParsedBatch, scored: Scored) -> None:
        if self.run:
            with self.run.loading() as connection:
                identities = prepared.save(connection, self.run)
                parser = prepared.parser.version
                save_event_scores(connection, self.run, prepared.events, identities, scored, parser)

    def _output_row(
        self, event: Event, status: str, parse: Parse | None, evidence: Evidence | None
    ) -> tuple:
        if parse is None or evidence is None:
            return event.id, None, None, status, None
        start, end = parse.span(parse.sentences()[evidence.sentence_contributions.argmax()])
        sentence = " ".join(parse.text[start : min(end, start + _LONGEST_SENTENCE)].split())
        return event.id, evidence.score, evidence.score > self.model.threshold, status, sentence
