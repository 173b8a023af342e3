"""Link a file of events to the writers of known texts."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import as_names, find_column, match_column
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.events import read_all_events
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

_BATCHES = 20  # of stored events, that are compared together


class _Row(NamedTuple):
    id: str
    account: str | None
    status: str
    key: bytes
    parse: Parse | None


def read_known(given: Input, author: str | None) -> tuple[list[Event], list[str]]:
    """Read the known events, and the writer of each. Errors name the --known-* options."""
    try:
        with given.open() as table:
            return _read_known(table, author, as_names(given.text), given.id)
    except FraudlangError as error:
        raise FraudlangError(
            re.sub("--(encoding|sheet|header|no-header)", r"--known-\1", error.for_command)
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
    """Store the known texts, and learn how each of their authors writes."""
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
        [(author, parses[key]) for author, key in zip(authors, keys, strict=True)], **settings
    )
    with job.store.begin() as connection:
        save_known_texts(connection, keys, authors)
    run.finish(len(events), parsed)
    job.summary.parsed += parsed
    for note in results.trial_notes(writers, settings["false_links"]):
        log.info("%s", note)
    return Known(writers, run.source, keys, [events[row].id for row in used])


def attribute(
    job: LinkRun, events: Iterable[Event], known: Known, *, by_account: bool
) -> Generator[Rows]:
    """Store the events, and yield each one's likeliest writer.

    With `by_account`, nothing is yielded until the whole file is read.
    """
    stored = on_all_cores(partial(_store, job), event_batches(events))
    with closing(stored):
        for batches in [stored] if by_account else batched(stored, _BATCHES, strict=False):
            rows: list[_Row] = []
            for some, parsed in batches:
                rows += some
                job.count(len(some), parsed)
            lines = _answer(job, rows, known, by_account)
            job.summary.verdicts.update(line[2] for line in lines)
            yield lines
    job.summary.linked = job.summary.verdicts[LINKED]


def _store(job: LinkRun, events: list[Event]) -> tuple[list[_Row], int]:
    batch, keys, parses = job.store_batch(events, job.run)
    rows = [
        _Row(event.id, event.account, status, key, parses.get(key))
        for event, status, key in zip(events, batch.statuses, keys, strict=True)
    ]
    return rows, len(batch.new)


def _answer(job: LinkRun, rows: list[_Row], known: Known, by_account: bool) -> Rows:
    """Compare the rows' accounts with the known writers. A row with no account stands alone."""
    names = [(by_account and row.account) or row.key for row in rows]
    accounts: dict[str | bytes, dict[bytes, Parse]] = defaultdict(dict)
    for name, row in zip(names, rows, strict=True):
        if row.parse:
            accounts[name][row.key] = row.parse
    texts = [list(parses.values()) for parses in accounts.values()]
    answers = dict(zip(accounts, known.writers.compare(texts, habits=True), strict=True))
    # A habit is stored with the event that it quotes, so that the two are forgotten together.
    by_event = {
        key: found._replace(habits=[habit for habit in found.habits if habit.row == position])
        for name, found in answers.items()
        for position, key in enumerate(accounts[name])
    }
    with job.store.begin() as connection:
        save_attributions(
            connection, by_event, known.source, known.keys, known.writers.topic_masked
        )
    return [
        results.writer_row(row.id, row.status, answers.get(name), known.ids)
        for name, row in zip(names, rows, strict=True)
    ]
