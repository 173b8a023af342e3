"""How stored records are told apart. These hashes are stored, so they must never change.

A record is its source and its id. Each version of it has a key, and a subject: what a verdict on
it is about. Sources that are named after files share one scope, so a subject outlasts a file name.
"""

import json
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Hashes
from fraudlang.records import Event
from fraudlang.store.copying import storable
from fraudlang.store.runs import Run

LONGEST_ID = 500  # an index entry holds about 2,700 bytes


class EventIdentity(NamedTuple):
    key: bytes
    id: str  # as it is stored
    branch: bytes  # which tells apart records whose stored ids are the same
    has_own_id: bool  # so that a later version replaces it
    subject: bytes
    fields: str  # as JSON
    is_first: bool = False  # where it is known that no other version is stored
    is_new: bool = False  # this transaction has stored it, with its marks


def text_hash(text: str) -> bytes:
    return sha256(text.encode()).digest()[:16]


def identify_event(run: Run, event: Event, text: str) -> EventIdentity:
    """`text` is the event's cleaned text."""
    cells = sorted((storable(name), storable(value)) for name, value in event.fields.items())
    fields, record = json.dumps(dict(cells)), f"{run.source}\0{len(event.id)}\0{event.id}"
    key = text_hash(f"{record}\0{fields}\0{text}\0{event.description}")
    name = id = storable(event.id[:LONGEST_ID])
    if not event.has_own_id:
        name = "\x1e" + "\x1e".join(map("=".join, cells))
    subject = text_hash(storable("\x1f".join((run.scope, name, event.description))))
    # A row number names another event tomorrow, so it replaces nothing and carries no verdict.
    if not (event.has_own_id and run.source_is_known):
        return EventIdentity(key, id, subject, False, subject, fields)
    branch = text_hash(record) if len(id) == LONGEST_ID else b""
    return EventIdentity(key, id, branch, True, subject, fields)


def scope_hash(scope: str) -> bytes:
    """Give the first half of the key of each table row in a scope."""
    return text_hash(scope)[:8]


def row_keys(run: Run, contents: Hashes) -> np.ndarray:
    """Each table row's key, which is also its subject, from the hash of its cells."""
    keys = np.empty((len(contents), 2), ">u8")
    keys[:, 0], keys[:, 1] = int.from_bytes(scope_hash(run.scope)), contents
    return keys


def account_subject(account: str) -> bytes:
    """What a verdict on an account is about."""
    return text_hash(f"\x1d{account}")
