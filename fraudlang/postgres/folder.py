"""Where the server keeps its files."""

import os
import shlex
from pathlib import Path

import platformdirs

from fraudlang.errors import FraudlangError


def default_home() -> Path:
    """FRAUDLANG_HOME, or else the user's data folder."""
    chosen = os.environ.get("FRAUDLANG_HOME")
    if chosen:
        return Path(chosen).expanduser()
    return platformdirs.user_data_path("fraudlang", appauthor=False)


class ServerFolder:
    """The private folder `postgres` in a home, and the names of the files in it."""

    def __init__(self, home: Path) -> None:
        # Resolved, so that every spelling of one home leads to the same URL.
        self.home = Path(os.path.realpath(Path(home).expanduser()))
        self.path = self.home / "postgres"
        self.data = self.path / "data"
        self.log = self.path / "server.log"
        self.password_file = self.path / "pgpass"
        self.pin = self.path / "pinned"
        # Held by whoever is starting, joining, leaving or stopping the server.
        self.control_lock = self.path / "control.lock"
        # Shared by all who are using the server.
        self.users_lock = self.path / "users.lock"
        # Held by the server's processes: unlike a pid file, it cannot go stale.
        self.server_lock = self.path / "server.lock"

    def create(self) -> None:
        """Make the folder, or check that the existing one is private."""
        if self.home.exists() and not self.home.is_dir():
            raise FraudlangError(f"{self.home} is a file. Set FRAUDLANG_HOME to a folder.")
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.mkdir(mode=0o700, exist_ok=True)
        found = self.path.stat()
        if found.st_uid != os.geteuid():
            raise FraudlangError(
                f"{self.path} belongs to another user (uid {found.st_uid}). "
                "Run as that user, or set FRAUDLANG_HOME to a folder of your own."
            )
        if found.st_mode & 0o077:
            raise FraudlangError(
                f"{self.path} is open to other users. Close it with "
                f"`chmod 700 {shlex.quote(str(self.path))}`, or set FRAUDLANG_HOME to another "
                "folder."
            )


def open_private(path: str, flags: int) -> int:
    """An opener for `open` that creates files which only their owner can read."""
    return os.open(path, flags, 0o600)
