"""Open the store: the user's own Postgres, or else the embedded one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

import psycopg2
import sqlalchemy
from psycopg2.extensions import parse_dsn
from sqlalchemy import URL, Engine

from fraudlang.errors import FraudlangError
from fraudlang.postgres import EmbeddedServer, default_home
from fraudlang.store.schema import SCHEMA, ensure_current

URL_VARIABLE = "FRAUDLANG_DATABASE_URL"
_MOST_CONNECTIONS = 4


def own_server_url() -> URL | None:
    """The user's server, if they chose one. No part of a malformed URL is ever repeated."""
    given = os.environ.get(URL_VARIABLE, "").strip()
    if not given:
        return None
    try:
        url = sqlalchemy.make_url(given)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    # After a stray @, the rest of a password would pass for the host, which errors name.
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or given.count("@") > 1:
        raise FraudlangError(
            f"{URL_VARIABLE} must look like postgresql://user:password@host:5432/database. "
            "Percent-encode special characters in the password: @ is %40."
        )
    return url.set(drivername="postgresql+psycopg2")


def shown_url(url: URL) -> str:
    """The URL without its password."""
    query = {key: value for key, value in url.query.items() if "password" not in key}
    bare = URL.create("postgresql", url.username, None, url.host, url.port, url.database, query)
    return bare.render_as_string()


@contextmanager
def open_store(*, demo: bool = False) -> Iterator[Engine]:
    """An engine on an up-to-date schema. The demo has an embedded database to itself."""
    url = None if demo else own_server_url()
    with ExitStack() as stack, _explained_failures(url):
        engine = _own_engine(url) if url else _embedded_engine(demo, stack)
        stack.callback(engine.dispose)
        with engine.begin() as connection:
            ensure_current(connection)
        yield engine


def vacuum(store: Engine, tables: str) -> None:
    """Clear out dead rows and their index entries, waiting for nobody."""
    with store.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"vacuum (skip_locked, index_cleanup on) {tables}")


@dataclass(frozen=True)
class StoreAddress:
    """How another process reaches the store while this one holds it open."""

    own: URL | None = field(repr=False)
    embedded: str | None

    @classmethod
    def current(cls, *, demo: bool = False) -> Self:
        if not demo and (url := own_server_url()):
            return cls(url, None)
        return cls(None, EmbeddedServer(default_home()).url(_database(demo)))

    @contextmanager
    def join(self) -> Iterator[Engine]:
        """Starts no server and migrates nothing."""
        with ExitStack() as stack, _explained_failures(self.own):
            engine = _own_engine(self.own) if self.own else _socket_engine(self._reachable())
            stack.callback(engine.dispose)
            yield engine

    def _reachable(self) -> str:
        assert self.embedded
        if not os.access(parse_dsn(self.embedded)["host"], os.X_OK):
            raise FraudlangError(
                "The embedded database is private to one user of one machine, and an executor "
                f"cannot reach it. Set {URL_VARIABLE} to a server that they all can, or score "
                "with --no-store."
            )
        return self.embedded


def _database(demo: bool) -> str:
    return "demo" if demo else "fraudlang"


def _own_engine(url: URL) -> Engine:
    patience = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
    return _engine(url, connect_args=patience)


def _embedded_engine(demo: bool, stack: ExitStack) -> Engine:
    server = EmbeddedServer(default_home())
    stack.enter_context(server.running())
    return _socket_engine(server.url(_database(demo)))


def _socket_engine(address: str) -> Engine:
    return _engine("postgresql+psycopg2://", creator=lambda: psycopg2.connect(address))


def _engine(url: URL | str, **options: Any) -> Engine:
    engine = sqlalchemy.create_engine(
        url,
        pool_size=_MOST_CONNECTIONS,
        max_overflow=0,
        pool_timeout=3600,
        hide_parameters=True,
        use_native_hstore=False,
        **options,
    )
    sqlalchemy.event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: Any, _record: object) -> None:
    connection.set_client_encoding("UTF8")
    with connection.cursor() as cursor:
        cursor.execute(f"set search_path = {SCHEMA}, public; set jit = off")
    connection.commit()


@contextmanager
def _explained_failures(url: URL | None) -> Iterator[None]:
    try:
        yield
    except (psycopg2.Error, sqlalchemy.exc.DBAPIError) as error:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        if url and url.password:
            cause = cause.replace(url.password, "***")
        place = f"The database that {URL_VARIABLE} names" if url else "The embedded database"
        raise FraudlangError(
            f"{place} failed: {cause}. What was stored is intact: run the command again once "
            "that is mended."
        ) from None
