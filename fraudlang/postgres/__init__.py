"""A private Postgres server that starts on demand and stops when nobody needs it."""

from fraudlang.postgres.folder import default_home
from fraudlang.postgres.server import EmbeddedServer, ServerStatus

__all__ = ["EmbeddedServer", "ServerStatus", "default_home"]
