"""The steps that score a batch of events."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Any, ClassVar, Self
from uuid import UUID

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from fraudlang.decisions.reasons import wording_reason
from fraudlang.decisions.risk import Decisions, Finding, Knowledge, by_row, decide, with_decisions
from fraudlang.decisions.rules import Facts
from fraudlang.decisions.ties import Probe
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import match_column
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.events import read_events, time_formats, with_moments
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.tables import Table
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import OK
from fraudlang.linking.marks import Marks
from fraudlang.models.accounts import Past
from fraudlang.models.text.aggregation import Evidence
from fraudlang.models.text.languages import OTHER_LANGUAGE
from fraudlang.models.text.model import TextModel
from fraudlang.progress import log
from fraudlang.records import DECISION_COLUMNS, SCORE_COLUMNS, Columns, Event, Scored
from fraudlang.scoring.account_pasts import Trail, account_pasts
from fraudlang.scoring.memory import Boilerplate, ties_to_fraud, with_verdicts
from fraudlang.scoring.other_readings import layers_of, strictest_hits, strongest_ties
from fraudlang.scoring.parsed_batch import ParsedBatch, event_batches
from fraudlang.scoring.style_links import Comparison, plan_comparisons
from fraudlang.scoring.writer_keeper import WriterKeeper
from fraudlang.store.identity import LONGEST_ID, EventIdentity, text_hash
from fraudlang.store.joining import Tie, campaigns_by_key
from fraudlang.store.judged import catch_up
from fraudlang.store.known_texts import save_pending_texts
from fraudlang.store.rules import active_rules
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
    columns: ClassVar = SCORE_COLUMNS | {"top_sentence": str} | DECISION_COLUMNS

    model: TextModel
    reader: EventReader
    header: tuple[str, ...]
    run: Run | None = None
    _boilerplate: Boilerplate = field(default_factory=Boilerplate)

    @classmethod
    def of(cls, model: TextModel, given: Input, table: Any) -> Self:
        """Choose the columns of `table`, and settle their formats."""
        if not model.parser.has_weights_of(model.training["parser"]):
            log.warning("Warning: the parser has changed since this model was trained. Train anew.")
        columns = choose_columns(table, given.asked, model.columns)
        settled = table.settle([*model.formats, *time_formats(columns)])
        return cls.reading_as(model, columns, table.columns, settled)

    @classmethod
    def reading_as(
        cls,
        model: TextModel,
        columns: Columns,
        header: Sequence[str],
        formats: Sequence[ColumnFormat],
    ) -> Self:
        """Make the steps for known columns. `formats` are the model's, and then the time's."""
        count = len(model.formats)
        reader = EventReader(columns, formats[count:], model.parser, model.parser.version)
        return cls(model.with_formats(formats[:count]), reader, tuple(header))

    @property
    def account_column(self) -> str | None:
        return self.reader.columns.account

    def reading(self) -> dict[str, Any]:
        """Describe how the file was read, so that other commands can read its events alike."""
        formats = list(map(asdict, self.model.formats))
        return asdict(self.reader.columns) | {"formats": formats, "header": self.header}

    def batches(self, table: Table, rows_before: int, history: None) -> Iterator[list[Event]]:
        return self.reader.batches(table, rows_before)

    def prepare(self, batch: list[Event]) -> ParsedBatch:
        store = self.run.store if self.run else None
        prepared = ParsedBatch.of(batch, self.model.parser, self.model.encoder, store, self.model)
        if self.run and self.account_column:
            # It is recorded only once all are scored. What is done now overlaps with parsing, and
            # a killed run keeps its parses.
            prepared.marks  # noqa: B018
            with self.run.loading() as connection:
                prepared.save_parses(connection)
                if not self.run.holds_lock:
                    save_pending_texts(connection, self.run.id, prepared.parses)
        return prepared

    def predict(self, prepared: ParsedBatch) -> Scored:
        fields = [event.fields for event in prepared.events]
        problems = self.model.column_problems(fields)
        outcomes = zip(prepared.texts, prepared.statuses, problems, strict=True)
        statuses = [text and problem or status for text, status, problem in outcomes]
        pairs = zip(prepared.by_event, statuses, strict=True)
        parses = [parse if status == OK else None for parse, status in pairs]
        evidence = self.model.weigh(parses, fields)
        foreign = (self.model.languages.status(parse) if parse else None for parse in parses)
        statuses = [other or status for other, status in zip(foreign, statuses, strict=True)]
        rows = map(self._output_row, prepared.events, statuses, parses, evidence)
        columns = list(map(pa.array, zip(*rows, strict=True), _TYPES))
        return Scored(
            pa.record_batch(columns, list(self.columns)[: len(columns)]),
            evidence,
            len(prepared.new),
        )

    def trail(self, prepared: ParsedBatch, scored: Scored) -> Trail:
        events = prepared.events
        return Trail(
            pa.array([event.account for event in events], pa.string()),
            pa.array([event.id[:LONGEST_ID] for event in events]),
            np.array([event.moment for event in events], float),
            scored.output["score"].to_numpy(zero_copy_only=False),
            [text_hash(text) if text else None for text in prepared.texts],
            prepared.texts if self.run and self.run.holds_lock else (),
        )

    def pasts(self, trails: Sequence[Trail]) -> list[tuple[Past, Comparison | None]]:
        run = self.run
        assert run
        pasts, keeper = account_pasts(run, True, trails), run.store.keeping(WriterKeeper)
        writers = keeper.writers  # a request takes them as they are
        if not run.holds_lock:
            named = {name for own in trails for name in own.accounts.drop_null().to_pylist()}
            writers = keeper.current(run.store, named) if named else None
        if not (writers and writers.method):
            return [(past, None) for past in pasts]
        return list(zip(pasts, plan_comparisons(run, writers, trails, pasts), strict=True))

    def record(
        self, prepared: ParsedBatch, scored: Scored, before: tuple[Past, Comparison | None] | None
    ) -> Scored:
        if not (run := self.run):
            return Scored(self._decided(prepared, scored, Knowledge())[0].output)
        marks, (past, comparison) = prepared.marks, before or (None, None)
        alike = comparison.find(run, prepared.texts) if comparison else {}
        with run.loading() as connection:
            catch_up(connection)
            identities = prepared.save(connection, run)
            known, join = self._recall(connection, run, prepared, identities, marks, past)
            if comparison:
                keys = [own.key for own in identities]
                known.add(comparison.record(connection, alike, prepared.events, keys))
            decided, decisions = self._decided(prepared, scored, known)
            events, parser = prepared.events, prepared.parser.version
            save_event_scores(connection, run, events, identities, decided, decisions, parser)
            join()  # as late as can be, since batches take turns from there on
        return Scored(decided.output, None, scored.parsed)

    def _recall(
        self,
        connection: Connection,
        run: Run,
        prepared: ParsedBatch,
        identities: Sequence[EventIdentity],
        marks: Sequence[Marks],
        past: Past | None,
    ) -> tuple[Knowledge, Callable[[], None]]:
        """Ask what the store knows of the events. The function adds them to its campaigns."""
        events, parses = prepared.events, prepared.by_event
        probes = {
            row: Probe(
                marks[row], identities[row].subject, event.account, event.moment, parses[row]
            )
            for row, event in enumerate(events)
        }
        trusted = np.flatnonzero(past.standing < 0).tolist() if past else []
        untrusted = {row: probes[row] for row in probes.keys() - set(trusted)}
        layers = list(layers_of(events, prepared.others))
        boilerplate = partial(self._boilerplate, connection, run)
        find_ties = partial(ties_to_fraud, connection, boilerplate=boilerplate)
        ties = strongest_ties(find_ties, untrusted, layers)
        stored_before = [own.subject for own in identities if not own.is_first]
        findings = with_verdicts(connection, probes, ties, stored_before)
        keys = [own.key for own in identities]
        filed = identities, marks, _campaign_ties(keys, ties)
        join = cache(partial(prepared.join_campaigns, connection, run, *filed))
        if not (rules := active_rules(connection)):
            return Knowledge(past, findings), join
        campaigns = {}
        if rules.name_campaigns:
            join()
            rules = active_rules(connection)  # which follow the campaigns that just merged
            campaigns = campaigns_by_key(connection, keys)
        facts = Facts(
            len(events),
            parses,
            {row: own.contacts for row, own in enumerate(marks) if own.contacts},
            pa.array([event.account for event in events], pa.string()),
            {row: campaigns[key] for row, key in enumerate(keys) if key in campaigns},
            partial(self._cells, events),
        )
        return Knowledge(past, findings, strictest_hits(rules, facts, layers)), join

    def _cells(self, events: Sequence[Event], name: str) -> pa.Array | None:
        if spelt := match_column(list(events[0].fields), name):
            return pa.array([event.fields[spelt] for event in events])
        is_id = match_column([self.reader.columns.id or "id"], name)
        return pa.array([event.id for event in events]) if is_id else None

    def _decided(
        self, prepared: ParsedBatch, scored: Scored, known: Knowledge
    ) -> tuple[Scored, Decisions]:
        def reason(row: int) -> str:
            parse, cells = prepared.by_event[row], prepared.events[row].fields
            assert parse
            return wording_reason(parse, scored.evidence[row], self.model.columns.features, cells)

        scores = scored.output["score"].to_numpy(zero_copy_only=False)
        doubts = {
            row: self.model.languages.reason(status)
            for row, status in enumerate(scored.output["status"].to_pylist())
            if status.startswith(OTHER_LANGUAGE)
        }
        decisions = decide(self.model, scores, known, reason, doubts)
        unexplained = set(np.flatnonzero(decisions.flagged).tolist()) - decisions.reasons.keys()
        usual = by_row({row: reason(row) for row in unexplained}, len(scores))
        return replace(scored, output=with_decisions(scored.output, decisions, usual)), decisions

    def _output_row(
        self, event: Event, status: str, parse: Parse | None, evidence: Evidence | None
    ) -> tuple:
        if parse is None or evidence is None:
            return event.id, None, None, status, None
        start, end = parse.span(parse.sentences()[evidence.sentence_contributions.argmax()])
        sentence = " ".join(parse.text[start : min(end, start + _LONGEST_SENTENCE)].split())
        return event.id, evidence.score, evidence.score > self.model.threshold, status, sentence


def _campaign_ties(keys: Sequence[bytes], ties: Mapping[int, Sequence[Finding]]) -> list[Tie]:
    """Pick the ties to stored events that make a campaign."""
    return [
        (keys[row], UUID(own.other["key"]).bytes, *own.campaign_tie)
        for row, found in ties.items()
        for own in found
        if own.campaign_tie
    ]
