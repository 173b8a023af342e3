"""Stored events. An event whose row has changed is a new version, and the old one is kept."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from fraudlang.errors import FraudlangError
from fraudlang.reading.events import Event
from fraudlang.store.copying import storable, upsert
from fraudlang.store.parses import text_hash
from fraudlang.store.runs import Run, check_source

_JSONB_VERSION = b"\1"
_LONGEST_ID = 500  # an index entry holds about 2,700 bytes
_EVENTS = "select distinct source from event_versions where event_id = %(id)s"
_EVENTS_OR_ROWS = (
    f"{_EVENTS} union select source from row_score_history where row_id = %(id)s "
    "union select source from row_history where row_id = %(id)s"
)
_FORGET_ROWS = """
    with scored as (
        delete from scored_rows
        where set_id in (select set_id from row_sets where source = %(source)s)
            and (%(id)s is null or row_id = %(id)s)
        returning row_id
    ), remembered as (
        delete from row_history where source = %(source)s and (%(id)s is null or row_id = %(id)s)
        returning row_id collate "C"
    ), judged as (
        delete from verdicts where source = %(source)s and (%(id)s is null or event_id = %(id)s)
    )
    select count(*) from (table scored union table remembered) gone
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
                *(version, lineage, run.source, event.id[:_LONGEST_ID], event.description),
                *(_JSONB_VERSION + fields.encode(), label),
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
    return keys


def find_events(store: Engine, event_id: str, source: str | None) -> list[Event]:
    """The current events with this id: one, unless a file held the id twice."""
    with store.connect() as connection:
        rows = connection.exec_driver_sql(
            "select description, fields from events where event_id = %s and source = %s "
            "order by stored_at, description",
            (event_id, _source_of(connection, event_id, source)),
        )
        return [Event(event_id, True, description, fields, None) for description, fields in rows]


def forget_events(store: Engine, source: str | None, event_id: str | None) -> int:
    """Delete every version, its scores, and the parses that no other event shares.

    Table rows count as events, and their history goes with them.
    """
    with store.begin() as connection:
        if event_id is not None:
            source = _source_of(connection, event_id, source, _EVENTS_OR_ROWS)
        else:
            check_source(connection, source or "")
        # A load that is under way could otherwise rely on a parse that is about to go.
        connection.exec_driver_sql("lock table parses, event_versions in share row exclusive mode")
        count = connection.exec_driver_sql(
            """
            with gone as (
                delete from event_versions
                where source = %(source)s and (%(id)s is null or event_id = %(id)s)
                returning event_key, lineage, text_hash
            ), unshared as (
                delete from parses where text_hash in (
                    select text_hash from gone
                    except
                    select e.text_hash from event_versions e
                    where e.text_hash in (select text_hash from gone)
                    and not exists (select from gone where gone.event_key = e.event_key)
                )
            )
            select count(distinct lineage) from gone
            """,
            {"source": source, "id": event_id},
        ).scalar_one()
        count += connection.exec_driver_sql(
            _FORGET_ROWS, {"source": source, "id": event_id}
        ).scalar_one()
        if event_id is None:
            connection.exec_driver_sql("delete from sources where source = %s", (source,))
    with store.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(
            "vacuum (skip_locked) parses, event_versions, scores, scored_rows, row_history"
        )
    return count


def _source_of(
    connection: Connection, event_id: str, source: str | None, holders: str = _EVENTS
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
