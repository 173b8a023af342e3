"""The schema, as Alembic migrations, and the step that brings a database up to date."""

from pathlib import Path

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError

SCHEMA = "fraudlang"
_FOLDER = Path(__file__).parent


def ensure_current(connection: Connection) -> None:
    """Migrate in one transaction, so that a killed upgrade changes nothing."""
    revisions = sorted(file.name[:4] for file in _FOLDER.glob("versions/[0-9]*.py"))
    if _stored_revision(connection) == revisions[-1]:
        return  # the usual case, which is spared Alembic's import
    connection.exec_driver_sql(f"select pg_advisory_xact_lock(hashtext('{SCHEMA} schema'))")
    if (found := _stored_revision(connection)) not in (None, *revisions):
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

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")


def _stored_revision(connection: Connection) -> str | None:
    tables = connection.exec_driver_sql(
        f"select 1 from pg_tables where schemaname = '{SCHEMA}' and tablename = 'alembic_version'"
    )
    if not tables.all():
        return None
    return connection.exec_driver_sql(f"select version_num from {SCHEMA}.alembic_version").scalar()
