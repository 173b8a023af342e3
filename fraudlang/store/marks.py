"""The marks of stored events."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from fraudlang.arrays import Integers
from fraudlang.language.near_duplicates import SKETCH_LENGTH
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.marks import Marked, Marks
from fraudlang.store.connection import Store
from fraudlang.store.copying import fetch_columns, upsert, uuid_array
from fraudlang.store.parses import find_parses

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

Keys = NDArray[np.bytes_]  # of events, in order
KEY = np.dtype("S16")


def save_marks(connection: Connection, keys: Sequence[bytes], marks: Sequence[Marks]) -> None:
    columns = {
        "event_key": list(keys),
        "sketch": [own.sketch for own in marks],
        "contacts": ["\n".join(own.contacts) for own in marks],
    }
    upsert(connection, "event_marks", columns, "event_key")


def unmarked_events(store: Store) -> Iterator[dict[bytes, Parse]]:
    """The parses of events that other commands stored, in batches and by key."""
    with store.begin() as connection:
        waiting = connection.exec_driver_sql(
            "select uuid_send(event_key) from linkable_events e where text_hash is not null "
            "and not exists (select from event_marks m where m.event_key = e.event_key)"
        )
        keys = [bytes(key) for key in waiting.scalars()]
    for start in range(0, len(keys), _EVENTS_PER_FETCH):
        with store.begin() as connection:
            rows = connection.exec_driver_sql(
                "select uuid_send(event_key), parser, text from event_versions "
                "join parses using (text_hash, parser) where event_key = any(%s::uuid[])",
                (uuid_array(keys[start : start + _EVENTS_PER_FETCH]),),
            ).all()
            parses = {
                parser: find_parses(connection, [r[2] for r in rows if r[1] == parser], parser)
                for parser in {row[1] for row in rows}
            }
        yield {bytes(key): parses[parser][text] for key, parser, text in rows}


def load_marks(connection: Connection) -> tuple[Keys, Marked]:
    """Of every linkable event. Other runs wait for this transaction, to build on its campaigns."""
    connection.exec_driver_sql("lock table event_versions in row exclusive mode")  # for `forget`
    connection.exec_driver_sql("lock table campaign_members in share row exclusive mode")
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
