"""Keep what was learned of the known writers, for other processes and later commands.

It is a cache: only the very code that wrote it reads it, and it goes with any of its texts.
"""

import io
import pickle
from collections.abc import Collection
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from fraudlang.store.connection import Store
from fraudlang.store.copying import copy_into, fetch_bytes, uuid_array
from fraudlang.store.runs import SHARE_LOCK

_PIECE = 2**23  # bytes
_PACKAGE = Path(__file__).parents[1]
_CODE = ("linking/*.py", "scoring/known_writers.py", "store/known_texts.py")
_PLAIN_CLASSES = (
    *("fraudlang.linking.", "fraudlang.language.parsing.parse", "fraudlang.evaluation."),
    *("fraudlang.scoring.known_writers", "fraudlang.store.known_texts", "scipy.sparse."),
)
_ARRAYS = {
    *(("numpy", "dtype"), ("numpy", "ndarray"), ("numpy._core.numeric", "_frombuffer")),
    *(("numpy._core.multiarray", "_reconstruct"), ("numpy._core.multiarray", "scalar")),
}
_STATE = """
    select exists (select from unindexed),
        (select max(serial) from judged_records where is_fraud and is_text),
        (select max(learning_id) from learned_writers where method = %s and not is_stale)
"""


class State(NamedTuple):
    is_behind: bool  # verdicts wait to be indexed
    serial: int | None  # of the latest known fraud
    learning: int | None  # the one to use


def state_of(connection: Connection) -> State:
    return State(*connection.exec_driver_sql(_STATE, (_method(),)).one())


def save_learning(store: Store, learned: object, keys: Collection[bytes]) -> int | None:
    """Replace the stored learning, unless one of its events was forgotten meanwhile."""
    data = memoryview(pickle.dumps(learned, pickle.HIGHEST_PROTOCOL))
    with store.begin() as connection:
        number = connection.exec_driver_sql(
            "insert into learned_writers (method, event_keys) values (%s, %s::uuid[]) "
            "returning learning_id",
            (_method(), uuid_array(keys)),
        ).scalar_one()
        for place, start in enumerate(range(0, len(data), _PIECE)):
            piece = [bytes(data[start : start + _PIECE])]
            columns = {"learning_id": number, "number": place, "piece": piece}
            copy_into(connection, "learned_pieces", columns)
        # Only now, so that no verdict waits for the pieces.
        if connection.exec_driver_sql(
            f"{SHARE_LOCK}; select any_is_gone(event_keys) from learned_writers "
            "where learning_id = %s",
            (number,),
        ).scalar():
            connection.rollback()
            return None
    with store.begin() as connection:
        connection.exec_driver_sql("delete from learned_writers where learning_id < %s", (number,))
    return number


def load_learning(connection: Connection, number: int) -> Any:
    """None if it has just been replaced or forgotten."""
    query = "select count(*) from learned_pieces where learning_id = %s"
    count, data = connection.exec_driver_sql(query, (number,)).scalar_one(), io.BytesIO()
    query = "select piece from learned_pieces where (learning_id, number) = (%s, %s)"
    if not count or not all(
        data.write(fetch_bytes(connection, query, (number, place))) for place in range(count)
    ):
        return None
    data.seek(0)
    return _DataOnly(data).load()


class _DataOnly(pickle.Unpickler):
    """Whoever can write to the database must not get to run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _ARRAYS:
            return super().find_class(module, name)
        if module.startswith(_PLAIN_CLASSES) and name.isidentifier():
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of the known writers.")


@cache
def _method() -> str:
    files = sorted(file for pattern in _CODE for file in _PACKAGE.glob(pattern))
    versions = " ".join(map(version, ("fraudlang", "numpy", "scipy")))
    return sha256(b"".join(map(Path.read_bytes, files)) + versions.encode()).hexdigest()[:16]
