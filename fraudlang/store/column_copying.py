"""Binary COPY of whole columns, with no Python step per row."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import psycopg2.errors
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Booleans
from fraudlang.store.copying import HEADER, NULL, TRAILER, array_header, copy_into, merge, storable

# A column of encoded fields: each a length and its bytes. One field stands for a constant column.
Fields: TypeAlias = pa.Array | bytes


def number_fields(values: Any, kind: str, present: Booleans | None = None) -> Fields:
    """Of the NumPy type `kind`. A matrix gives a Postgres array per row."""
    values = np.asarray(values)
    cells = np.empty(values.shape, [("size", ">i4"), ("value", f">{kind}")])
    cells["size"], cells["value"] = cells.dtype.itemsize - 4, values
    if values.ndim == 0:
        return cells.tobytes()
    if values.ndim == 1:
        return _rows(cells, present)
    header = array_header(kind, values.shape[1])
    size = len(header) + values.shape[1] * cells.dtype.itemsize
    return pc.binary_join_element_wise(size.to_bytes(4) + header, _rows(cells, present), b"")


def text_fields(texts: pa.Array) -> pa.Array:
    if pa.types.is_string(texts.type):
        if b"\0" in bytes(texts.buffers()[2] or b""):
            texts = pc.replace_substring(texts, "\0", storable("\0"))
        texts = texts.cast(pa.binary())
    sizes = pc.binary_length(texts).fill_null(0).to_numpy().astype(">i4")
    return pc.binary_join_element_wise(_rows(sizes), texts, b"")


def byte_fields(matrix: np.ndarray) -> Fields:
    """Each row's bytes as one bytea."""
    return text_fields(_rows(matrix))


def upsert_columns(
    connection: Connection, table: str, columns: Mapping[str, Fields], key: str, update: str
) -> None:
    """Insert rows, and apply `update` to those whose `key` is stored already."""
    rows = pc.binary_join_element_wise(
        len(columns).to_bytes(2),
        *columns.values(),
        b"",
        null_handling="replace",
        null_replacement=NULL,
    )
    data = b"".join((HEADER, rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()], TRAILER))
    names = ", ".join(columns)
    cursor: Any = connection.connection.cursor()
    with cursor:
        # New rows are the usual case, and go in twice as fast without a staging table.
        cursor.execute("savepoint direct")
        try:
            copy_into(cursor, table, names, data)
        except (psycopg2.errors.UniqueViolation, psycopg2.errors.DeadlockDetected):
            cursor.execute("rollback to savepoint direct")
            merge(cursor, table, names, data, key, f"({key}) do update set {update}")
            cursor.execute(f"truncate incoming_{table}")  # the transaction may load more


def fetch_columns(
    connection: Connection, query: str, values: Sequence[object], kinds: Sequence[Any]
) -> list[np.ndarray]:
    """The columns of a query whose fields are never null, and have these NumPy types."""
    layout: list[Any] = [("fields", ">i2")]
    for number, kind in enumerate(kinds):
        layout += [(f"size {number}", ">i4"), (str(number), kind)]
    received = io.BytesIO()
    cursor: Any = connection.connection.cursor()
    with cursor:
        statement = cursor.mogrify(f"copy ({query}) to stdout (format binary)", values)
        cursor.copy_expert(statement, received)
    rows = np.frombuffer(received.getbuffer()[len(HEADER) : -len(TRAILER)], layout)
    columns = (rows[str(number)] for number in range(len(kinds)))
    return [column.astype(column.dtype.newbyteorder("=")) for column in columns]


def _rows(cells: np.ndarray, present: Booleans | None = None) -> pa.Array:
    data = np.ascontiguousarray(cells).reshape(-1).view(np.uint8)
    ends = np.arange(0, len(data) + 1, len(data) // len(cells), dtype=np.int32)
    valid = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(
        pa.binary(), len(cells), [valid, pa.py_buffer(ends), pa.py_buffer(data)]
    )
