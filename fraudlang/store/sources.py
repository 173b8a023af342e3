"""The names that records are stored under."""

from pathlib import Path

from sqlalchemy import Connection, Row

from fraudlang.errors import FraudlangError

STDIN = "stdin"
LONGEST_NAME = 200


def all_sources(connection: Connection) -> list[str]:
    return list(connection.exec_driver_sql("select source from sources order by 1").scalars())


def event_sources(connection: Connection) -> list[str]:
    """List the sources that hold texts."""
    return list(
        connection.exec_driver_sql(
            "select source from sources s "
            "where exists (select from event_versions where source = s.source offset 0) order by 1"
        ).scalars()
    )


def check_source(connection: Connection, source: str) -> None:
    if source not in (known := all_sources(connection)):
        listed = f"The sources are: {', '.join(map(repr, known[:30]))}." if known else ""
        raise FraudlangError(f"There is no source {source!r}. {listed or 'Nothing is stored.'}")


def choose_source(record_id: str, holders: set[str], asked: str | None) -> str:
    """Choose among the sources that hold an id, and never on a guess."""
    if not holders:
        raise FraudlangError(f"No stored event has the id {record_id!r}.")
    if asked in holders or (asked is None and len(holders) == 1):
        return asked or min(holders)
    problem = "is in several sources" if asked is None else f"is not in the source {asked!r}"
    listed = ", ".join(map(repr, sorted(holders)[:30]))
    raise FraudlangError(f"The id {record_id!r} {problem}. Give --source with one of: {listed}.")


def check_name(name: object) -> None:
    if not (isinstance(name, str) and 0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise FraudlangError(f"--source takes a name of 1 to {LONGEST_NAME} printable characters.")


def add_source(connection: Connection, name: str, path: str | None, *, is_named: bool) -> Row:
    """Give the source of this name, which is added if it is new."""
    if is_named:
        check_name(name)
    values = {"name": name, "path": path, "is_named": is_named}
    return connection.exec_driver_sql(
        "insert into sources (source, path, is_named) select %(name)s, %(path)s, %(is_named)s "
        "where not exists (select from sources where source = %(name)s) on conflict do nothing; "
        "select * from sources where source = %(name)s",
        values,
    ).one()


def name_after(connection: Connection, path: str) -> Row:
    """Name a source after a file, with as many folders as tell it from others of that name."""
    if "://" in path:
        return add_source(connection, path[-LONGEST_NAME:], path, is_named=False)
    parts = Path(path).parts
    for first in reversed(range(len(parts))):
        found = add_source(connection, Path(*parts[first:]).as_posix(), path, is_named=False)
        if found.path == path:
            break
    return found
