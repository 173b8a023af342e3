"""Link a file of events to the writers of known texts."""

import re
import unicodedata
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import find_column, match_column
from fraudlang.io.reading.events import as_names, choose_columns, read_all_events
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.tables import Table
from fraudlang.jobs.linking.run import LinkRun, Rows
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking import results
from fraudlang.linking.ratios import LINKED
from fraudlang.linking.writers import KnownWriters
from fraudlang.progress import advance, log
from fraudlang.records import Columns, Event
from fraudlang.scoring.parsed_batch import event_batches
from fraudlang.store.attributions import save_attributions, save_known_texts
from fraudlang.store.runs import Run


def read_known(given: Input, author: str | None) -> tuple[list[Event], list[str]]:
    """The known events, and the writer of each."""
    try:
        with given.open() as table:
            return _read_known(table, author, as_names(given.text), given.id)
    except FraudlangError as error:
        raise FraudlangError(
            re.sub("--(encoding|sheet)", r"--known-\1", error.for_command)
        ) from None


def _read_known(
    table: Table, author: str | None, text: tuple[str, ...], id: str | None
) -> tuple[list[Event], list[str]]:
    column = find_column(table.columns, "author", "author" if author is None else author)
    assert column is not None
    has_id = id is not None and match_column(table.columns, id)
    columns = choose_columns(table, Columns(text, id if has_id else None))
    if column in columns.text:
        raise FraudlangError(f"Column {column!r} cannot be both --text and --author.")
    events = read_all_events(table, columns)
    names = [
        (e.id if e.has_own_id else "") if column == columns.id else e.fields[column] for e in events
    ]
    return events, [unicodedata.normalize("NFC", name.strip()) for name in names]


class Known(NamedTuple):
    writers: KnownWriters
    source: str
    keys: list[bytes]
    ids: list[str]


def learn_writers(
    job: LinkRun, run: Run, events: list[Event], authors: list[str], settings: dict[str, Any]
) -> Known:
    keys: list[bytes] = []
    parses: dict[bytes, Parse] = {}
    parsed = 0
    work = partial(job.store_batch, run=run)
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
    writers = KnownWriters(
        [(author, parses[key].text) for author, key in zip(authors, keys, strict=True)], **settings
    )
    with job.store.begin() as connection:
        save_known_texts(connection, keys, authors)
    run.finish(len(events), parsed)
    job.summary.parsed += parsed
    for note in results.trial_notes(writers, settings["false_links"]):
        log.info("%s", note)
    return Known(writers, run.source, keys, [events[row].id for row in used])


def attribute(job: LinkRun, events: Iterable[Event], known: Known) -> Generator[Rows]:
    def work(some: list[Event]) -> tuple[Rows, int]:
        batch, keys, parses = job.store_batch(some, job.run)
        accounts = [[parse.text] for parse in parses.values()]
        found = dict(zip(parses, known.writers.compare(accounts, habits=True), strict=True))
        with job.store.begin() as connection:
            masked = known.writers.topic_masked
            save_attributions(connection, found, known.source, known.keys, masked)
        rows = [
            results.writer_row(event.id, status, found.get(key), known.ids)
            for event, status, key in zip(some, batch.statuses, keys, strict=True)
        ]
        return rows, len(batch.new)

    with closing(on_all_cores(work, event_batches(events))) as batches:
        for rows, parsed in batches:
            job.count(len(rows), parsed)
            job.summary.verdicts.update(row[2] for row in rows)
            yield rows
    job.summary.linked = job.summary.verdicts[LINKED]
