"""The marks of stored events, and the campaigns that they form."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Engine

from fraudlang.arrays import Booleans, Integers
from fraudlang.linking.campaigns import Campaigns, Marks
from fraudlang.store.copying import copy_into, encode_rows, upsert
from fraudlang.store.parses import find_parses, hash_list
from fraudlang.text.parsing.parse import Parse

_EVENTS_PER_FETCH = 500
_ANALYSE_FROM = 500  # members


class Marked(NamedTuple):
    """Every current event that has marks, in the order of their keys."""

    keys: list[bytes]
    marks: list[Marks]
    fraud: Booleans


def save_marks(connection: Connection, keys: Sequence[bytes], marks: Sequence[Marks]) -> None:
    rows = [(key, m.sketch, "\n".join(m.contacts)) for key, m in zip(keys, marks, strict=True)]
    upsert(connection, "event_marks", "event_key, sketch, contacts", rows, "do nothing")


def unmarked_events(store: Engine) -> Iterator[dict[bytes, Parse]]:
    """The parses of events that other commands stored, in batches and by key."""
    with store.connect() as connection:
        waiting = connection.exec_driver_sql(
            "select uuid_send(event_key) from events e where text_hash is not null "
            "and not exists (select from event_marks m where m.event_key = e.event_key)"
        )
        keys = [bytes(key) for key in waiting.scalars()]
    for start in range(0, len(keys), _EVENTS_PER_FETCH):
        with store.connect() as connection:
            rows = connection.exec_driver_sql(
                "select uuid_send(event_key), parser, text from event_versions "
                "join parses using (text_hash, parser) where event_key = any(%s::uuid[])",
                (hash_list(keys[start : start + _EVENTS_PER_FETCH]),),
            ).all()
            parses = {
                parser: find_parses(connection, [r[2] for r in rows if r[1] == parser], parser)
                for parser in {row[1] for row in rows}
            }
        yield {bytes(key): parses[parser][text] for key, parser, text in rows}


def load_marks(connection: Connection) -> Marked:
    """Other runs wait until this transaction ends, so that they build on its campaigns."""
    connection.exec_driver_sql("lock table event_versions in row exclusive mode")  # for `forget`
    connection.exec_driver_sql("lock table campaign_members in share row exclusive mode")
    # One id with one text in two overlapping exports is one event, and no campaign.
    rows = connection.exec_driver_sql(
        "select uuid_send(event_key), sketch, contacts, label is true from ("
        "select event_key, e.label, rank() over (partition by e.event_id, e.text_hash "
        "order by v.last_run desc) as age from events e join event_versions v using (event_key)"
        ") e join event_marks using (event_key) where age = 1 or label order by event_key"
    ).all()
    return Marked(
        [bytes(row[0]) for row in rows],
        [Marks(row[1] and bytes(row[1]), row[2].split("\n") if row[2] else []) for row in rows],
        np.array([row[3] for row in rows], bool),
    )


def save_campaigns(
    connection: Connection, keys: list[bytes], campaigns: Campaigns, first: Sequence[int]
) -> Integers:
    """Each event's campaign number, or 0. New campaigns are numbered in the order of `first`."""
    stored = {
        bytes(key): (number, digest)
        for key, number, digest in connection.exec_driver_sql(
            "select uuid_send(event_key), campaign, digest from campaign_members"
        )
    }
    before = np.array([stored.get(key, (0, 0))[0] for key in keys], int)
    highest = max((number for number, _ in stored.values()), default=0)
    numbers = _numbers(campaigns.groups, before, highest, first)
    number_of = numbers.tolist()
    ties = defaultdict(list)
    for this, that, kind, detail in campaigns.ties:
        ties[number_of[this]].append((keys[this], keys[that], kind, detail))
    digests = {number: _digest(own) for number, own in ties.items()}
    members = {key: (n, digests[n]) for key, n in zip(keys, number_of, strict=True) if n}
    stale = hash_list(key for key, entry in stored.items() if members.get(key) != entry)
    fresh = [(key, *entry) for key, entry in members.items() if stored.get(key) != entry]
    # A member that was forgotten and has come back needs its ties again.
    changed = {number for _, number, _ in fresh}
    rewritten = hash_list(key for key, (number, _) in members.items() if number in changed)
    connection.exec_driver_sql(
        "delete from campaign_members where event_key = any(%(stale)s::uuid[]); "
        "delete from campaign_ties where event_key in "
        "(select unnest(%(stale)s::uuid[] || %(rewritten)s::uuid[]))",
        {"stale": stale, "rewritten": rewritten},
    )
    cursor: Any = connection.connection.cursor()
    with cursor:
        copy_into(cursor, "campaign_members", "event_key, campaign, digest", encode_rows(fresh))
        rows = encode_rows(tie for number in changed for tie in ties[number])
        copy_into(cursor, "campaign_ties", "event_key, other_key, kind, detail", rows)
    if len(fresh) >= _ANALYSE_FROM:
        connection.exec_driver_sql("analyze (skip_locked) campaign_members, campaign_ties")
    return numbers


def _numbers(groups: Integers, before: Integers, highest: int, first: Sequence[int]) -> Integers:
    """A campaign keeps its number as it grows. Campaigns that merge take the lowest."""
    sizes = np.bincount(groups)
    numbers, taken = np.zeros(len(sizes), int), set()
    kept = (before > 0) & (sizes[groups] > 1)
    for number, group in sorted(
        set(zip(before[kept].tolist(), groups[kept].tolist(), strict=True))
    ):
        if not numbers[group] and number not in taken:
            numbers[group] = number
            taken.add(number)
    for group in dict.fromkeys([*groups[list(first)].tolist(), *groups.tolist()]):
        if sizes[group] > 1 and not numbers[group]:
            numbers[group] = highest = highest + 1
    return numbers[groups]


def _digest(ties: list[tuple[bytes, bytes, str, str]]) -> int:
    joined = b"".join([this + that + detail.encode() for this, that, _, detail in ties])
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), signed=True)
