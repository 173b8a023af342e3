"""Keep the review queue's index as short as the queue, however many records have been through it.

The view `waiting` says what is in the queue. It looks only at scores whose `queued_in` is set.
"""

from collections.abc import Sequence

from sqlalchemy import Connection

from fraudlang.store.row_unpacking import unpack_flagged

_QUEUED = "select ctid, * from scores where queued_in is not null and"
_FLAGGED = "is_flagged(ruling, coalesce(store_risk, score), threshold)"
_REQUEUE = f"""
    update scores s set queued_in = case when {_FLAGGED} then source end
    from models m, sources o
    where (m.model_id, o.source_id) = (s.model_id, s.source_id)
        and {_FLAGGED} <> (queued_in is not null) and
"""


def trim_records(connection: Connection, source_id: int, ids: list[str]) -> None:
    # The queue's indexes are kept from the planner here. If the queue was empty when it was last
    # analysed, it takes them to be free, and would read one whole for each record.
    found = "select ctid, * from scores where source_id = %s and record_id = id offset 0"
    queued = (
        f"select s.* from unnest(%s::text[]) id, lateral ({found}) s where queued_in is not null"
    )
    _trim(connection, f"({queued})", ids, source_id)


def trim_subjects(connection: Connection, subjects: list[str]) -> None:
    found = f"{_QUEUED} subject = given offset 0"
    _trim(connection, f"unnest(%s::uuid[]) given, lateral ({found})", subjects)


def trim_source(connection: Connection, source: str) -> None:
    _trim(connection, f"({_QUEUED} queued_in = %s)", source)


def requeue_subjects(connection: Connection, subjects: list[str]) -> None:
    """Bring back records whose verdicts were withdrawn."""
    connection.exec_driver_sql(f"{_REQUEUE} subject = any(%s::uuid[])", (subjects,))


def requeue_models(connection: Connection, model_ids: Sequence[int]) -> None:
    """Queue by these models' new thresholds."""
    unpack_flagged(connection, model_ids)
    connection.exec_driver_sql(f"{_REQUEUE} s.model_id = any(%s::integer[])", (model_ids,))
    _trim(connection, f"({_QUEUED} model_id = any(%s::integer[]))", model_ids)


def _trim(connection: Connection, scores: str, *values: object) -> None:
    """Drop from the index those of `scores` that wait no more, apart from any that are locked."""
    connection.exec_driver_sql(
        f"""
        update scores set queued_in = null where ctid = any (array(
            select ctid from scores where ctid = any (array(
                select s.ctid from {scores} s where not exists (
                    select from unsettled w
                    where (w.subject, w.source_id, w.id, w.key, w.model_id)
                        = (s.subject, s.source_id, s.record_id, s.key, s.model_id)
                    offset 0
                )
            ))
            for no key update skip locked
        ))
        """,
        values,
    )
