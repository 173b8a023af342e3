"""Load and fetch whole columns with binary COPY."""

import io
import json
import re
import struct
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import psycopg2.errors
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Booleans

# By name, a column's values: an Arrow or NumPy array, a list, or one value for every row.
# A uuid is its 16 bytes, jsonb its text, and the rows of a matrix are Postgres arrays.
Columns = Mapping[str, Any]

_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
_NUMBERS = {"bool": "?", "int2": "i2", "int4": "i4", "int8": "i8", "float4": "f4", "float8": "f8"}
_NUMBERS["timestamptz"] = "i8"  # microseconds since 2000
_ELEMENT_TYPES = {"i2": 21, "i4": 23, "i8": 20, "f4": 700, "f8": 701, "text": 25}
_ARRAY_HEADER_SIZE = 20
_ESCAPE = re.compile(r"(\\\\)|\\u0000")
_NULL = (-1).to_bytes(4, signed=True)
_FEW_ROWS = 100  # for which calling Arrow costs more than it saves
_MANY = (list, np.ndarray, pa.Array)
_column_types: dict[str, dict[str, str]] = {}  # by table; the same in every current store


def storable(text: str) -> str:
    """Postgres text cannot hold NUL, so its visible symbol stands in."""
    return text.replace("\0", "␀")


def storable_json(value: object) -> str:
    # Escaped backslashes are matched too, so that a typed \u0000 is not taken for a NUL.
    return _ESCAPE.sub(lambda found: found[1] or storable("\0"), json.dumps(value))


def uuid_array(hashes: Iterable[bytes]) -> str:
    """Write hashes as a value for `%s::uuid[]`."""
    return "{" + ",".join(key.hex() for key in hashes) + "}"


def integer_array(numbers: Iterable[int]) -> str:
    """Write numbers as a value for `%s::bigint[]`, which is far quicker to read than a list."""
    return "{" + ",".join(map(str, numbers)) + "}"


def as_columns(names: str, rows: Iterable[Sequence[object]]) -> dict[str, list[Any]]:
    """Turn rows into columns, under names that commas separate."""
    return dict(zip(names.split(", "), map(list, zip(*rows, strict=True)), strict=False))


def copy_into(connection: Connection, table: str, columns: Columns) -> None:
    if data := _encode(connection, table, columns):
        _copy(connection, table, columns, data)


def copy_if_new(connection: Connection, table: str, columns: Columns) -> bool:
    """Insert all the rows, or none if one clashes with a stored row."""
    data = _encode(connection, table, columns)
    return not data or _copy_unless_stored(connection, table, columns, data)


def upsert(
    connection: Connection,
    table: str,
    columns: Columns,
    key: str,
    update: str = "",
    *,
    mostly_new: bool = False,
) -> None:
    """Insert one row for each `key`. Where that is stored already, apply `update` to `stored`."""
    if not (data := _encode(connection, table, columns)):
        return
    # New rows go in twice as fast without a staging table.
    if mostly_new and _copy_unless_stored(connection, table, columns, data):
        return
    names = ", ".join(columns)
    connection.exec_driver_sql(
        f"create temporary table incoming (like {table} including defaults including storage)"
    )
    _copy(connection, "incoming", columns, data)
    # Everyone takes their locks in the same order, so concurrent loads cannot deadlock.
    connection.exec_driver_sql(
        f"insert into {table} as stored ({names}) select distinct on ({key}) {names} "
        f"from incoming order by {key} "
        f"on conflict ({key}) do {f'update set {update}' if update else 'nothing'}; "
        "drop table incoming"
    )


def fetch_columns(
    connection: Connection, query: str, values: Any, kinds: Sequence[Any]
) -> list[np.ndarray]:
    """Fetch the columns of a query whose fields are never null, and have these NumPy types."""
    layout: list[Any] = [("fields", ">i2")]
    for number, kind in enumerate(kinds):
        layout += [(f"size {number}", ">i4"), (str(number), kind)]
    rows = np.frombuffer(_fetch(connection, query, values), layout)
    columns = (rows[str(number)] for number in range(len(kinds)))
    return [column.astype(column.dtype.newbyteorder("=")) for column in columns]


def fetch_bytes(connection: Connection, query: str, values: Any) -> memoryview:
    """Fetch one large bytea, without the hexadecimal that a select would send."""
    return _fetch(connection, query, values)[6:]


