"""Load rows with binary COPY, in which no text needs escaping and no number needs printing."""

import io
import json
import re
import struct
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection

HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"
NULL = b"\xff\xff\xff\xff"
JSONB_VERSION = b"\1"
LONGEST_ID = 500  # an index entry holds about 2,700 bytes
_ESCAPE = re.compile(r"(\\\\)|\\u0000")
_ARRAY_HEADER = struct.Struct("!iiiii")
_ELEMENT_TYPES = {"i2": 21, "i4": 23, "f4": 700, "f8": 701}
_ELEMENTS = {kind: np.dtype([("size", ">i4"), ("value", f">{kind}")]) for kind in _ELEMENT_TYPES}


def pack_array(values: np.ndarray, kind: str) -> bytes:
    """A Postgres array of the NumPy type `kind`."""
    elements = np.empty(len(values), _ELEMENTS[kind])
    elements["size"] = int(kind[1])
    elements["value"] = values
    return array_header(kind, len(values)) + elements.tobytes()


def array_header(kind: str, length: int) -> bytes:
    return _ARRAY_HEADER.pack(1, 0, _ELEMENT_TYPES[kind], length, 1)


def unpack_array(sent: memoryview, kind: str) -> np.ndarray:
    """Read what `array_send` gives for an array that is not empty."""
    return np.frombuffer(sent, _ELEMENTS[kind], offset=_ARRAY_HEADER.size)["value"].astype(np.int32)


def storable(text: str) -> str:
    """Postgres text cannot hold NUL, so its visible symbol stands in."""
    return text.replace("\0", "␀")


def storable_json(value: object) -> str:
    # Escaped backslashes are matched too, so that a typed \u0000 is not taken for a NUL.
    return _ESCAPE.sub(lambda found: found[1] or storable("\0"), json.dumps(value))


def upsert(
    connection: Connection,
    table: str,
    columns: str,
    rows: Sequence[Sequence[object]],
    on_conflict: str,
) -> None:
    """Insert rows, whose first column is the part of the key that varies."""
    if not rows:
        return
    distinct = {row[0]: row for row in rows}.values()
    cursor: Any = connection.connection.cursor()
    with cursor:
        merge(cursor, table, columns, encode_rows(distinct), columns.partition(",")[0], on_conflict)


def merge(cursor: Any, table: str, columns: str, data: bytes, key: str, on_conflict: str) -> None:
    """Insert the rows of a COPY stream, one for each `key`, by way of a staging table."""
    staging = f"incoming_{table}"
    cursor.execute(
        f"create temporary table if not exists {staging} "
        f"(like {table} including defaults including storage) on commit delete rows"
    )
    copy_into(cursor, staging, columns, data)
    # Everyone takes their locks in the same order, so concurrent loads cannot deadlock.
    cursor.execute(
        f"insert into {table} as stored ({columns}) select distinct on ({key}) {columns} "
        f"from {staging} order by {key} on conflict {on_conflict}"
    )


def copy_into(cursor: Any, table: str, columns: str, data: bytes) -> None:
    statement = f"copy {table} ({columns}) from stdin (format binary)"
    cursor.copy_expert(statement, io.BytesIO(data), 1 << 20)


def encode_rows(rows: Iterable[Sequence[object]]) -> bytes:
    parts = [HEADER]
    for row in rows:
        parts.append(len(row).to_bytes(2))
        for value in row:
            if value is None:
                parts.append(NULL)
            else:
                field = _FIELDS[type(value)](value)
                parts += (len(field).to_bytes(4), field)
    parts.append(TRAILER)
    return b"".join(parts)


_FIELDS: dict[type, Any] = {
    bytes: bytes,
    str: lambda text: storable(text).encode(),
    bool: struct.Struct("!?").pack,
    int: struct.Struct("!q").pack,
    float: struct.Struct("!d").pack,
}
