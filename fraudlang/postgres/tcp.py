"""Loopback TCP access for tools that cannot use a Unix socket."""

import secrets
import socket
from contextlib import closing
from io import FileIO
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.postgres.cluster import ROLE
from fraudlang.postgres.folder import open_private


def check_port(port: int) -> None:
    if not 1024 <= port <= 65535:
        raise FraudlangError(f"Port {port} cannot be used. Choose one from 1024 to 65535.")
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError as error:
            raise FraudlangError(
                f"Port {port} is not available ({error.strerror}). Choose another port."
            ) from error


def set_password(url: str, password_file: Path, port: int) -> None:
    """Give the role the password in the file, making one if there is none."""
    import psycopg2.extensions  # Slow to load, and needed nowhere else in the launcher.

    # An existing password is kept, since BI tools have it saved.
    password = _saved_password(password_file) or secrets.token_urlsafe(24)
    unfinished = password_file.with_suffix(".new")
    with FileIO(unfinished, "w", opener=open_private) as file:
        for host in ("127.0.0.1", "localhost"):
            file.write(f"{host}:{port}:*:{ROLE}:{password}\n".encode())
    unfinished.replace(password_file)
    try:
        with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as sql:
            # Hashed here, so the server never sees the password itself.
            hashed = psycopg2.extensions.encrypt_password(password, ROLE, sql, "scram-sha-256")
            sql.execute(f"alter role {ROLE} password %s", [hashed])
    except psycopg2.OperationalError as error:
        raise FraudlangError(
            f"The database's password could not be set ({str(error).strip()}). "
            "Unset any PG* environment variables and try again."
        ) from error


def _saved_password(password_file: Path) -> str:
    if not password_file.exists():
        return ""
    return password_file.read_text().partition("\n")[0].rpartition(":")[2]
