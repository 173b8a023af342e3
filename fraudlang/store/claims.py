"""Share out the queue: who has which record open, who skipped it, and what went to the leads."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Row

CLAIM_LASTS, SKIP_LASTS = 300, 8 * 3600  # seconds
MOST_COUNTED = 500  # exactly
_UNTIL = f"now() + interval '{CLAIM_LASTS} seconds'"
# Of a record `w`: no colleague has it open, and this reviewer has not skipped it.
IS_FREE = """
    not exists (
        select from claims
        where subject = w.subject and reviewer <> %(reviewer)s and until > now() offset 0
    ) and not exists (
        select from skips
        where (reviewer, subject) = (%(reviewer)s, w.subject) and until > now() offset 0
    )
"""
NOT_ESCALATED = "not exists (select from open_escalations where subject = w.subject offset 0)"
_ESCALATED = """(
    select e.source, record_id as id, e.key, e.subject, s.score, s.risk, s.action,
        coalesce(is_text, true) as is_text, e.reviewer, escalated_at
    from open_escalations e join sources o using (source) left join lateral (
        select is_text, score, coalesce(store_risk, score) as risk,
            action_of(flagged, is_blocked) as action
        from scores_of(o.source_id, e.record_id) where key = e.key
        order by last_run desc limit 1
    ) s on true  -- an event of a training file has no score
    where coalesce(e.source = %(source)s, true)
        and coalesce(coalesce(is_text, true) = %(is_text)s, true)
)"""
_SHOWN = """
    select source, id, key::text, subject::text, is_text, score, risk, action,
        (select left(description, 1000) from event_versions where event_key = w.key) as opening,
        (select reviewer from claims where subject = w.subject and until > now()) as holder
"""


class Desk(NamedTuple):
    """A reviewer, and the part of the queue that they work."""

    reviewer: str
    is_lead: bool = False
    source: str | None = None
    is_text: bool | None = None


def lock_claims(connection: Connection) -> None:
    """Choosing a record and claiming it are one step, for all workers and machines."""
    connection.exec_driver_sql("select pg_advisory_xact_lock(hashtext('fraudlang claims'))")


def highest(connection: Connection, desk: Desk, count: int, *, free: bool) -> Sequence[Row]:
    """Give the head of the queue: if `free`, of what this reviewer may take."""
    condition = f"{NOT_ESCALATED} and {IS_FREE if free else 'true'}"
    # Each side has an index in this order.
    heads = (f"({own} and {condition} order by risk desc limit {count})" for own in _sides(desk))
    query = f"{_SHOWN} from ({' union all '.join(heads)}) w order by risk desc limit {count}"
    return connection.exec_driver_sql(query, desk._asdict()).all()


def escalated(connection: Connection, desk: Desk, count: int, *, free: bool) -> Sequence[Row]:
    """Give the records that have waited longest for a lead: if `free`, for another than this."""
    condition = f"w.reviewer <> %(reviewer)s and {IS_FREE}" if free else "true"
    query = f"{_SHOWN} from {_ESCALATED} w where {condition} order by escalated_at limit {count}"
    return connection.exec_driver_sql(query, desk._asdict()).all()


def counts(connection: Connection, desk: Desk) -> dict[str, int]:
    """Count what waits. Past `MOST_COUNTED` its index is counted, which may hold a few more."""
    sides = " union all ".join(f"{own} and {NOT_ESCALATED}" for own in _sides(desk))
    query = f"""
        select case when own.count <= {MOST_COUNTED} then own.count else (
                select count(*) from scores where queued_in is not null
                    and coalesce(queued_in = %(source)s, true)
                    and coalesce(is_text = %(is_text)s, true)
            ) end as waiting,
            own.count <= {MOST_COUNTED} as is_exact,
            (select count(*) from {_ESCALATED} w) as escalated,
            (
                select count(*) from skips w where reviewer = %(reviewer)s and until > now()
                    and not exists (
                        select from standing_verdicts
                        where subject = w.subject and label is not null offset 0
                    )
            ) as skipped
        from (select count(*) from ({sides} limit {MOST_COUNTED + 1}) head) own
    """
    return dict(connection.exec_driver_sql(query, desk._asdict()).mappings().one())


def _sides(desk: Desk) -> list[str]:
    kinds = (True, False) if desk.is_text is None else (desk.is_text,)
    if desk.source is None:
        return [f"select * from queue w where is_text = {kind}" for kind in kinds]
    kind = "true" if desk.is_text is None else f"is_text = {desk.is_text}"
    return [f"select * from waiting w where source = %(source)s and {kind}"]


def claim(connection: Connection, reviewer: str, subject: str | None) -> str:
    """Take a record in place of the one held, unless a colleague has it. Name who has it now."""
    holder = connection.exec_driver_sql(
        """
        update claims set subject = null where subject = %(subject)s and until <= now();
        select reviewer from claims where subject = %(subject)s
        """,
        {"subject": subject},
    ).scalar()
    if holder in (None, reviewer):
        connection.exec_driver_sql(
            f"insert into claims values (%s, %s, {_UNTIL}) on conflict (reviewer) "
            "do update set subject = excluded.subject, until = excluded.until",
            (reviewer, subject),
        )
    return holder or reviewer


def release(connection: Connection, reviewer: str, subjects: Sequence[str]) -> None:
    """End the reviewer's turn, if their claim is on one of these."""
    connection.exec_driver_sql(
        "update claims set subject = null, turn = turn + 1 "
        "where reviewer = %s and subject = any(%s::uuid[])",
        (reviewer, list(subjects)),
    )


def turn_of(connection: Connection, reviewer: str) -> int:
    query = "select turn from claims where reviewer = %s"
    return connection.exec_driver_sql(query, (reviewer,)).scalar() or 0


def save_skip(connection: Connection, reviewer: str, subject: str) -> None:
    connection.exec_driver_sql(
        "delete from skips where reviewer = %(reviewer)s and until <= now(); "
        f"insert into skips values (%(reviewer)s, %(subject)s, now() + interval '{SKIP_LASTS} s') "
        "on conflict do nothing",
        {"reviewer": reviewer, "subject": subject},
    )


def clear_skips(connection: Connection, reviewer: str) -> None:
    connection.exec_driver_sql("delete from skips where reviewer = %s", (reviewer,))


def save_escalation(
    connection: Connection, record: Row, reviewer: str, note: str | None, over: int | None
) -> None:
    """A colleague's open escalation is kept, and this note is added to theirs."""
    if earlier := escalation_of(connection, record.subject):
        if not note or note in (earlier["note"] or ""):
            return
        note = "\n".join(filter(None, (earlier["note"], f"{reviewer}: {note}")))
        reviewer = earlier["reviewer"]
    connection.exec_driver_sql(
        "insert into escalations values (%s, %s, %s, %s, %s, %s, %s) on conflict (subject) "
        "do update set (reviewer, note, verdict_id, escalated_at) "
        "= (excluded.reviewer, excluded.note, excluded.verdict_id, now())",
        (record.subject, record.source, record.id, record.key, reviewer, note, over),
    )


def escalation_of(connection: Connection, subject: str) -> dict | None:
    query = "select reviewer, note, escalated_at from open_escalations where subject = %s"
    found = connection.exec_driver_sql(query, (subject,)).mappings().first()
    return dict(found) if found else None
