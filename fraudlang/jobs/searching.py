"""Search the whole store for a phrase, a page of results at a time."""

import time
from collections.abc import Iterator
from typing import Any, get_args

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError
from fraudlang.store.connection import Store
from fraudlang.store.groups import known_accounts
from fraudlang.store.records import Version, versions_with_id
from fraudlang.store.search import Place, Stage, Step, pattern_of, scan_packs, scan_records
from fraudlang.store.search_cells import scan_cells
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
        for version in versions_with_id(connection, id, None):
            record = (
                (version.source, id, version.is_text)
                if version.has_own_id
                else (version.source, version.key)
            )
            latest.setdefault(record, Version(*version[:3]))
    return list(latest.values())[:PAGE]


def _scan(
    connection: Connection, phrase: str, after: Place, shown: list[Version]
) -> tuple[dict[Version, Any], int, Place | None]:
    deadline, read = time.monotonic() + SECONDS, 0
    passages: dict[Version, Any] = {}
    for step in _steps(connection, pattern_of(phrase), after):
        read += step.read
        if step.version and step.version not in shown:
            passages.setdefault(step.version, step.passage)
        if len(passages) == PAGE or time.monotonic() > deadline:
            return passages, read, step.place
    return passages, read, None


def _steps(connection: Connection, pattern: str, after: Place) -> Iterator[Step]:
    stages = get_args(Stage)
    for place in (after, *map(Place, stages[stages.index(after.stage) + 1 :])):
        scan = {"packs": scan_packs, "cells": scan_cells}.get(place.stage, scan_records)
        yield from scan(connection, pattern, place)
