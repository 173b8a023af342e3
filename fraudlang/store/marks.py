"""The marks of stored events."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from fraudlang.arrays import Integers
from fraudlang.language.near_duplicates import SKETCH_LENGTH
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.marks import FILED_RUNS, Marked, Marks, marks_of
from fraudlang.store.connection import Store
from fraudlang.store.copying import fetch_columns, integer_array, upsert, uuid_array
from fraudlang.store.parses import parses_of

_EVENTS_PER_FETCH = 500
# One id with one text in two overlapping exports is one event, and no campaign.
_CURRENT = """
    select event_key, label is true, sketch is not null, coalesce(sketch, %s)
    from event_marks join linkable_events e using (event_key)
    where not exists (
        select from linkable_events later
        where later.event_id = e.event_id and later.text_hash = e.text_hash
            and later.last_run > e.last_run and e.label is not true
    )
"""
# Keys are hashes, so their order is as good as random.
_ORDINARY = """
    select parser, text, fields
    from (select * from event_versions order by event_key limit 4 * %(count)s) e,
        lateral (
            select text from parses where (text_hash, parser) = (e.text_hash, e.parser) offset 0
        ) p
    where last_run < %(run)s
        and not exists (select from judged_records where subject = e.subject and is_fraud offset 0)
        and not exists (select from scores where is_text and key = event_key and flagged offset 0)
    limit %(count)s
"""

Keys = NDArray[np.bytes_]  # of events, in order
KEY = np.dtype("S16")


def take_turn(connection: Connection) -> None:
    """Wait for others who change campaigns. They then wait until this transaction ends."""
    connection.exec_driver_sql("lock table campaign_members in share row exclusive mode")


def save_marks(connection: Connection, marks: Mapping[bytes, Marks]) -> None:
    """File events under their marks."""
    filed = [sorted({*own.runs[:FILED_RUNS], *own.of_contacts}) for own in marks.values()]
    columns = {
        "event_key": list(marks),
        "sketch": [own.sketch for own in marks.values()],
        "contacts": ["\n".join(own.contacts) for own in marks.values()],
        "marks": filed,
    }
    update = "sketch = excluded.sketch, contacts = excluded.contacts, marks = excluded.marks"
    upsert(connection, "event_marks", columns, "event_key", update, mostly_new=True)
    flat = np.fromiter(chain.from_iterable(filed), np.int64)
    order = np.argsort(flat)  # which visits each page of the index once
    keys = np.repeat(np.array(list(marks), "V16"), list(map(len, filed)))
    holders = {"mark": flat[order], "event_key": keys[order]}
    upsert(connection, "mark_holders", holders, "mark, event_key", mostly_new=True)


def unfiled(connection: Connection, keys: Collection[bytes]) -> list[bytes]:
    """Choose the events that have no current marks."""
    query = (
        "select event_key from event_marks where event_key = any(%s::uuid[]) and marks is not null"
    )
    filed = set(fetch_columns(connection, query, [uuid_array(keys)], ("V16",))[0].tolist())
    return [key for key in keys if key not in filed]


def ordinary_marks(connection: Connection, run_id: int, count: int) -> list[Marks]:
    """Mark a sample of the events of earlier runs that are neither flagged nor known fraud."""
    rows = connection.exec_driver_sql(_ORDINARY, {"run": run_id, "count": count}).all()
    return marks_of(parses_of(connection, rows), [row.fields for row in rows])


def holder_counts(connection: Connection, marks: Collection[int]) -> tuple[dict[int, int], int]:
    """Count the events with each mark, up to a limit, and estimate how many events there are."""
    if not marks:
        return {}, 0
    rows = connection.exec_driver_sql(
        "select given, (select count(*) from (select from mark_holders where mark = given "
        "limit 5001) found) from unnest(%s::bigint[]) given",
        (integer_array(marks),),
    )
    total = connection.exec_driver_sql(
        "select greatest(reltuples::bigint, (select count(*) from (select from event_marks "
        "limit 5000) found)) from pg_class where oid = 'event_marks'::regclass"
    )
    return dict(map(tuple, rows)), total.scalar_one()


def unmarked_events(store: Store) -> Iterator[dict[bytes, tuple[Parse | None, dict[str, str]]]]:
    """Fetch the parse and other columns of each event with no current marks, in batches."""
    with store.begin() as connection:
        waiting = connection.exec_driver_sql(
            "select uuid_send(event_key) from linkable_events e where text_hash is not null "
            "and not exists (select from event_marks m "
            "where m.event_key = e.event_key and marks is not null)"
        )
        keys = [bytes(key) for key in waiting.scalars()]
    for start in range(0, len(keys), _EVENTS_PER_FETCH):
        with store.begin() as connection:
            rows = connection.exec_driver_sql(
                "select uuid_send(event_key) as key, parser, text, fields from event_versions "
                "join parses using (text_hash, parser) where event_key = any(%s::uuid[])",
                (uuid_array(keys[start : start + _EVENTS_PER_FETCH]),),
            ).all()
            parses = parses_of(connection, rows)
        yield {bytes(row.key): (parse, row.fields) for row, parse in zip(rows, parses, strict=True)}


def load_marks(connection: Connection) -> tuple[Keys, Marked]:
    """Of every linkable event. Other runs wait for this transaction, to build on its campaigns."""
    connection.exec_driver_sql("lock table event_versions in row exclusive mode")  # for `forget`
    take_turn(connection)
    kinds = (KEY, "?", "?", ("<u2", (SKETCH_LENGTH,)))
    columns = fetch_columns(connection, _CURRENT, [bytes(2 * SKETCH_LENGTH)], kinds)
    order = np.argsort(columns[0])
    keys, fraud, worded, sketches = (column[order] for column in columns)
    listed = connection.exec_driver_sql(
        "select uuid_send(event_key), contacts from event_marks where contacts <> ''"
    ).all()
    rows = rows_of(keys, np.array([bytes(key) for key, _ in listed], KEY)).tolist()
    contacts = {
        row: own.split("\n") for row, (_, own) in zip(rows, listed, strict=True) if row >= 0
    }
    return keys, Marked(sketches, worded, contacts, fraud)


def rows_of(keys: Keys, wanted: Keys) -> Integers:
    """Each wanted key's place among `keys`, or -1."""
    rows = keys.searchsorted(wanted)
    return np.where((rows < len(keys)) & (np.append(keys, b"")[rows] == wanted), rows, -1)


def as_bytes(keys: Keys) -> list[bytes]:
    """With the zeros at their ends, which NumPy would drop."""
    return keys.view("V16").tolist()
