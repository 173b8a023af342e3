"""The cells of transactions, kept for retraining. Packed, they cost far less than a row each."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, Row

from fraudlang.arrays import Floats, Integers
from fraudlang.models.transactions.kept_rows import ID
from fraudlang.store.copying import fetch_bytes, integer_array, storable, upsert
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.runs import Run

_BATCH_BYTES = 2**23
_ONE_BATCH = "row_batches where (source, digest) = (%s, %s)"
_PACKING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_UNPACKING = pa.ipc.IpcReadOptions(use_threads=False)
# The service stores a batch for as little as one row. Such small ones come with the list, and are
# joined, since each batch has a fixed cost wherever it is read.
_SMALL_BYTES, _JOINED_AT_ONCE = 2**15, 1000
_LISTED = f"""
    select b.source, digest, b.run_id, date_part('epoch', started_at) as stored_at, model,
        case when octet_length(cells) < {_SMALL_BYTES} then cells end as cells
    from row_batches b join runs using (run_id)
    where b.source = any(%(sources)s::text[])
        and (not %(training)s or command = 'transactions train')
        and (%(ids)s::bigint[] is null or id_checksums is null
            or exists (select from unnest(id_checksums) own where own = any(%(ids)s::bigint[])))
    order by b.run_id desc, digest
"""
_ABOUT = """
    select case when is_named then source else '' end,
        coalesce(settings #> '{design,roles}', '{}'),
        coalesce(settings #> '{training,left_out}', '{}')
    from sources left join models on model = %s where source = %s
"""
_MOST_CHECKSUMS = 200  # rows of a batch whose ids can be looked for without unpacking it
_QUICK_LARGE, _QUICK_ALL = 500, 10_000  # batches


class StoredBatch(NamedTuple):
    """Rows of one source and model. The arrays say for each row where it is stored."""

    source: str
    scope: str
    roles: dict[str, Any]  # of its model's design
    left_out: dict[str, str]  # the columns that its model does not read
    rows: pa.RecordBatch
    digests: Integers
    places: Integers
    run_ids: Integers
    stored_at: Floats  # in seconds since 1970


def save_batch(connection: Connection, run: Run, digest: int, rows: pa.RecordBatch) -> None:
    """Store a batch's cells, replacing any of its source with the same digest."""
    _save(connection, run.source, digest, run.id, rows)


def save_training_rows(connection: Connection, run: Run, rows: pa.RecordBatch) -> None:
    """Store a training file's cells, replacing the file before it in its source."""
    connection.exec_driver_sql(
        "select pg_advisory_xact_lock(hashtext(%(source)s)); "
        "delete from row_batches where run_id in "
        "(select run_id from runs where source = %(source)s and command = 'transactions train')",
        {"source": run.source},
    )
    step = max(1, _BATCH_BYTES * len(rows) // rows.nbytes)
    for start in range(0, len(rows), step):
        save_batch(connection, run, start, _own_categories(rows[start : start + step]))


def load_batches(
    connection: Connection,
    sources: list[str],
    *,
    ids: Sequence[str] | None = None,
    only_training: bool = False,
    quick: bool = False,
) -> Iterator[StoredBatch]:
    """Fetch the rows of these sources, or if `quick` the latest ones, in no certain order.

    With `ids`, batches that are known to hold none of them are left out.
    """
    about = cache(lambda model, source: connection.exec_driver_sql(_ABOUT, (model, source)).one())

    def joined(parts: list[tuple[Row, pa.RecordBatch]]) -> StoredBatch:
        listed, batches = zip(*parts, strict=True)
        source, sizes = listed[0].source, [len(own) for own in batches]
        digests, run_ids, stored_at = (
            np.repeat([getattr(own, name) for own in listed], sizes)
            for name in ("digest", "run_id", "stored_at")
        )
        rows = pa.concat_batches(batches) if batches[1:] else batches[0]
        places = np.concatenate([np.arange(size) for size in sizes])
        scope, roles, left_out = about(listed[0].model, source)
        return StoredBatch(
            source, scope, roles, left_out, rows, digests, places, run_ids, stored_at
        )

    alike: dict[tuple, list[tuple[Row, pa.RecordBatch]]] = defaultdict(list)
    wanted = None if ids is None else integer_array(_checksums(ids))
    values, large = {"sources": sources, "ids": wanted, "training": only_training}, 0
    with connection.exec_driver_sql(_LISTED, values, {"stream_results": True}) as listed:
        for count, own in enumerate(listed):
            if quick and (large == _QUICK_LARGE or count == _QUICK_ALL):
                break
            if own.cells is not None:
                rows = _unpack(own.cells)
                key = own.source, own.model, rows.schema.serialize().to_pybytes()
                alike[key].append((own, rows))
                if len(alike[key]) == _JOINED_AT_ONCE:
                    yield joined(alike.pop(key))
            elif (rows := load_cells(connection, own.source, own.digest)) is not None:
                large += 1
                yield joined([(own, rows)])
    yield from map(joined, alike.values())


def drop_rows(connection: Connection, source: str, digest: int, places: Sequence[int]) -> None:
    """Take the rows at these places out of a batch, which goes if none is left."""
    rows = load_cells(connection, source, digest)
    run_id = connection.exec_driver_sql(
        f"delete from {_ONE_BATCH} returning run_id", (source, digest)
    ).scalar_one()
    if rows is not None and len(rows) > len(places):
        kept = rows.take(np.delete(np.arange(len(rows)), places))
        _save(connection, source, digest, run_id, _own_categories(kept))


def load_cells(connection: Connection, source: str, digest: int) -> pa.RecordBatch | None:
    packed = fetch_bytes(connection, f"select cells from {_ONE_BATCH}", (source, digest))
    return _unpack(packed) if packed else None


def _unpack(packed: memoryview) -> pa.RecordBatch:
    return pa.ipc.open_stream(packed, options=_UNPACKING).read_next_batch()


def _checksums(ids: Sequence[str]) -> list[int]:
    return [zlib.crc32(storable(id[:LONGEST_ID]).encode()) for id in ids]


def _own_categories(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Drop from the dictionaries of categories the values that only other rows have."""
    columns = [
        cells.dictionary_decode().dictionary_encode() if hasattr(cells, "dictionary") else cells
        for cells in rows.columns
    ]
    return pa.record_batch(columns, rows.column_names)


def _save(
    connection: Connection, source: str, digest: int, run_id: int, rows: pa.RecordBatch
) -> None:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=_PACKING) as stream:
        stream.write_batch(rows)
    cells = [sink.getvalue().to_pybytes()]
    columns = {"source": source, "digest": digest, "run_id": run_id, "cells": cells}
    checksums = _checksums(rows[ID].to_pylist()) if 0 < len(rows) <= _MOST_CHECKSUMS else None
    columns |= {"row_count": len(rows), "id_checksums": [checksums]}
    update = ", ".join(f"{name} = excluded.{name}" for name in list(columns)[2:])
    upsert(connection, "row_batches", columns, "source, digest", update, mostly_new=True)
