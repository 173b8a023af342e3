"""Search the whole store for a phrase, a page of results at a time."""

import time
from typing import Any

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError
from fraudlang.store.connection import Store
from fraudlang.store.groups import known_accounts
from fraudlang.store.records import Version, versions_with_id
from fraudlang.store.search import Place, pattern_of, place_of, scan
from fraudlang.web.records import record_lines

PAGE = 50
SECONDS = 0.6  # after which a request answers with what it has


def search(store: Store, phrase: str, after: Place | None = None) -> dict[str, Any]:
    """Find records with that id, and then those that hold the phrase: events first, newest first.

    `next` is where to go on, and None once all is read. `read` counts this call's records.
    """
    if not phrase:
        raise FraudlangError("Type something to search for.")
    spellings = list(dict.fromkeys((phrase, phrase.upper(), phrase.lower())))
    with store.begin() as connection:
        exact = _with_id(connection, spellings)
        passages, read, place = _scan(connection, phrase, after or Place(), exact)
        found = record_lines(connection, list(passages))
        for line in found:
            line["passage"] = passages[Version(line["source"], line["id"], line["key"])]
        return {
            "accounts": [] if after else known_accounts(connection, spellings),
            "exact": [] if after else record_lines(connection, exact),
            "records": found,
            "read": read,
            "next": place and place._asdict(),
        }


def _with_id(connection: Connection, spellings: list[str]) -> list[Version]:
    """Give each record's latest version. The scan finds the others."""
    latest: dict[object, Version] = {}
    for id in spellings:
        for own in versions_with_id(connection, id, None):
            record = (own.source, id, own.is_text) if own.has_own_id else (own.source, own.key)
            latest.setdefault(record, Version(*own[:3]))
    return list(latest.values())[:PAGE]


def _scan(
    connection: Connection, phrase: str, place: Place, shown: list[Version]
) -> tuple[dict[Version, dict[str, str]], int, Place | None]:
    pattern, deadline = pattern_of(phrase), time.monotonic() + SECONDS
    passages: dict[Version, dict[str, str]] = {}
    read = 0
    while (rows := scan(connection, pattern, place)) or not place.in_rows:
        for row in rows:
            read += row.counts
            if row.found is None or (version := Version(*row[:3])) in shown:
                continue
            passages[version] = {n: getattr(row, n) for n in ("name", "before", "found", "after")}
            if len(passages) == PAGE:
                return passages, read, place_of(row)
        place = place_of(rows[-1]) if rows else Place(in_rows=True)
        if time.monotonic() > deadline:
            return passages, read, place
    return passages, read, None
