"""Work the live queue: take the next record, keep it, skip it or hand it to the leads."""

from typing import Any

from sqlalchemy import Connection, Row

from fraudlang.jobs.judging import Conflict, is_unseen, refuse_unknown
from fraudlang.language.cleaning import clean
from fraudlang.store import claims, spot_checks, suggestions
from fraudlang.store.claims import Desk
from fraudlang.store.connection import Store
from fraudlang.store.matching import Name, find_records
from fraudlang.store.records import Version
from fraudlang.store.sources import all_sources
from fraudlang.store.verdict_log import standing_entries
from fraudlang.store.verdicts import lock_and_find
from fraudlang.web.items import LONGEST_HEADLINE, cut
from fraudlang.web.records import record_items

SPOT_CHECK_EVERY = 10  # turns of a reviewer, however long the queue is
_LISTED = 30
_IN_LIST = ("source", "id", "key", "score", "risk", "action", "holder")


def take_next(store: Store, desk: Desk, wanted: Name | None = None) -> dict[str, Any]:
    """Claim the `wanted` record, or else the next one. `holder` is who has the wanted one."""
    with store.begin() as connection:
        record = next(iter(find_records(connection, [wanted])[0]), None) if wanted else None
        claims.lock_claims(connection)
        holder = record and claims.claim(connection, desk.reviewer, record.subject)
        if holder != desk.reviewer:
            record = _next(connection, desk)
            claims.claim(connection, desk.reviewer, record.subject if record else None)
        return {
            "record": record and _described(connection, record),
            "holder": None if holder == desk.reviewer else holder,
        }


def _next(connection: Connection, desk: Desk) -> Row | None:
    """Choose the next record: escalations, a spot check if due, the riskiest, then suggestions."""
    if desk.is_lead and (rows := claims.escalated(connection, desk, 1, free=True)):
        return rows[0]
    is_due = (claims.turn_of(connection, desk.reviewer) + 1) % SPOT_CHECK_EVERY == 0
    if is_due and (record := spot_checks.draw(connection, desk)):
        return record
    if rows := claims.highest(connection, desk, 1, free=True):
        return rows[0]
    return suggestions.next_offered(connection, desk) or spot_checks.draw(connection, desk)


def _described(connection: Connection, record: Row) -> dict[str, Any]:
    return {
        **{name: getattr(record, name) for name in ("source", "id", "key")},
        "is_spot_check": spot_checks.was_drawn(connection, record.subject),
        "is_suggested": suggestions.is_offered(connection, record.subject),
    }


def renew(store: Store, reviewer: str, name: Name) -> str:
    """Keep a claim, or take it again if it has lapsed. Name who has the record now."""
    with store.begin() as connection:
        subject = _find(connection, name).subject
        claims.lock_claims(connection)
        return claims.claim(connection, reviewer, subject)


def skip(store: Store, reviewer: str, name: Name) -> None:
    """Leave a record to the others."""
    with store.begin() as connection:
        subject = _find(connection, name).subject
        claims.save_skip(connection, reviewer, subject)
        claims.release(connection, reviewer, [subject])


def escalate(store: Store, reviewer: str, name: Name, seen: int | None, note: str | None) -> None:
    """Hand a record to the leads, unless it has been judged since the reviewer saw it."""
    with store.begin() as connection:
        refuse_unknown([name], found := lock_and_find(connection, [name]))
        record = found[0][0]
        entry = standing_entries(connection, [record.subject]).get(record.subject)
        if is_unseen(entry, seen):
            raise Conflict([{"source": name.source, "id": name.id, "verdict": entry}])
        claims.save_escalation(connection, record, reviewer, note, seen)
        claims.release(connection, reviewer, [record.subject])


def overview(store: Store, desk: Desk) -> dict[str, Any]:
    """Count the queue, and list its head with who has each record open."""
    with store.begin() as connection:
        escalated = claims.escalated(connection, desk, _LISTED, free=False) if desk.is_lead else []
        rows = [*escalated, *claims.highest(connection, desk, _LISTED, free=False)]
        return {
            "counts": claims.counts(connection, desk),
            "suggested": suggestions.count_offered(connection, desk),
            "sources": sorted(all_sources(connection)),
            "records": [
                {name: getattr(row, name) for name in _IN_LIST}
                | {"headline": headline, "is_escalated": row in escalated}
                for row, headline in zip(rows, _headlines(connection, rows), strict=True)
            ],
        }


def _headlines(connection: Connection, rows: list[Row]) -> list[str]:
    """Give a text's first words, or a table row's main reasons."""
    versions = [Version(row.source, row.id, row.key) for row in rows if not row.is_text]
    reasons = {item["key"]: item["headline"] for item in record_items(connection, versions)}
    return [cut(reasons.get(row.key) or clean(row.opening or ""), LONGEST_HEADLINE) for row in rows]


def _find(connection: Connection, name: Name) -> Row:
    refuse_unknown([name], found := find_records(connection, [name]))
    return found[0][0]
