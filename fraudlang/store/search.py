"""Scan the store for a phrase, a step at a time. A text index would slow scoring down."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Literal, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Row

from fraudlang.store.records import Version

STEP = 1000  # records
_PACKS_AT_ONCE = 20
AROUND = 90  # characters on each side of a match
_UNSEEN = "[\u00ad\u200b-\u200d\u2060\ufeff]*"  # which may be put into a word to hide it

# The first of a record's cells to match, cut around the match.
_PASSAGE = f"""
    left join lateral (
        select name,
            substr(value, greatest(1, start - {AROUND}), least({AROUND}, start - 1)) as before,
            found, substr(value, start + length(found), {AROUND}) as after
        from (select * from ({{cells}}) cell (name, value) where value ~ %(pattern)s limit 1) hit,
            substring(value, %(pattern)s) found, strpos(value, found) start
    ) passage on true
"""
_EVENT_CELLS = """
    select 'text', description
    union all select 'id', event_id
    union all select 'account', account
    union all select * from jsonb_each_text(fields)
    union all select 'text', cleaned
    union all select 'contact', contacts
"""
_ROW_CELLS = """
    select 'id', record_id collate "default" where not is_text
    union all select 'account', account where not is_text
    union all select * from jsonb_each_text(s.fields)
    union all select 'contact', unnest(contacts)
"""
_EVENTS = f"""
    select source, event_id as id, event_key::text as key, passage.*, true as counts,
        stored_at, null::integer as source_id, null::integer as model_id
    from (
        select * from event_versions
        where %(key)s is null or stored_at <= %(stored_at)s
            and (stored_at, event_key) < (%(stored_at)s, %(key)s::uuid)
        order by stored_at desc, event_key desc limit %(step)s
    ) e {_PASSAGE.format(cells=_EVENT_CELLS)}
    order by stored_at desc, event_key desc
"""
_ROWS = f"""
    select (select source from sources where source_id = s.source_id), record_id as id,
        key::text, passage.*, not is_text as counts, null as stored_at, source_id, model_id
    from (
        select * from scores
        where %(key)s is null or (source_id, record_id, key, model_id)
            < (%(source_id)s, %(id)s, %(key)s::uuid, %(model_id)s)
        order by source_id desc, record_id desc, key desc, model_id desc limit %(step)s
    ) s {_PASSAGE.format(cells=_ROW_CELLS)}
    order by source_id desc, record_id desc, s.key desc, model_id desc
"""
# Of a packed row, only the id is here to match. A pack that was left half read comes again.
_PACKS = f"""
    select source, pack_id, row_count, record_id as id, key::text, passage.*
    from (
        select pack_id, source_id, row_count from score_packs
        where %(digest)s is null or pack_id < %(digest)s::bigint + (%(id)s is not null)::integer
        order by pack_id desc limit {_PACKS_AT_ONCE}
    ) p join sources using (source_id) left join lateral (
        select record_id, key from packed_scores
        where pack_id = p.pack_id and record_id collate "default" ~ %(pattern)s
            and (pack_id <> %(digest)s::bigint or record_id > %(id)s) is not false
        offset 0
    ) s on true {_PASSAGE.format(cells='''select 'id', record_id collate "default" ''')}
    order by pack_id desc, record_id
"""


Stage = Literal["events", "rows", "packs", "cells"]


class Place(NamedTuple):
    """The last record that a scan has read. With only a `stage`, it is at the start of that."""

    stage: Stage = "events"
    key: UUID | None = None
    stored_at: datetime | None = None
    source_id: int | None = None
    id: str | None = None
    model_id: int | None = None
    source: str | None = None  # these name a batch of cells, and how many of its rows are read
    digest: str | None = None  # or the number of a pack
    rows_read: int | None = None


class Step(NamedTuple):
    """A record that matches, or with no `version` the end of a stretch."""

    place: Place
    read: int  # records since the last step
    version: Version | None = None
    passage: dict[str, str] | None = None


def pattern_of(phrase: str) -> str:
    """Match a phrase in any case and with any spacing, whatever the database's locale."""
    return "[\\s\N{NO-BREAK SPACE}]+".join(
        _UNSEEN.join(map(_any_case, word)) for word in phrase.split()
    )


def _any_case(letter: str) -> str:
    forms = {letter, letter.lower()[0], letter.upper(), letter.casefold()}
    forms |= set("σςΣ") if "σ" in forms else set()
    forms |= set("iIıİ") if forms & set("iI") else set()
    cases = "".join(sorted(form for form in forms if len(form) == 1))
    return f"[{cases}]" if len(cases) > 1 else re.escape(letter)


def scan_records(connection: Connection, pattern: str, place: Place) -> Iterator[Step]:
    """Read the events or the table rows after a place, to their end."""
    query = _EVENTS if place.stage == "events" else _ROWS
    while True:
        values = place._asdict() | {"key": place.key and str(place.key)}
        rows = connection.exec_driver_sql(query, values | {"pattern": pattern, "step": STEP}).all()
        read = 0
        for row in rows:
            read += row.counts
            if row.found is not None:
                yield Step(_place_of(place.stage, row), read, Version(*row[:3]), _passage(row))
                read = 0
        if not rows:
            return
        yield Step(place := _place_of(place.stage, rows[-1]), read)


def scan_packs(connection: Connection, pattern: str, place: Place) -> Iterator[Step]:
    """Read the ids of the packed rows after a place, to their end."""
    while rows := connection.exec_driver_sql(_PACKS, place._asdict() | {"pattern": pattern}).all():
        for pack, found in groupby(rows, lambda row: (str(row.pack_id), row.row_count)):
            for row in found:
                if row.found is not None:
                    version = Version(row.source, row.id, row.key)
                    yield Step(Place("packs", id=row.id, digest=pack[0]), 0, version, _passage(row))
            yield Step(place := Place("packs", digest=pack[0]), pack[1])


def _passage(row: Row) -> dict[str, str]:
    return {own: getattr(row, own) for own in ("name", "before", "found", "after")}


def _place_of(stage: Stage, row: Row) -> Place:
    return Place(stage, UUID(row.key), row.stored_at, row.source_id, row.id, row.model_id)
