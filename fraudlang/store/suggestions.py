"""The stored events that a model could be taught with, and those that it has asked for."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Row

from fraudlang.store.claims import IS_FREE, NOT_ESCALATED, Desk
from fraudlang.store.copying import upsert
from fraudlang.store.identity import EventIdentity
from fraudlang.store.runs import Run

# One path, or standard input, may have carried the events of other models too.
IS_MODELS_OWN = """(
    o.is_named or %(runs)s::bigint[] is null or exists (
        select from unlabelled_rows where subject = e.subject and run_id = any(%(runs)s::bigint[])
        offset 0
    ) or exists (
        select from scores_of_event(e.source, e.event_id, e.event_key) join models using (model_id)
        where model = any(%(relatives)s::text[]) offset 0
    )
)"""
_UNJUDGED = f"""
    event_history e join sources o using (source)
    where source = any(%(sources)s) and label is null and text_hash is not null and {IS_MODELS_OWN}
        and not exists (select from file_labels where subject = e.subject offset 0)
        and not exists (select from later_versions(e.event_key))
"""
_LATEST = """
    select e.source, event_id, event_key::text as key, subject::text, description, fields, columns,
        moment, null as status
    from (
        select distinct on (last_run, subject) event_key from {events}
        order by last_run desc, subject, event_key limit %(count)s
    ) chosen join event_versions e using (event_key) left join runs on run_id = last_run
    order by subject, last_run, event_key
"""
_OFFERED = """
    (select * from suggestions where place is not null) w
    where coalesce(source = %(source)s, true) and coalesce(%(is_text)s, true)
        and not exists (
            select from standing_verdicts where subject = w.subject and label is not null offset 0
        )
        and not exists (select from file_labels where subject = w.subject offset 0)
"""


class Scope(NamedTuple):
    """The events of a model: in these sources, those of its training runs or that it scored."""

    sources: list[str]
    runs: list[int] | None  # None for all of the sources' events
    relatives: list[str]  # the names of its versions


def save_unlabelled(connection: Connection, run: Run, identities: Sequence[EventIdentity]) -> None:
    """Note the rows of a training file that had no label."""
    if subjects := list({own.subject for own in identities}):
        columns = {"subject": subjects, "run_id": run.id}
        upsert(connection, "unlabelled_rows", columns, "subject, run_id", mostly_new=True)


def unjudged_events(connection: Connection, scope: Scope, count: int) -> list[Row]:
    """Fetch the latest events that have a text and no label, each once."""
    return _latest(connection, _UNJUDGED, scope, count)


def judged_events(connection: Connection, scope: Scope, count: int) -> list[Row]:
    """Fetch the latest events that have a verdict."""
    events = "event_history where source = any(%(sources)s) and verdict is not null"
    return _latest(connection, events, scope, count)


def _latest(connection: Connection, events: str, scope: Scope, count: int) -> list[Row]:
    query = _LATEST.format(events=events)
    rows = connection.exec_driver_sql(query, scope._asdict() | {"count": count})
    return list({row.subject: row for row in rows}.values())


def count_pool(connection: Connection, scope: Scope) -> Row:
    """Count the unlabelled rows of training files, and those with neither verdict nor score."""
    query = f"""
        select (
            select count(*) from unlabelled_rows join runs using (run_id)
            where source = any(%(sources)s) and coalesce(run_id = any(%(runs)s::bigint[]), true)
        ), count(distinct subject) from {_UNJUDGED}
            and subject in (select subject from unlabelled_rows)
            and not exists (select from scores_of_event(e.source, e.event_id, e.event_key))
    """
    return connection.exec_driver_sql(query, scope._asdict()).one()


def offer(connection: Connection, model: str, relatives: list[str], rows: Sequence[Row]) -> None:
    """Put these events in the live queue, in place of those that the model asked for before."""
    connection.exec_driver_sql(
        """
        select lock_records();
        update suggestions set place = null where place is not null and model = any(%(relatives)s);
        insert into suggestions
        select subject, source, event_id, event_key, %(model)s, place
        from unnest(%(keys)s::uuid[]) with ordinality given (event_key, place)
        join event_versions using (event_key)
        on conflict (subject) do update set (source, record_id, key, model, place)
            = (excluded.source, excluded.record_id, excluded.key, excluded.model, excluded.place)
        """,
        {"model": model, "relatives": [model, *relatives], "keys": [row.key for row in rows]},
    )


def next_offered(connection: Connection, desk: Desk) -> Row | None:
    """Give the first suggested event that this reviewer may take."""
    query = (
        "select source, record_id as id, key::text, subject::text "
        f"from {_OFFERED} and {NOT_ESCALATED} and {IS_FREE} order by place, subject limit 1"
    )
    return connection.exec_driver_sql(query, desk._asdict()).first()


def count_offered(connection: Connection, desk: Desk) -> int:
    query = f"select count(*) from {_OFFERED} and {NOT_ESCALATED}"
    return connection.exec_driver_sql(query, desk._asdict()).scalar_one()


def is_offered(connection: Connection, subject: str) -> bool:
    query = "select exists (select from suggestions where subject = %s and place is not null)"
    return connection.exec_driver_sql(query, (subject,)).scalar_one()
