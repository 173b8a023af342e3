"""Hand a database's password to other processes of this user and machine, and to nobody else.

By default Spark encrypts neither tasks nor its temporary files. So a task holds the password masked
by a one-time pad, and the pad stays in a private file.
"""

import json
import secrets
import tempfile
from contextlib import suppress
from operator import xor
from pathlib import Path
from typing import Any

from sqlalchemy import URL


def without_passwords(url: URL) -> URL:
    query = {key: value for key, value in url.query.items() if "password" not in key}
    return URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)


class MaskedUrl:
    """Unpickles as the URL, which has its passwords only while and where the pad can be read."""

    def __init__(self, url: URL) -> None:
        query = {key: value for key, value in url.query.items() if "password" in key}
        secret = json.dumps([url.password, query]).encode()
        self._file = tempfile.NamedTemporaryFile(prefix="fraudlang-", buffering=0)  # noqa: SIM115
        self._file.write(pad := secrets.token_bytes(len(secret)))
        self._parts = without_passwords(url), bytes(map(xor, secret, pad)), self._file.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _unmasked, self._parts

    def close(self) -> None:
        self._file.close()


def _unmasked(bare: URL, masked: bytes, pad_file: str) -> URL:
    with suppress(OSError):
        password, query = json.loads(bytes(map(xor, masked, Path(pad_file).read_bytes())))
        return bare.set(password=password).update_query_dict(query)
    return bare  # libpq then looks in PGPASSWORD and ~/.pgpass
