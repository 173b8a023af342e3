"""Link a file of events: to known writers, or into campaigns."""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Engine

from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.jobs.parsed_batch import ParsedBatch, event_batches
from fraudlang.linking import results
from fraudlang.linking.campaigns import find_campaigns, marks_of
from fraudlang.linking.contacts import named_contacts
from fraudlang.linking.ratios import LINKED
from fraudlang.linking.writers import FALSE_LINKS, KnownWriters, check_settings
from fraudlang.progress import advance, log
from fraudlang.reading.columns import find_column, match_column
from fraudlang.reading.events import Event, as_names, choose_columns, read_events
from fraudlang.reading.tables import Table, open_table
from fraudlang.store.attributions import save_attributions, save_known_texts
from fraudlang.store.campaigns import load_marks, save_campaigns, save_marks, unmarked_events
from fraudlang.store.connection import open_store
from fraudlang.store.runs import Run, begin_run, finish_run
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser
from fraudlang.writing.atomic import refuse_overwriting
from fraudlang.writing.tables import open_output

Rows = list[tuple]


@dataclass
class LinkSummary:
    source: str
    rows: int = 0
    linked: int = 0  # to a known writer, or into a campaign
    parsed: int = 0  # texts that the store did not hold yet
    verdicts: Counter[str] = field(default_factory=Counter)


def link(
    file: str | Path,
    output: str | Path | None = None,
    *,
    known: str | Path | None = None,
    author: str | None = None,
    topic_masked: bool = False,
    false_links: float | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    source: str | None = None,
    known_source: str | None = None,
    text: str | Sequence[str] = (),
    id: str | None = None,
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    demo: bool = False,
) -> LinkSummary:
    """Link and store every row of `file`, and write the links to `output` ("-" is stdout).

    The arguments are the options of `fraudlang link`.
    """
    if known is None and (author or topic_masked or known_source or false_links is not None):
        raise FraudlangError(
            "--author, --topic-masked, --false-links and --known-source need --known FILE."
        )
    if known is not None and (ignore or keep):
        raise FraudlangError("--ignore and --keep are for campaigns: leave out --known.")
    if str(file) == str(known) == "-":
        raise FraudlangError("Only one of FILE and --known can be standard input.")
    false_links = FALSE_LINKS if false_links is None else false_links
    ignored, kept = named_contacts(as_names(ignore)), named_contacts(as_names(keep))
    chosen = Parser(parser, language, stanza_models)
    for path in filter(None, (file, known)):
        refuse_overwriting(path, output)
    with ExitStack() as stack:
        table = stack.enter_context(open_table(file, encoding=encoding, sheet=sheet))
        events = read_events(table, choose_columns(table, text=as_names(text), id=id))
        if known is not None:
            with open_table(known, encoding=encoding) as known_table:
                known_events, authors = _read_known(known_table, author, as_names(text), id)
            check_settings(list(filter(None, authors)), false_links)
        columns = results.CAMPAIGN_COLUMNS if known is None else results.WRITER_COLUMNS
        written = stack.enter_context(open_output(output, columns)) if output else None
        store = stack.enter_context(open_store(demo=demo))
        job = _Job(store, chosen, begin_run(store, "link", file, source), table)
        if known is None:
            rows = job.group(events, ignored, kept)
        else:
            known_run = begin_run(store, "link known", known, known_source)
            settings = {"topic_masked": topic_masked, "false_links": false_links, "seed": seed}
            rows = job.attribute(events, job.learn(known_run, known_events, authors, settings))
        for some in stack.enter_context(closing(rows)):
            if written:
                written.write(some)
        finish_run(store, job.run, job.summary.rows, job.summary.parsed)
        advance("")
    summary = job.summary
    found = ", ".join(f"{count:,} {what}" for what, count in summary.verdicts.most_common())
    log.info(f"{summary.rows:,} events: {found or 'none'}. Stored as source {summary.source!r}.")
    log.info("A link is a lead, and no proof of identity.")
    return summary


def _read_known(
    table: Table, author: str | None, text: tuple[str, ...], id: str | None
) -> tuple[list[Event], list[str]]:
    column = find_column(table.columns, "author", "author" if author is None else author)
    assert column is not None
    has_id = id is not None and match_column(table.columns, id)
    columns = choose_columns(table, text=text, id=id if has_id else None)
    if column in columns.text:
        raise FraudlangError(f"Column {column!r} cannot be both --text and --author.")
    events = list(read_events(table, columns))
    names = [
        (e.id if e.has_own_id else "") if column == columns.id else e.fields[column] for e in events
    ]
    return events, [name.strip() for name in names]


class _Known(NamedTuple):
    writers: KnownWriters
    source: str
    keys: list[bytes]
    ids: list[str]


