"""The schema: tables in Alembic migrations, and the current views and functions in `views/`."""

import re
from pathlib import Path

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError

SCHEMA = "fraudlang"
_FOLDER = Path(__file__).parent

# For each named view, a statement that keeps its columns but frees the tables under it.
_DETACH_VIEWS = f"""
    select format('create or replace view %%I as select %%s', relname, string_agg(
        format('null::%%s %%s as %%I', format_type(atttypid, atttypmod),
            'collate ' || nullif(attcollation, 0)::regcollation, attname),
        ', ' order by attnum
    ))
    from pg_class c join pg_attribute on attrelid = c.oid
    where relnamespace = '{SCHEMA}'::regnamespace and relkind = 'v' and relname = any(%s)
    group by relname
"""


def ensure_current(connection: Connection) -> None:
    """Migrate in one transaction, so that a killed upgrade changes nothing."""
    revisions = sorted(file.name[:4] for file in _FOLDER.glob("versions/[0-9]*.py"))
    if _stored_revision(connection) == revisions[-1]:
        return  # the usual case, which is spared Alembic's import
    connection.exec_driver_sql(f"select pg_advisory_xact_lock(hashtext('{SCHEMA} schema'))")
    if (found := _stored_revision(connection)) == revisions[-1]:
        return
    if found not in (None, *revisions):
        raise FraudlangError(
            f"The database has schema {found}, from a newer fraudlang. Upgrade fraudlang."
        )
    # Asked first, since even `if not exists` needs a right that the schema's owner may lack.
    if not connection.exec_driver_sql(
        f"select 1 from pg_namespace where nspname = '{SCHEMA}'"
    ).all():
        connection.exec_driver_sql(f"create schema {SCHEMA}")

    from alembic import command
    from alembic.config import Config

    views = "\n".join(file.read_text("utf-8") for file in sorted(_FOLDER.glob("views/*.sql")))
    names = re.findall(r"create or replace view (\w+)", views)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    for statement in connection.exec_driver_sql(_DETACH_VIEWS, (names,)).scalars().all():
        connection.exec_driver_sql(statement)
    command.upgrade(config, "head")
    run_script(connection, views)
    if found:
        connection.exec_driver_sql("analyze scores, event_versions, standing_verdicts, file_labels")


def run_script(connection: Connection, script: str) -> None:
    """Run SQL statements in which `%` is just a character."""
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})


def _stored_revision(connection: Connection) -> str | None:
    tables = connection.exec_driver_sql(
        f"select 1 from pg_tables where schemaname = '{SCHEMA}' and tablename = 'alembic_version'"
    )
    if not tables.all():
        return None
    return connection.exec_driver_sql(f"select version_num from {SCHEMA}.alembic_version").scalar()