def fetch_arrays(connection: Connection, query: str, values: Any, kind: str) -> np.ndarray:
    """Fetch one column of arrays of numbers, none of them empty, and join them."""
    sent, parts, start = _fetch(connection, query, values), [np.empty(0, kind)], 0
    while start < len(sent):
        end = start + 6 + int.from_bytes(sent[start + 2 : start + 6])
        elements = sent[start + 6 + _ARRAY_HEADER_SIZE : end]
        parts.append(np.frombuffer(elements, _field(kind))["value"])
        start = end
    return np.concatenate(parts, dtype=kind)


def split_arrays(values: np.ndarray | pa.Array, kind: str, bounds: np.ndarray) -> list[bytes]:
    """Cut texts, numbers or a matrix's rows at `bounds` into encoded Postgres arrays."""
    if kind == "text":
        fields = pc.binary_join_element_wise(*_column_fields(values, kind), b"")
        _, offsets, data = fields.buffers()
        flat, ends, width = memoryview(data), np.frombuffer(offsets, np.int32)[bounds], 1
    else:
        elements = _sized(values, kind).reshape(len(values), -1)
        flat, width = memoryview(elements.view(np.uint8).ravel()), elements.shape[1]
        ends = bounds * elements[0].nbytes
    spans = zip(np.diff(bounds).tolist(), pairwise(ends.tolist()), strict=True)
    return [_array_header(kind, range(n * width)) + flat[start:end] for n, (start, end) in spans]


def _fetch(connection: Connection, query: str, values: Any) -> memoryview:
    received = io.BytesIO()
    cursor: Any = connection.connection.cursor()
    with cursor:
        statement = cursor.mogrify(f"copy ({query}) to stdout (format binary)", values)
        cursor.copy_expert(statement, received)
    return received.getbuffer()[len(_HEADER) : -len(_TRAILER)]


def _copy(
    connection: Connection, table: str, names: Iterable[str], data: bytes, first: str = ""
) -> None:
    cursor: Any = connection.connection.cursor()
    with cursor:
        statement = f"{first} copy {table} ({', '.join(names)}) from stdin (format binary)"
        cursor.copy_expert(statement, io.BytesIO(data), 1 << 20)


def _copy_unless_stored(
    connection: Connection, table: str, names: Iterable[str], data: bytes
) -> bool:
    try:
        _copy(connection, table, names, data, "savepoint direct;")
    except psycopg2.errors.UniqueViolation, psycopg2.errors.DeadlockDetected:
        connection.exec_driver_sql("rollback to savepoint direct")
        return False
    return True


def _encode(connection: Connection, table: str, columns: Columns) -> bytes:
    """Empty if there are no rows."""
    many = {name for name, values in columns.items() if isinstance(values, _MANY)}
    if not many or not (count := len(columns[min(many)])):
        return b""
    if table not in _column_types:
        query = "select attname, typname from pg_attribute join pg_type t on t.oid = atttypid"
        found = connection.exec_driver_sql(f"{query} where attrelid = %s::regclass", (table,))
        _column_types[table] = dict(map(tuple, found))
    pieces: list[Any] = [len(columns).to_bytes(2)]  # bytes for every row, or a column of them
    for name, values in columns.items():
        kind = _column_types[table][name]
        if name not in many:
            pieces += _list_fields([values], kind)
        elif count <= _FEW_ROWS or isinstance(values, list):
            pieces.append(_list_fields(_as_list(values, kind), kind))
        else:
            pieces += _column_fields(values, kind)
    if all(isinstance(own, bytes | list) for own in pieces):
        cells = zip(
            *(own if isinstance(own, list) else [own] * count for own in pieces), strict=True
        )
        return b"".join((_HEADER, *chain.from_iterable(cells), _TRAILER))
    pieces = [pa.array(own, pa.binary()) if isinstance(own, list) else own for own in pieces]
    rows = pc.binary_join_element_wise(*pieces, b"", null_handling="replace")
    return b"".join(
        (_HEADER, rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()], _TRAILER)
    )


