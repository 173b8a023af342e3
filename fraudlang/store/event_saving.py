"""Store events. An event whose row has changed is a new version, and the old one is kept."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row
from sqlalchemy.exc import IntegrityError, OperationalError

from fraudlang.language.parsing.splitting import WORDS_ONLY
from fraudlang.linking.marks import Marks
from fraudlang.records import Event
from fraudlang.store.copying import copy_if_new, fetch_columns, storable, upsert, uuid_array
from fraudlang.store.identity import LONGEST_ID, EventIdentity, identify_event, text_hash
from fraudlang.store.marks import mark_columns
from fraudlang.store.parses import parser_code
from fraudlang.store.runs import Run

_SIBLINGS = """
    select place - 1 as row, uuid_send(event_key) as key, uuid_send(subject) as subject,
        uuid_send(cells_hash) as cells_hash,
        substr(sha256(convert_to(description, 'UTF8')), 1, 16) as description_hash,
        case when fields ?& '{folder,sender,date}' and not fields ? 'reply_to'
            then nullif(fields ->> 'date', '')
        end as old_mails_date
    from unnest(%(ids)s::text[], %(branches)s::uuid[], %(keys)s::uuid[])
        with ordinality given (id, branch, key, place),
    lateral (
        select * from event_versions where (event_id, source, branch)
            = (id, %(source)s, coalesce(uuid_send(given.branch), ''))
        -- Earlier releases gave some events with no id another subject, and so another branch.
        union all select * from event_versions where given.branch is not null and event_key = key
    ) e
    order by stored_at
"""
_LATEST_WITH_ID = """
    select place - 1, encode(uuid_send(event_key), 'hex'), cleaned, account
    from unnest(%s::text[]) with ordinality given (id, place), lateral (
        select event_key, cleaned, account, source, parser, text_hash, last_run,
            lead(last_run) over (order by last_run desc) as run_before
        from event_versions where event_id = id order by last_run desc limit 1
    ) e
    where last_run is distinct from run_before
        and source = %s and parser = %s and text_hash is not null
"""
_UPDATE = """
    parser = {}.parser, cells_hash = excluded.cells_hash,
    account = coalesce(excluded.account, stored.account),
    moment = coalesce(excluded.moment, stored.moment),
    last_run = greatest(stored.last_run, excluded.last_run)
