"""Read the log of verdicts: what stands, what can be taken back, and what is new to a backend."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row

SITE = "site"  # the origin of a verdict that a reviewer gave on the site
UNDO = "undo"  # the origin of an entry that takes a verdict back, or restores the one before it

_AFTER = """
    select verdict_id as number, source, record_id as id, key::text, account, label, reviewer,
        reason, note, given_at
    from verdicts v
    where verdict_id > %s and origin <> 'training file'
        -- One that came in after a later one never stood, and nobody may act on it.
        and not exists (
            select from verdicts e
            where e.subject = v.subject and e.verdict_id < v.verdict_id and e.given_at > v.given_at
                and e.origin <> 'training file'
            offset 0
        )
    order by verdict_id limit %s
"""
_STANDING = """
    select given::text, v.* from unnest(%s::uuid[]) given, lateral (
        select verdict_id as number, s.label, reviewer, reason, note, given_at
        from standing_verdicts s join verdicts using (verdict_id) where s.subject = given offset 0
    ) v
"""
_TAKE_ACT = f"""
    with taken as (delete from undoable where (reviewer, act) = (%s, %s) returning *)
    select v.source, v.record_id as id, v.key::text, v.account, v.subject::text,
        -- A later verdict that was itself taken back leaves a copy of this one standing.
        now.verdict_id = v.verdict_id or now.origin = '{UNDO}'
            and (now.reviewer, now.label) is not distinct from (v.reviewer, v.label) as stands,
        now.reviewer as last_reviewer, b.label, b.reviewer, b.reason, b.note
    from taken join verdicts v using (verdict_id)
    join standing_verdicts s on s.subject = v.subject
    join verdicts now on now.verdict_id = s.verdict_id
    left join verdicts b on b.verdict_id = taken.before
    order by v.verdict_id
"""


def entries_after(connection: Connection, number: int, limit: int) -> Sequence[Row]:
    """Writers take turns, so no entry can still appear below one that has been read."""
    return connection.exec_driver_sql(_AFTER, (number, limit)).all()


def standing_entries(connection: Connection, subjects: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Give the entry that stands for each subject that has one. A withdrawal has no label."""
    rows = connection.exec_driver_sql(_STANDING, (list(subjects),)).mappings()
    return {row["given"]: {n: row[n] for n in row if n != "given"} for row in rows}


def save_act(connection: Connection, reviewer: str, before: dict[int, int | None]) -> None:
    """Note verdicts that were given at once, each by its number with that of the one before."""
    connection.exec_driver_sql(
        "insert into undoable select number, %s, %s, before "
        "from unnest(%s::bigint[], %s::bigint[]) given (number, before)",
        (reviewer, min(before), list(before), list(before.values())),
    )


def last_act(connection: Connection, reviewer: str) -> int | None:
    query = "select max(act) from undoable where reviewer = %s"
    return connection.exec_driver_sql(query, (reviewer,)).scalar()


def take_act(connection: Connection, reviewer: str, act: int) -> Sequence[Row]:
    """Use up an act. Give its records, whether its verdicts stand, and what stood before them."""
    return connection.exec_driver_sql(_TAKE_ACT, (reviewer, act)).all()
