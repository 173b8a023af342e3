"""The latest retraining of each served model, where every worker can see it."""

from typing import Any

from sqlalchemy import Connection

_SILENCE = "15 seconds"  # after which one that should be running is taken for dead
_IS_DEAD = f"r.state = 'running' and r.seen_at < clock_timestamp() - interval '{_SILENCE}'"
_OWN = "where attempt = %(attempt)s and state = 'running'"


def claim(connection: Connection, name: str, author: str) -> str | None:
    """Begin an attempt and give its key, unless another is running."""
    return connection.exec_driver_sql(
        f"""
        insert into retrainings as r (name, attempt, author, state)
        values (%s, gen_random_uuid(), %s, 'running')
        on conflict (name) do update set attempt = excluded.attempt, author = excluded.author,
            state = 'running', started_at = now(), seen_at = now(), version = null, problem = null
        where r.state <> 'running' or {_IS_DEAD}
        returning attempt::text
        """,
        (name, author),
    ).scalar()


def keep_alive(connection: Connection, attempt: str) -> bool:
    """Note that an attempt still runs. False if it has ended, or was stopped or replaced."""
    query = f"update retrainings set seen_at = now() {_OWN}"
    return connection.exec_driver_sql(query, {"attempt": attempt}).rowcount > 0


def finish(
    connection: Connection,
    attempt: str,
    state: str,
    version: str | None = None,
    problem: str | None = None,
) -> None:
    """Store how an attempt ended, unless that is known already."""
    connection.exec_driver_sql(
        "update retrainings set state = %(state)s, version = %(version)s, problem = %(problem)s, "
        f"seen_at = now() {_OWN}",
        {"attempt": attempt, "state": state, "version": version, "problem": problem},
    )


def stop(connection: Connection, name: str) -> None:
    query = "update retrainings set state = 'stopped' where name = %s and state = 'running'"
    connection.exec_driver_sql(query, (name,))


def latest(connection: Connection, name: str) -> dict[str, Any] | None:
    found = connection.exec_driver_sql(
        f"""
        select author, started_at, version,
            case when {_IS_DEAD} then 'failed' else state end as state,
            case when {_IS_DEAD} then 'The service went down.' else problem end as problem
        from retrainings r where name = %s
        """,
        (name,),
    ).first()
    return found._asdict() if found else None
