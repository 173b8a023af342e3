"""Stored events. An event whose row has changed is a new version, and the old one is kept."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.events import Event
from fraudlang.store.copying import JSONB_VERSION, LONGEST_ID, storable, upsert
from fraudlang.store.parses import hash_list, text_hash
from fraudlang.store.queue import trim_queue
from fraudlang.store.runs import Run

EVENT_SOURCES = "select distinct source from event_versions where event_id = %(id)s"


# A verdict belongs to the text, so it holds when only another column has changed.
_SHARE_LABELS = """
    update event_versions set label = label_of_text(lineage, description) where ctid = any (array(
        select ctid from event_versions where ctid = any (array(
            select e.ctid from unnest(%s::uuid[]) given (lineage), lateral (
                select from event_versions
                where lineage = given.lineage and label is not null having count(*) > 0
            ) labelled, lateral (
                select ctid, label, description, count(*) over () as versions
                from event_versions where lineage = given.lineage offset 0
            ) e
            where versions > 1 and label is distinct from label_of_text(given.lineage, description)
        ))
        for no key update skip locked
    ))
"""


class EventKeys(NamedTuple):
    version: bytes
    lineage: bytes


def save_events(
    connection: Connection,
    run: Run,
    events: Sequence[Event],
    texts: Sequence[str],
    labels: Sequence[bool | None],
    parser: str,
) -> list[EventKeys]:
    """Store events beside their cleaned texts. Storing one again changes only its last run."""
    keys, rows = [], []
    for event, text, label in zip(events, texts, labels, strict=True):
        cells = {storable(name): storable(value) for name, value in event.fields.items()}
        fields = json.dumps(cells, sort_keys=True)
        identity = f"{run.source}\0{len(event.id)}\0{event.id}"
        version = text_hash(f"{identity}\0{fields}\0{text}\0{event.description}")
        # A row number names another event tomorrow, so it never replaces today's.
        lineage = text_hash(identity) if event.has_own_id and run.source_is_known else version
        keys.append(EventKeys(version, lineage))
        rows.append(
            (
                *(version, lineage, run.source, event.id[:LONGEST_ID], event.description),
                *(JSONB_VERSION + fields.encode(), label),
                *(text_hash(text) if text else None, parser, run.id),
            )
        )
    upsert(
        connection,
        "event_versions",
        "event_key, lineage, source, event_id, description, fields, label, text_hash, parser, "
        "last_run",
        rows,
        # An analyst's verdict outranks an old export that is read again.
        "(event_key) do update set label = case when excluded.label is null or exists "
        "(select from verdicts v where v.event_key = stored.event_key) "
        "then stored.label else excluded.label end, "
        "parser = excluded.parser, last_run = greatest(stored.last_run, excluded.last_run)",
    )
    connection.exec_driver_sql(_SHARE_LABELS, (hash_list({key.lineage for key in keys}),))
    trim_queue(
        connection, (k.lineage for k, own in zip(keys, labels, strict=True) if own is not None)
    )
    return keys


def find_events(store: Engine, event_id: str, source: str | None) -> list[Event]:
    """The current events with this id: one, unless a file held the id twice."""
    with store.connect() as connection:
        rows = connection.exec_driver_sql(
            "select description, fields from events where event_id = %s and source = %s "
            "order by stored_at, description",
            (event_id, source_of(connection, event_id, source)),
        )
        return [Event(event_id, True, description, fields, None) for description, fields in rows]


def source_of(
    connection: Connection, event_id: str, source: str | None, holders: str = EVENT_SOURCES
) -> str:
    sources = sorted(connection.exec_driver_sql(holders, {"id": event_id}).scalars())
    if source is not None and source in sources:
        return source
    if not sources:
        raise FraudlangError(f"No stored event has the id {event_id!r}.")
    if source is None and len(sources) == 1:
        return sources[0]
    problem = "is in several sources" if source is None else f"is not in the source {source!r}"
    raise FraudlangError(f"The id {event_id!r} {problem}. {_listed(sources)}")


def _listed(sources: list[str]) -> str:
    return f"Give --source with one of: {', '.join(map(repr, sources[:30]))}."
