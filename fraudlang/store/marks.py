"""The marks of stored events."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from fraudlang.arrays import Booleans, Integers
from fraudlang.language.near_duplicates import SKETCH_LENGTH
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.marks import FILED_RUNS, Marked, Marks, marks_of
from fraudlang.store.connection import Store
from fraudlang.store.copying import (
    as_columns,
    copy_into,
    fetch_columns,
    integer_array,
    upsert,
    uuid_array,
)
from fraudlang.store.identity import EventIdentity
from fraudlang.store.parses import parses_of

_EVENTS_PER_FETCH = 500
_MARKED = """
    select event_key, last_run, text_hash, hashtextextended(event_id, 0), sketch is not null,
        coalesce(sketch, %s)
    from event_versions
    where contacts is not null and event_key not in (select event_key from unlinkable_events)
"""
# Keys are hashes, so their order is as good as random.
_ORDINARY = """
    select parser, cleaned_text(e) as text, fields
    from (select * from event_versions order by event_key limit 4 * %(count)s) e
    where text_hash is not null and last_run < %(run)s
        and not exists (select from judged_records where subject = e.subject and is_fraud offset 0)
        and not exists (select from scores_of_event(source, event_id, event_key) where flagged)
    limit %(count)s
"""

Keys = NDArray[np.bytes_]  # of events, in order
KEY = np.dtype("S16")


def take_turn(connection: Connection) -> None:
    """Wait for others who change campaigns. They then wait until this transaction ends."""
    connection.exec_driver_sql("lock table campaign_members in share row exclusive mode")


def low_half(mark: int) -> int:
    """Cut a run's mark down to the 32 bits that an event is filed under."""
    return (mark + 2**31) % 2**32 - 2**31


def narrowed(sketch: bytes) -> bytes:
    """Keep the low byte of each number, as the store does. Strangers then agree in 1 of 256."""
    return sketch[::2]


def mark_columns(marks: Sequence[Marks | None]) -> dict[str, Any]:
    """Give the columns of `event_versions` that hold these events' marks."""
    runs = [own.runs if own else () for own in marks]
    return {
        "is_filed": [own is not None for own in marks],
        "contacts": [own and "\n".join(own.contacts) for own in marks],
        "sketch": [narrowed(own.sketch) if own and own.sketch else None for own in marks],
        **{
            f"run_{rank + 1}": [low_half(own[rank]) if rank < len(own) else None for own in runs]
            for rank in range(FILED_RUNS)
        },
    }


def file_events(
    connection: Connection, identities: Sequence[EventIdentity], marks: Mapping[bytes, Marks]
) -> dict[bytes, Marks]:
    """File the saved events that have `marks` and were not filed before, and give those."""
    new = {own.key for own in identities if own.is_new}
    older = unfiled(connection, marks.keys() - new)
    save_marks(connection, {key: marks[key] for key in older})
    _file_contacts(connection, {key: own for key, own in marks.items() if key in new})
    new.update(older)
    return {key: own for key, own in marks.items() if key in new}


def save_marks(connection: Connection, marks: Mapping[bytes, Marks]) -> None:
    """File events that were stored without their marks."""
    if not marks:
        return
    columns = {"event_key": list(marks), **mark_columns(list(marks.values()))}
    names = ", ".join(list(columns)[1:])
    connection.exec_driver_sql(
        f"create temporary table marked as select event_key, {names} from event_versions limit 0"
    )
    copy_into(connection, "marked", columns)
    # Rows are locked in the order of their keys, as loads do: `any` rules out a hash join.
    connection.exec_driver_sql(
        f"update event_versions e set ({names}) = (m.{names.replace(', ', ', m.')}) "
        "from (select * from marked order by event_key) m "
        "where e.event_key = any(array[m.event_key]); drop table marked"
    )
    _file_contacts(connection, marks)


def _file_contacts(connection: Connection, marks: Mapping[bytes, Marks]) -> None:
    held = sorted({(mark, key) for key, own in marks.items() for mark in own.of_contacts})
    columns = as_columns("mark, event_key", held)
    upsert(connection, "mark_holders", columns, "mark, event_key", mostly_new=True)


def unfiled(connection: Connection, keys: Collection[bytes]) -> list[bytes]:
    """Choose the events that have no current marks."""
    if not keys:
        return []
    query = "select event_key from event_versions where event_key = any(%s::uuid[]) and is_filed"
    filed = set(fetch_columns(connection, query, [uuid_array(keys)], ("V16",))[0].tolist())
    return [key for key in keys if key not in filed]


