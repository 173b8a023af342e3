"""The store: the user's own Postgres, or else the embedded one."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg2
import psycopg2.errors
import sqlalchemy
from psycopg2.extensions import parse_dsn
from sqlalchemy import URL, Connection, Engine

from fraudlang.errors import FraudlangError, Unavailable
from fraudlang.postgres import EmbeddedServer, default_home
from fraudlang.store.passwords import MaskedUrl, without_passwords
from fraudlang.store.schema import SCHEMA, ensure_current

URL_VARIABLE = "FRAUDLANG_DATABASE_URL"
CONNECTIONS = 4
_PASSING = (
    psycopg2.OperationalError,
    psycopg2.InterfaceError,
    psycopg2.errors.InternalError_,  # such as a write that fails for a quota
)
# For each transaction and not the session, which a pooler would hand on to other clients.
_SETTINGS = f"set local search_path = {SCHEMA}, public; set local jit = off"


class Store:
    """Connects on first use, and may be shared between threads.

    Sent to another process, it reaches the same database, but starts and migrates nothing.
    """

    _engine: Engine | None
    _kept: dict[type, Any]

    def __init__(
        self,
        url: str | None = None,
        home: str | Path | None = None,
        demo: bool = False,
        connections: int = CONNECTIONS,
    ) -> None:
        self._connections = connections
        if url is not None and (home is not None or demo):
            raise FraudlangError("Give --url for your own server, or --home for the embedded one.")
        self._named_by = URL_VARIABLE if url is None else "--url"
        if url is None and home is None and not demo:
            url = os.environ.get(URL_VARIABLE, "").strip() or None
        self._own = None if url is None else _checked_url(url, self._named_by)
        self.demo, self.server, self._socket = demo, None, ""
        if self._own is None:
            folder = default_home() if home is None else Path(home).expanduser().absolute()
            self.server = EmbeddedServer(folder)
            self._socket = self.server.url("demo" if demo else "fraudlang")
        self._set_up(is_guest=False)

    @property
    def url(self) -> str:
        """The database's URL, without any password."""
        if not (url := self._own):
            return self._socket
        return without_passwords(url).set(drivername="postgresql").render_as_string()

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        """Open a transaction, which is committed unless the block fails."""
        with self._explained_failures(), self._connected().begin() as connection:
            connection.exec_driver_sql(_SETTINGS)
            yield connection

    @contextmanager
    def as_one(self) -> Iterator[Store]:
        """Give a store for one thread, all of whose transactions are one."""
        with self.begin() as connection:
            yield _OneTransaction(connection, self._kept)

    def maintain(self, command: str, *tables: str) -> None:
        """Run a command such as `vacuum`, which no transaction may hold."""
        with self._explained_failures(), self._connected().connect() as connection:
            names = ", ".join(f"{SCHEMA}.{table}" for table in tables)
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(f"{command} {names}")

    def check(self) -> None:
        """Raise `Unavailable` unless the database answers."""
        with self.begin():
            pass

    def revive(self) -> None:
        """Start the embedded server again, if it has died while this store was open."""
        if self._engine and self.server and not self.server.status().running:
            try:
                with self.server.running():
                    pass
            except FraudlangError as error:  # it ran before, so the cause may pass: a full disk
                raise Unavailable(error.for_command) from None

    def keeping[Kept](self, kind: type[Kept]) -> Kept:
        """Give the one object of a class that lasts, and is closed, with this store."""
        return self._kept.get(kind) or self._kept.setdefault(kind, kind())

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1].close()
        with self._opening:
            self._engine = None
            self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in ("_own", "_named_by", "_socket", "demo")}
        if self._own and self._own != without_passwords(self._own):
            masked = self._kept.get(MaskedUrl)
            state["_own"] = masked or self._kept.setdefault(MaskedUrl, MaskedUrl(self._own))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, server=None, _connections=CONNECTIONS)
        self._set_up(is_guest=True)

    def _set_up(self, *, is_guest: bool) -> None:
        self._is_guest, self._opening, self._resources = is_guest, threading.Lock(), ExitStack()
        self._engine, self._kept = None, {}
        weakref.finalize(self, self._resources.close)

    def _connected(self) -> Engine:
        with self._opening, ExitStack() as stack:
            if self._engine is None:
                if self.server:
                    stack.enter_context(self.server.running())
                stack.callback((engine := self._new_engine()).dispose)
                if not self._is_guest:
                    with engine.begin() as connection:
                        connection.exec_driver_sql(_SETTINGS)
                        ensure_current(connection)
                self._engine = engine
                self._resources.push(stack.pop_all())
            return self._engine

    def _new_engine(self) -> Engine:
        options = parse_dsn(self._socket)
        if self._own and "connect_timeout" not in self._own.query:
            options = {"connect_timeout": 10}
        if not self._own and not os.access(options["host"], os.X_OK):
            raise FraudlangError(
                "The embedded database is private to one user of one machine, and an executor "
                f"cannot reach it. Set {URL_VARIABLE} to a server that they all can, or score "
                "with --no-store."
            )
        return sqlalchemy.create_engine(
            self._own or "postgresql+psycopg2://",
            connect_args=options | {"client_encoding": "UTF8"},
            pool_size=self._connections,
            max_overflow=0,
            pool_timeout=3600,
            pool_pre_ping=True,  # servers drop a connection that waits while a model is fitted
            hide_parameters=True,
            use_native_hstore=False,
        )

    @contextmanager
    def _explained_failures(self) -> Iterator[None]:
        try:
            yield
        except (psycopg2.Error, sqlalchemy.exc.DBAPIError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            if self._own and self._own.password:
                cause = cause.replace(self._own.password, "***")
            if self._is_guest and "no password supplied" in cause:
                raise FraudlangError(
                    "An executor has no password for the database, and none is sent to another "
                    "machine or user. Give every executor a ~/.pgpass file, or PGPASSWORD."
                ) from None
            place = f"database that {self._named_by} names" if self._own else "embedded database"
            is_passing = isinstance(getattr(error, "orig", error), _PASSING)
            raise (Unavailable if is_passing else FraudlangError)(
                f"The {place} failed: {cause}. What was stored is intact: run the command again "
                "once that is mended."
            ) from None


class _OneTransaction(Store):
    def __init__(self, connection: Connection, kept: dict[type, Any]) -> None:
        self._connection, self._kept = connection, kept

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        yield self._connection


def _checked_url(given: str, named_by: str) -> URL:
    """No part of a malformed URL is ever repeated."""
    try:
        url = sqlalchemy.make_url(given)
    except sqlalchemy.exc.ArgumentError, ValueError:
        url = None
    # After a stray @, the rest of a password would pass for the host, which errors name.
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or given.count("@") > 1:
        raise FraudlangError(
            f"{named_by} must look like postgresql://user:password@host:5432/database. "
            "Percent-encode special characters in the password: @ is %40."
        )
    return url.set(drivername="postgresql+psycopg2")