class _Job:
    def __init__(self, store: Engine, parser: Parser, run: Run, table: Table) -> None:
        self.store, self.parser, self.run, self.table = store, parser, run, table
        self.summary = LinkSummary(run.source)

    def group(self, events: Iterable[Event], ignore: set[str], keep: set[str]) -> Generator[Rows]:
        def work(some: list[Event]) -> tuple[list[tuple[str, bytes, str]], int]:
            batch, keys, parses = self._stored(some, self.run)
            self._mark(parses)
            return list(zip((e.id for e in some), keys, batch.statuses, strict=True)), len(
                batch.new
            )

        own: list[tuple[str, bytes, str]] = []
        with closing(on_all_cores(work, event_batches(events))) as batches:
            for rows, parsed in batches:
                own += rows
                self._count(len(rows), parsed)
        advance("Reading earlier events")
        for _ in on_all_cores(self._mark, unmarked_events(self.store)):
            pass
        advance("Finding campaigns")
        with self.store.begin() as connection:
            keys, marks, fraud = load_marks(connection)
            campaigns = find_campaigns(marks, fraud, ignore, keep)
            row_of = {key: row for row, key in enumerate(keys)}
            first = [row_of[key] for _, key, _ in own if key in row_of]
            numbers = save_campaigns(connection, keys, campaigns, first)
        for note in results.common_notes(campaigns):
            log.info("%s", note)
        placed = [(id, row_of.get(key), status) for id, key, status in own]
        lines = list(results.campaign_rows(placed, campaigns, numbers, fraud))
        self.summary.verdicts.update(line[2] for line in lines)
        self.summary.linked = sum(line[1] is not None for line in lines)
        yield lines

    def learn(
        self, run: Run, events: list[Event], authors: list[str], settings: dict[str, Any]
    ) -> _Known:
        keys: list[bytes] = []
        parses: dict[bytes, Parse] = {}
        parsed = 0
        work = partial(self._stored, run=run)
        for batch, more_keys, more_parses in on_all_cores(work, event_batches(events)):
            keys += more_keys
            parses |= more_parses
            parsed += len(batch.new)
            advance("Parsing known texts", len(keys) / len(events))
        used = [row for row, key in enumerate(keys) if authors[row] and key in parses]
        if len(used) < len(events):
            log.info(f"Left out {len(events) - len(used):,} known rows with no author or no text.")
        keys, authors = [keys[row] for row in used], [authors[row] for row in used]
        advance("Learning the known writers")
        writers = KnownWriters([parses[key] for key in keys], authors, **settings)
        with self.store.begin() as connection:
            save_known_texts(connection, keys, authors)
        finish_run(self.store, run, len(events), parsed)
        self.summary.parsed += parsed
        for note in results.trial_notes(writers, settings["false_links"]):
            log.info("%s", note)
        return _Known(writers, run.source, keys, [events[row].id for row in used])

    def attribute(self, events: Iterable[Event], known: _Known) -> Generator[Rows]:
        def work(some: list[Event]) -> tuple[Rows, int]:
            batch, keys, parses = self._stored(some, self.run)
            found = dict(zip(parses, known.writers.attribute([*parses.values()]), strict=True))
            with self.store.begin() as connection:
                masked = known.writers.topic_masked
                save_attributions(connection, found, known.source, known.keys, masked)
            rows = [
                results.writer_row(event.id, status, found.get(key), known.ids)
                for event, status, key in zip(some, batch.statuses, keys, strict=True)
            ]
            return rows, len(batch.new)

        with closing(on_all_cores(work, event_batches(events))) as batches:
            for rows, parsed in batches:
                self._count(len(rows), parsed)
                self.summary.verdicts.update(row[2] for row in rows)
                yield rows
        self.summary.linked = self.summary.verdicts[LINKED]

    def _stored(
        self, events: list[Event], run: Run
    ) -> tuple[ParsedBatch, list[bytes], dict[bytes, Parse]]:
        """The batch, each event's key, and the parses by key."""
        batch = ParsedBatch.of(events, self.parser, None, self.store)
        with self.store.begin() as connection:
            keys = [key.version for key in batch.save(connection, run)]
        pairs = zip(keys, batch.texts, strict=True)
        return batch, keys, {key: batch.parses[text] for key, text in pairs if text}

    def _mark(self, parses: dict[bytes, Parse]) -> None:
        marks = marks_of([*parses.values()])
        with self.store.begin() as connection:
            save_marks(connection, [*parses], marks)

    def _count(self, rows: int, parsed: int) -> None:
        self.summary.rows += rows
        self.summary.parsed += parsed
        advance("Linking", self.table.fraction_read(), f"{self.summary.rows:,} events")