def _as_list(values: list[Any] | np.ndarray | pa.Array, kind: str) -> list[Any]:
    if not isinstance(values, np.ndarray):
        return values if isinstance(values, list) else values.to_pylist()
    if kind.startswith("_"):
        return [None if np.ma.is_masked(row) else np.asarray(row) for row in values]
    if kind in _NUMBERS:
        return values.tolist()
    return [values[row : row + 1].tobytes() for row in range(len(values))]


def _list_fields(values: list[Any], kind: str) -> list[bytes]:
    """The size and bytes of each Python value."""
    present = [own for own in values if own is not None]
    if kind.startswith("_") and present and isinstance(present[0], bytes):
        pass  # from `split_arrays`
    elif kind == "_text":
        present = [
            _array_header(kind[1:], own) + b"".join(_list_fields(own, "text")) for own in present
        ]
    elif kind.startswith("_"):
        number = _NUMBERS[kind[1:]]
        elements = _sized(np.concatenate([np.empty(0, number), *filter(len, present)]), number)
        flat, ends = elements.tobytes(), accumulate(len(own) * elements.itemsize for own in present)
        spans = zip(present, pairwise([0, *ends]), strict=True)
        present = [_array_header(number, own) + flat[start:end] for own, (start, end) in spans]
    elif kind in _NUMBERS:
        present = (
            np.array(present, f">{_NUMBERS[kind]}")
            .view(f"V{np.dtype(_NUMBERS[kind]).itemsize}")
            .tolist()
        )
    elif kind in ("text", "jsonb"):
        present = [b"\1" * (kind == "jsonb") + storable(own).encode() for own in present]
    sized = (len(own).to_bytes(4) + own for own in present)
    return [_NULL if own is None else next(sized) for own in values]


def _array_header(kind: str, elements: Sized) -> bytes:
    return struct.pack(">5i", 1, 0, _ELEMENT_TYPES[kind], len(elements), 1)


def _column_fields(values: np.ndarray | pa.Array, kind: str) -> list[pa.Array]:
    """Binary arrays that, joined row by row, give each value's size and bytes."""
    if kind.startswith("_"):
        return _matrix_fields(values, _NUMBERS[kind[1:]])
    if kind in _NUMBERS:
        cells = pa.array(values, pa.from_numpy_dtype(np.dtype(_NUMBERS[kind])), safe=False)
        if not cells.null_count:
            return [_rows(_sized(cells.to_numpy(zero_copy_only=False), _NUMBERS[kind]))]
        numbers = cells.fill_null(pa.scalar(0).cast(cells.type)).to_numpy(zero_copy_only=False)
        present = cells.is_valid().to_numpy(zero_copy_only=False)
        data = _rows(numbers.astype(f">{_NUMBERS[kind]}"), present)
    elif isinstance(values, np.ndarray):
        data = _rows(values)
    else:
        data = values
        if kind in ("text", "jsonb") and b"\0" in bytes(data.buffers()[2] or b""):
            data = pc.replace_substring(data, "\0", storable("\0"))
        data = data.cast(pa.binary())
        if kind == "jsonb":
            data = pc.binary_join_element_wise(b"\1", data, b"")
    return [_rows(pc.binary_length(data).fill_null(-1).to_numpy().astype(">i4")), data]


def _matrix_fields(matrix: np.ndarray, kind: str) -> list[pa.Array]:
    """A row is null where it is masked."""
    present, elements = ~np.ma.getmaskarray(matrix[:, 0]), _sized(np.asarray(matrix), kind)
    header = np.frombuffer(_array_header(kind, matrix.T), np.uint8)
    return [
        _rows(np.where(present, len(header) + elements[0].nbytes, -1).astype(">i4")),
        _rows(np.tile(header, (len(matrix), 1)), present),
        _rows(elements, present),
    ]


def _field(kind: str) -> np.dtype:
    return np.dtype([("size", ">i4"), ("value", f">{kind}")])


def _sized(numbers: np.ndarray, kind: str) -> np.ndarray:
    fields = np.empty(numbers.shape, _field(kind))
    fields["size"], fields["value"] = fields.itemsize - 4, numbers
    return fields


def _rows(cells: np.ndarray, present: Booleans | None = None) -> pa.Array:
    """The bytes of each row of `cells`."""
    data = np.ascontiguousarray(cells).reshape(-1).view(np.uint8)
    ends = np.arange(len(cells) + 1) * (len(data) // len(cells))
    valid = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [valid, pa.py_buffer(ends.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(ends) - 1, buffers)
