"""When the embedded server runs: while anyone is using it, or while it is pinned."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.postgres import locks, tcp
from fraudlang.postgres.address import SocketAddress
from fraudlang.postgres.folder import ServerFolder
from fraudlang.postgres.process import ServerProcess


@dataclass(frozen=True)
class ServerStatus:
    """`port` and `password_file` are None unless the server listens on TCP."""

    running: bool
    pinned: bool
    data_folder: Path
    port: int | None
    password_file: Path | None


class EmbeddedServer:
    """The Postgres server of one home, shared by all processes and threads that name that home."""

    def __init__(self, home: Path) -> None:
        if sys.platform == "win32":
            raise FraudlangError(
                "The embedded database runs on Linux and macOS only. Set FRAUDLANG_DATABASE_URL "
                "to a Postgres server of your own."
            )
        self._folder = ServerFolder(home)
        self._address = SocketAddress(self._folder.data)
        self._process = ServerProcess(self._folder, self._address)

    def url(self, database: str = "fraudlang") -> str:
        """A libpq URL without a password. It never changes, and works while the server runs."""
        return self._address.url(database)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the server up for the block, creating and starting it as needed."""
        entered_by = os.getpid()
        with ExitStack() as use:
            with self._in_control():
                use.enter_context(locks.hold(self._folder.users_lock, shared=True))
                self._process.ensure_running()
            try:
                yield
            finally:
                # A forked child has no use of its own to end, and a deleted home stays deleted.
                if os.getpid() == entered_by and self._folder.path.exists():
                    with self._in_control():
                        use.close()
                        if not self._is_in_use() and not self._folder.pin.exists():
                            self._process.shut_down()

    def start(self, port: int | None = None) -> None:
        """Keep the server up until `stop`. With a port, it also listens on 127.0.0.1."""
        with self._in_control():
            if port is not None and port != self.status().port:
                tcp.check_port(port)
                self._refuse_if_in_use(f"restart on port {port}")
                self._process.shut_down()
            with locks.hold(self._folder.users_lock, shared=True):
                self._process.ensure_running(port)
                if port is not None:
                    tcp.set_password(self.url(), self._folder.password_file, port)
                self._folder.pin.touch(mode=0o600)

    def stop(self) -> None:
        """Stop the server if it is running. Refuses while commands are using it."""
        with self._explaining_file_errors():
            if not self._folder.path.exists():
                return
        with self._in_control():
            self._refuse_if_in_use("stop")
            self._folder.pin.unlink(missing_ok=True)
            self._process.shut_down()

    def status(self) -> ServerStatus:
        """Look at the server without creating or starting anything."""
        with self._explaining_file_errors():
            server = self._process.describe()
            port = server.tcp_port if server else None
            return ServerStatus(
                running=server is not None,
                pinned=server is not None and self._folder.pin.exists(),
                data_folder=self._folder.data,
                port=port,
                password_file=self._folder.password_file if port else None,
            )

    def _is_in_use(self) -> bool:
        return locks.is_held(self._folder.users_lock)

    def _refuse_if_in_use(self, action: str) -> None:
        if self._is_in_use():
            raise FraudlangError(
                f"The database server cannot {action} while fraudlang commands are using it. "
                "Try again when they have finished."
            )

    @contextmanager
    def _in_control(self) -> Iterator[None]:
        with self._explaining_file_errors():
            self._folder.create()
            with locks.hold(self._folder.control_lock):
                yield

    @contextmanager
    def _explaining_file_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FraudlangError(
                f"The database cannot be kept in {self._folder.home} ({error}). "
                "Set FRAUDLANG_HOME to a folder on a local disk that you can write to."
            ) from error
