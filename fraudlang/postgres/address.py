"""How clients reach the server's Unix socket, which lies in the private data folder."""

import hashlib
import os
import socket
import struct
from pathlib import Path
from urllib.parse import quote, urlencode

from fraudlang.errors import FraudlangError
from fraudlang.postgres.cluster import DATABASES, ROLE

# Without TCP, the port is only a part of the socket's file name.
SOCKET_PORT = 5432
_LONGEST_SOCKET_PATH = 103  # macOS; Linux allows 107
_PROTOCOL_3 = 3 << 16

# Spelled out because libpq fills in whatever a URL omits from the user's PG* variables.
_FIXED_PARAMETERS = {
    "hostaddr": "",
    "options": "",
    "sslmode": "disable",
    "gssencmode": "disable",
    "channel_binding": "disable",
    "client_encoding": "utf8",
}


def socket_name(port: int = SOCKET_PORT) -> str:
    return f".s.PGSQL.{port}"


class SocketAddress:
    """The data folder, or a short link to it where libpq cannot use the real path."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self.link: Path | None = None
        too_long = len(bytes(data / socket_name())) > _LONGEST_SOCKET_PATH
        # libpq splits a host at commas, even escaped ones.
        if too_long or "," in str(data) or not str(data).isprintable():
            digest = hashlib.sha256(bytes(data)).hexdigest()[:16]
            # Not TMPDIR, which may be long too and differs between a shell and cron.
            self.link = Path(f"/tmp/fraudlang-{os.geteuid()}-{digest}")
        self._host = self.link or data

    def url(self, database: str) -> str:
        parameters = {"host": str(self._host), "port": SOCKET_PORT, **_FIXED_PARAMETERS}
        query = urlencode(parameters, safe="/", quote_via=quote)
        return f"postgresql://{ROLE}@/{quote(database, safe='')}?{query}"

    def is_listening(self) -> bool:
        """Whether the server's main process is alive."""
        with socket.socket(socket.AF_UNIX) as connection:
            return self._connect(connection)

    def accepts_clients(self) -> bool:
        """Whether a login gets through, which it does not while the server recovers."""
        login = f"user\0{ROLE}\0database\0{DATABASES[0]}\0\0".encode()
        greeting = struct.pack("!ii", 8 + len(login), _PROTOCOL_3) + login
        goodbye = b"X" + struct.pack("!i", 4)
        with socket.socket(socket.AF_UNIX) as connection:
            if not self._connect(connection):
                return False
            try:
                connection.sendall(greeting + goodbye)
                with connection.makefile("rb") as reply:
                    return reply.read().startswith(b"R")
            except OSError:
                return False

    def ensure_link(self) -> None:
        if self.link is None:
            return
        if not os.path.lexists(self.link):
            self.link.symlink_to(self._data)
        ours = self.link.is_symlink() and self.link.lstat().st_uid == os.geteuid()
        if not ours or self.link.readlink() != self._data:
            raise FraudlangError(
                f"{self.link} is in the way of the link to the database's socket. Remove it, "
                "or set FRAUDLANG_HOME to a short path without commas, which needs no link."
            )

    def _connect(self, connection: socket.socket) -> bool:
        self.ensure_link()
        connection.settimeout(5)
        return connection.connect_ex(str(self._host / socket_name())) == 0
