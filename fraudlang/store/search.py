"""Scan the store for a phrase, a step at a time. A text index would slow scoring down."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Row

STEP = 1000  # records
AROUND = 90  # characters on each side of a match

# The first of a record's cells to match, cut around the match.
_PASSAGE = f"""
    left join lateral (
        select name, substr(value, greatest(1, start - {AROUND}), least({AROUND}, start - 1)) as before,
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
    union all select 'text', text from parses where (text_hash, parser) = (e.text_hash, e.parser)
        and text <> description
    union all select 'contact', contacts from event_marks where event_key = e.event_key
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
        where %(key)s is null or (stored_at, event_key) < (%(stored_at)s, %(key)s::uuid)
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


class Place(NamedTuple):
    """The last record that a scan has read. With no `key`, it is at its start."""

    in_rows: bool = False
    key: UUID | None = None
    stored_at: datetime | None = None
    source_id: int | None = None
    id: str | None = None
    model_id: int | None = None


def pattern_of(phrase: str) -> str:
    """Match a phrase in any case and with any spacing, whatever the database's locale."""
    return r"[\s\u00a0]+".join("".join(map(_any_case, word)) for word in phrase.split())


def _any_case(letter: str) -> str:
    forms = {letter, letter.lower()[0], letter.upper(), letter.casefold()}
    forms |= set("σςΣ") if "σ" in forms else set()
    forms |= set("iIıİ") if forms & set("iI") else set()
    cases = "".join(sorted(form for form in forms if len(form) == 1))
    return f"[{cases}]" if len(cases) > 1 else re.escape(letter)


def scan(connection: Connection, pattern: str, place: Place) -> Sequence[Row]:
    """Read the next records after a place. Those that match have their passage in `found`."""
    values = place._asdict() | {"key": place.key and str(place.key)}
    values |= {"pattern": pattern, "step": STEP}
    return connection.exec_driver_sql(_ROWS if place.in_rows else _EVENTS, values).all()


def place_of(row: Row) -> Place:
    return Place(row.stored_at is None, UUID(row.key), row.stored_at, row.source_id, row.id, row.model_id)