"""


def save_events(
    connection: Connection,
    run: Run,
    events: Sequence[Event],
    texts: Sequence[str],
    parser: str,
    marks: Sequence[Marks] | None,
) -> list[EventIdentity]:
    """Store events beside their cleaned texts. Storing one again changes only its last run.

    `marks` go into the rows of new events that have a text.
    """
    identities = [identify_event(run, *pair) for pair in zip(events, texts, strict=True)]
    siblings, seen, firsts = _siblings(connection, run, identities), set(), []
    for row, own in enumerate(identities):
        firsts.append(row not in siblings and (own.id, own.branch) not in seen or None)
        seen.add((own.id, own.branch))
        if row in siblings:
            identities[row] = own._replace(subject=_subject(events[row], own, siblings[row]))
    descriptions = [storable(event.description) for event in events]
    columns: dict[str, Any] = {
        "event_key": [own.key for own in identities],
        "source": run.source,
        "event_id": [own.id for own in identities],
        **{
            name: [getattr(own, name) for own in identities]
            for name in ("branch", "has_own_id", "subject", "fields")
        },
        "is_first": firsts,
        "cells_hash": list(map(_cells_hash, events)),
        "description": descriptions,
        "cleaned": [t if t and t != d else None for t, d in zip(texts, descriptions, strict=True)],
        "text_hash": [text_hash(text) if text else None for text in texts],
        "parser": parser_code(parser),
        "account": [event.account for event in events],
        "moment": [event.moment for event in events],
        "last_run": run.id,
    }
    if marks:
        columns |= mark_columns([m if t else None for m, t in zip(marks, texts, strict=True)])
    new = set(columns["event_key"])
    stored = (bytes(sibling.key) for own in siblings.values() for sibling in own)
    if not (new.isdisjoint(stored) and copy_if_new(connection, "event_versions", columns)):
        new = _upsert(connection, columns, parser)
    is_alone = bool(run.scope) and not siblings
    return [
        own._replace(is_first=is_alone and own.has_own_id, is_new=bool(marks) and own.key in new)
        for own in identities
    ]


def stored_keys(
    connection: Connection, run: Run, events: Sequence[Event], parser: str
) -> list[bytes | None]:
    """Give each event's key if it is stored as it is, parsed, and the latest with its id.

    Such an event need not be cleaned or stored again.
    """
    ids = [storable(event.id[:LONGEST_ID]) for event in events]
    keys: list[bytes | None] = [None] * len(events)
    for row, key, cleaned, account in connection.exec_driver_sql(
        _LATEST_WITH_ID, (ids, run.source, parser_code(parser))
    ).all():
        event = events[row]
        own = identify_event(run, event, cleaned or event.description).key
        if own.hex() == key and event.account in (None, account) and not event.problem:
            keys[row] = own
    return keys


def count_as_read(connection: Connection, run: Run, keys: Sequence[bytes]) -> None:
    """Give stored events this run as their last, so that its other rows do not replace them."""
    connection.exec_driver_sql(
        "update event_versions set last_run = %(run)s "
        "where event_key = any(%(keys)s::uuid[]) and last_run < %(run)s",
        {"run": run.id, "keys": uuid_array(keys)},
    )


def _upsert(connection: Connection, columns: dict[str, Any], parser: str) -> set[bytes]:
    """Store events of which some are stored already, and give the keys of the others."""
    # Words alone never take the place of a whole parse.
    update = _UPDATE.format("stored" if parser.startswith(WORDS_ONLY) else "excluded")
    try:
        with connection.begin_nested():
            upsert(connection, "event_versions", columns, "event_key", update)
    except IntegrityError, OperationalError:  # another load has just stored a sibling
        upsert(connection, "event_versions", columns | {"is_first": None}, "event_key", update)
    query = (
        "select event_key from unnest(%s::uuid[]) given, lateral (select event_key, stored_at "
        "from event_versions where event_key = given offset 0) e where stored_at = now()"
    )
    (keys,) = fetch_columns(connection, query, [uuid_array(columns["event_key"])], ["V16"])
    return set(keys.tolist())


def _siblings(
    connection: Connection, run: Run, identities: Sequence[EventIdentity]
) -> dict[int, list[Row]]:
    """Fetch, by row, the stored versions of each event, the oldest first."""
    values = {
        "source": run.source,
        "ids": [own.id for own in identities],
        "branches": "{" + ",".join(own.branch.hex() or "null" for own in identities) + "}",
        "keys": uuid_array(own.key for own in identities),
    }
    found = defaultdict(list)
    for sibling in connection.exec_driver_sql(_SIBLINGS, values):
        found[sibling.row].append(sibling)
    return found


def _subject(event: Event, own: EventIdentity, siblings: Sequence[Row]) -> bytes:
    """Give the subject of a stored version with the same text or the same row, if there is one.

    So an event keeps its subject when its row is read again with other columns as the text. So does
    a mail that was stored before it had a `reply_to`, whose text may be decoded better today.
    """
    description, date = text_hash(storable(event.description)), event.fields.get("date", "")
    same = (
        [s for s in siblings if bytes(s.key) == own.key and not own.has_own_id]
        or [s for s in siblings if bytes(s.description_hash) == description]
        or [s for s in siblings if s.old_mails_date == date]
        or [s for s in siblings if s.cells_hash and bytes(s.cells_hash) == event.cells_hash]
    )
    return bytes(same[0].subject) if same else own.subject


def _cells_hash(event: Event) -> bytes | None:
    """None for a row of an id and a single text, which can be read in only one way."""
    return event.cells_hash if event.fields or "\n" in event.description else None