def ordinary_marks(connection: Connection, run_id: int, count: int) -> list[Marks]:
    """Mark a sample of the events of earlier runs that are neither flagged nor known fraud."""
    rows = connection.exec_driver_sql(_ORDINARY, {"run": run_id, "count": count}).all()
    return marks_of(parses_of(connection, rows), [row.fields for row in rows])


def holder_counts(connection: Connection, marks: Collection[int]) -> tuple[dict[int, int], int]:
    """Count the events with each contact's mark, up to a limit, and estimate all the events."""
    if not marks:
        return {}, 0
    rows = connection.exec_driver_sql(
        "select given, (select count(*) from (select from mark_holders where mark = given "
        "limit 5001) found) from unnest(%s::bigint[]) given",
        (integer_array(marks),),
    )
    total = connection.exec_driver_sql(
        "select greatest(reltuples::bigint, (select count(*) from (select from event_versions "
        "limit 5000) found)) from pg_class where oid = 'event_versions'::regclass"
    )
    return dict(map(tuple, rows)), total.scalar_one()


def unmarked_events(store: Store) -> Iterator[dict[bytes, tuple[Parse | None, dict[str, str]]]]:
    """Fetch the parse and other columns of each event with no current marks, in batches."""
    with store.begin() as connection:
        waiting = connection.exec_driver_sql(
            "select uuid_send(event_key) from event_versions e "
            "where not is_filed and text_hash is not null "
            "and event_key not in (select event_key from unlinkable_events)"
        )
        keys = [bytes(key) for key in waiting.scalars()]
    for start in range(0, len(keys), _EVENTS_PER_FETCH):
        with store.begin() as connection:
            rows = connection.exec_driver_sql(
                "select uuid_send(event_key) as key, parser, cleaned_text(e) as text, fields "
                "from event_versions e where event_key = any(%s::uuid[])",
                (uuid_array(keys[start : start + _EVENTS_PER_FETCH]),),
            ).all()
            parses = parses_of(connection, rows)
        yield {bytes(row.key): (parse, row.fields) for row, parse in zip(rows, parses, strict=True)}


def load_marks(connection: Connection) -> tuple[Keys, Marked]:
    """Of every linkable event. Other runs wait for this transaction, to build on its campaigns."""
    connection.exec_driver_sql("lock table event_versions in row exclusive mode")  # for `forget`
    take_turn(connection)
    kinds = (KEY, ">i8", (">i8", (2,)), ">i8", "?", ("u1", (SKETCH_LENGTH,)))
    keys, runs, texts, ids, worded, sketches = fetch_columns(
        connection, _MARKED, [bytes(SKETCH_LENGTH)], kinds
    )
    query = "select event_key from labelled_versions where label order by 1"
    fraud = rows_of(fetch_columns(connection, query, (), [KEY])[0], keys) >= 0
    # One id with one text in two overlapping exports is one event, and no campaign.
    kept = np.flatnonzero(fraud | _is_latest(texts[:, 0] ^ ids, runs))
    kept = kept[np.argsort(keys[kept])]
    keys, fraud, worded, sketches = keys[kept], fraud[kept], worded[kept], sketches[kept]
    listed = connection.exec_driver_sql(
        "select uuid_send(event_key), contacts from event_versions where contacts <> ''"
    ).all()
    rows = rows_of(keys, np.array([bytes(key) for key, _ in listed], KEY)).tolist()
    contacts = {
        row: own.split("\n") for row, (_, own) in zip(rows, listed, strict=True) if row >= 0
    }
    return keys, Marked(sketches, worded, contacts, fraud)


def _is_latest(names: Integers, runs: Integers) -> Booleans:
    """Tell which rows have the latest run among those of their name."""
    _, groups = np.unique(names, return_inverse=True)
    latest = np.zeros(len(names), np.int64)
    np.maximum.at(latest, groups, runs)
    return runs == latest[groups]


def rows_of(keys: Keys, wanted: Keys) -> Integers:
    """Each wanted key's place among `keys`, or -1."""
    rows = keys.searchsorted(wanted)
    return np.where((rows < len(keys)) & (np.append(keys, b"")[rows] == wanted), rows, -1)


def as_bytes(keys: Keys) -> list[bytes]:
    """With the zeros at their ends, which NumPy would drop."""
    return keys.view("V16").tolist()
