"""Group a file of events, with those already stored, into campaigns."""

from collections import Counter
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from functools import partial

import numpy as np
import pyarrow as pa

from fraudlang.batches import on_all_cores
from fraudlang.jobs.linking.run import LinkRun
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.preparing import OK
from fraudlang.linking import results
from fraudlang.linking.campaigns import find_campaigns
from fraudlang.linking.marks import marks_of
from fraudlang.progress import advance, log
from fraudlang.records import Event
from fraudlang.scoring.parsed_batch import ParsedBatch, event_batches
from fraudlang.store.campaigns import save_campaigns
from fraudlang.store.connection import Store
from fraudlang.store.contact_notes import note_contacts, noted_contacts
from fraudlang.store.event_saving import count_as_read, stored_keys
from fraudlang.store.marks import (
    KEY,
    file_events,
    load_marks,
    rows_of,
    save_marks,
    unfiled,
    unmarked_events,
)

_TYPES = [pa.int64() if kind is int else pa.string() for kind in results.CAMPAIGN_COLUMNS.values()]


def group_into_campaigns(
    job: LinkRun, events: Iterable[Event], ignore: set[str], keep: set[str]
) -> Generator[pa.RecordBatch]:
    def work(some: list[Event]) -> tuple[list[tuple[str, bytes, str]], int]:
        """Store and mark the events. Give each one's id, key and status, and count new parses."""
        with job.store.begin() as connection:
            keys = stored_keys(connection, job.run, some, job.parser.version)
        rows = [(event.id, key or b"", OK) for event, key in zip(some, keys, strict=True)]
        if not (others := [row for row, key in enumerate(keys) if not key]):
            return rows, 0
        batch = ParsedBatch.of([some[row] for row in others], job.parser, None, job.store)
        marks = batch.marks
        with job.run.loading() as connection:
            identities = batch.save(connection, job.run)
            marked = zip(identities, marks, batch.texts, strict=True)
            file_events(connection, identities, {own.key: m for own, m, text in marked if text})
        for row, own, status in zip(others, identities, batch.statuses, strict=True):
            rows[row] = some[row].id, own.key, status
        return rows, len(batch.new)

    own: list[tuple[str, bytes, str]] = []
    with closing(on_all_cores(work, event_batches(events))) as batches:
        for rows, parsed in batches:
            own += rows
            job.count(len(rows), parsed)
    ids = Counter(id for id, _, _ in own)
    if repeated := [key for id, key, _ in own if ids[id] > 1]:
        with job.run.loading() as connection:
            count_as_read(connection, job.run, repeated)
    advance("Reading earlier events")
    for _ in on_all_cores(partial(_mark, job.store), unmarked_events(job.store)):
        pass
    advance("Finding campaigns")
    with job.store.begin() as connection:
        keys, marked = load_marks(connection)
        note_contacts(connection, keep, ignore)
        keep, ignore = noted_contacts(connection)
        campaigns = find_campaigns(marked, ignore, keep)
        places = rows_of(keys, np.array([key for _, key, _ in own], KEY))
        numbers = save_campaigns(connection, keys, campaigns, places[places >= 0])
    for note in results.common_notes(campaigns):
        log.info("%s", note)
    placed = [
        (id, row if row >= 0 else None, status)
        for (id, _, status), row in zip(own, places.tolist(), strict=True)
    ]
    lines = list(results.campaign_rows(placed, campaigns, numbers, marked.fraud))
    job.summary.verdicts.update(line[2] for line in lines)
    job.summary.linked = sum(line[1] is not None for line in lines)
    if lines:  # as columns, which are written several times faster
        columns = map(pa.array, zip(*lines, strict=True), _TYPES)
        yield pa.record_batch(list(columns), list(results.CAMPAIGN_COLUMNS))


def _mark(store: Store, events: Mapping[bytes, tuple[Parse | None, dict[str, str]]]) -> None:
    with store.begin() as connection:
        new = {key: events[key] for key in unfiled(connection, events)}
        marks = marks_of([parse for parse, _ in new.values()], [own for _, own in new.values()])
        save_marks(connection, dict(zip(new, marks, strict=True)))
