"""Alembic's entry point. `ensure_current` hands it the connection."""

from alembic import context

from fraudlang.store.schema import SCHEMA

context.configure(connection=context.config.attributes["connection"], version_table_schema=SCHEMA)
context.run_migrations()
