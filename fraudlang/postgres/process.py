"""Starting and stopping the Postgres process. Callers hold the control lock to do either."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from fraudlang.errors import FraudlangError
from fraudlang.postgres import binaries, identity, locks
from fraudlang.postgres.address import SOCKET_PORT, SocketAddress, socket_name
from fraudlang.postgres.cluster import ensure_cluster
from fraudlang.postgres.folder import ServerFolder, open_private

_POLL_SECONDS = 0.002
_PATIENCE_SECONDS = 60
_OLD_LOG_LIMIT_BYTES = 500_000

# Given on the command line, so that they hold whatever postgresql.conf says.
_PRIVACY = {
    # Relative to the data folder, and so never too long.
    "unix_socket_directories": ".",
    # Errors quote the values that caused them. The level `log` ranks above `error`.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}

# The watchers that this process started, kept so that they do not end as zombies.
_watchers: dict[Path, subprocess.Popen[bytes]] = {}


class PidFile(NamedTuple):
    pid: int
    tcp_port: int | None
    ready: bool


def _is_visible(pid: int) -> bool:
    """False for a server in another container that shares the home. Its watcher stops it."""
    if not Path("/proc/self").exists():
        return True
    try:
        return Path(f"/proc/{pid}/comm").read_bytes() == b"postgres\n"
    except OSError:
        return False


class ServerProcess:
    def __init__(self, folder: ServerFolder, address: SocketAddress) -> None:
        self._folder = folder
        self._address = address
        self._pid_path = folder.data / "postmaster.pid"

    def describe(self) -> PidFile | None:
        """What the server says about itself, or None if there is no server."""
        if not locks.is_held(self._folder.server_lock):
            return None
        try:
            pid, *_, port, _, host, _, state = self._pid_path.read_bytes().splitlines()
            return PidFile(int(pid), int(port) if host else None, state.strip() == b"ready")
        except FileNotFoundError, ValueError:
            return None  # It is written line by line during the start.

    def ensure_running(self, tcp_port: int | None = None) -> None:
        """Join the running server, or else start one."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (server_lock := locks.try_take(self._folder.server_lock)) is None:
            if self._is_ready() and self._address.accepts_clients():
                return
            self._pause(deadline, "neither accepts connections nor exits")
        with server_lock:
            ensure_cluster(self._folder)
            self._clear_last_run()
            log_start = self._folder.log.stat().st_size if self._folder.log.exists() else 0
            watcher = self._launch(server_lock, tcp_port)
        # No deadline: recovery after a crash takes as long as it takes.
        while not self._is_ready():
            if watcher.poll() is not None:
                raise self._start_failure(log_start)
            time.sleep(_POLL_SECONDS)
        self._address.ensure_link()

    def shut_down(self) -> None:
        """Stop the server and wait until all of its processes are gone."""
        server = self.describe()
        # Only an open socket proves that the pid is still the server's.
        if server and self._address.is_listening() and _is_visible(server.pid):
            with suppress(ProcessLookupError):
                os.kill(server.pid, signal.SIGINT)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while locks.is_held(self._folder.server_lock):
                self._pause(deadline, "has not stopped")
        if self._address.link:
            with suppress(OSError):
                self._address.link.unlink()
        if not locks.is_held(self._folder.server_lock):
            self._reap_watcher()

    def _is_ready(self) -> bool:
        server = self.describe()
        return server is not None and server.ready

    def _clear_last_run(self) -> None:
        # We hold the server lock, so these are stale whichever process has their pid by now.
        sockets = self._folder.data.glob(".s.PGSQL.*")
        for path in [self._pid_path, self._folder.pin, *sockets]:
            path.unlink(missing_ok=True)
        log = self._folder.log
        if log.exists() and log.stat().st_size > _OLD_LOG_LIMIT_BYTES:
            log.unlink()
        self._reap_watcher()

    def _launch(self, server_lock: FileIO, tcp_port: int | None) -> subprocess.Popen[bytes]:
        folder = self._folder
        server_id = identity.server_id()
        if server_id is not None:
            identity.hand_over(folder.data, server_id, server_id)
        port = tcp_port or SOCKET_PORT
        if port != SOCKET_PORT:
            # The socket is named after the port, but the URL must stay the same.
            (folder.data / socket_name()).symlink_to(socket_name(port))
        settings = {**_PRIVACY, "port": port, "listen_addresses": "127.0.0.1" if tcp_port else ""}
        command = [
            *(sys.executable, "-I", "-S", str(Path(__file__).with_name("watcher.py"))),
            # Relative to the data folder, so that they follow a home that is moved.
            *(f"../{path.name}" for path in (folder.control_lock, folder.users_lock, folder.pin)),
            str(self._address.link or ""),
            str(server_id or ""),
            *(str(binaries.program("postgres")), "-D", identity.data_argument()),
            *(f"--{name}={value}" for name, value in settings.items()),
        ]
        with FileIO(folder.log, "a", opener=open_private) as log:
            watcher = _watchers[folder.path] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder.data,
                env=binaries.environment(),
                pass_fds=[server_lock.fileno()],
                start_new_session=True,
            )
        return watcher

    def _reap_watcher(self) -> None:
        if watcher := _watchers.pop(self._folder.path, None):
            # One that is still running belongs to a home that was moved away from this path.
            with suppress(subprocess.TimeoutExpired):
                watcher.wait(timeout=1)

    def _pause(self, deadline: float, problem: str) -> None:
        if time.monotonic() > deadline:
            raise FraudlangError(
                f"After {_PATIENCE_SECONDS} s the database server {problem}. See "
                f"{self._folder.log}, end its `postgres` processes and try again."
            )
        time.sleep(_POLL_SECONDS)

    def _start_failure(self, log_start: int) -> FraudlangError:
        lines = self._folder.log.read_bytes()[log_start:].decode(errors="replace").splitlines()
        fatal = [line for line in lines if "FATAL:" in line or "PANIC:" in line]
        cause = (fatal or lines or ["no message"])[-1]
        return FraudlangError(
            f"The database server did not start ({cause}). See {self._folder.log} for details."
        )
