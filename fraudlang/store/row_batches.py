"""The cells of transactions, kept for retraining. Packed, they cost far less than a row each."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.models.transactions.kept_rows import ID
from fraudlang.store.copying import fetch_bytes, upsert
from fraudlang.store.runs import Run

_BATCH_BYTES = 2**23
_PACKING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class StoredBatch(NamedTuple):
    source: str
    digest: int
    run_id: int
    stored_at: float  # in seconds since 1970
    scope: str
    rows: pa.RecordBatch


def save_batch(connection: Connection, run: Run, digest: int, rows: pa.RecordBatch) -> None:
    """A batch replaces an earlier one of its source that has the same digest."""
    _save(connection, run.source, digest, run.id, rows, mostly_new=True)


def save_training_rows(connection: Connection, run: Run, rows: pa.RecordBatch) -> None:
    """A training file replaces the one before it in its source."""
    connection.exec_driver_sql(
        "select pg_advisory_xact_lock(hashtext(%(source)s)); "
        "delete from row_batches where run_id in "
        "(select run_id from runs where source = %(source)s and command = 'transactions train')",
        {"source": run.source},
    )
    step = max(1, _BATCH_BYTES * len(rows) // rows.nbytes)
    for start in range(0, len(rows), step):
        save_batch(connection, run, start, _own_categories(rows[start : start + step]))


def load_batches(connection: Connection, sources: list[str] | None) -> Iterator[StoredBatch]:
    """Fetch the batches of these sources, or of all, the latest first."""
    for found in connection.exec_driver_sql(
        "select source, digest, run_id, date_part('epoch', started_at), "
        "case when is_named then source else '' end "
        "from row_batches join runs using (source, run_id) join sources using (source) "
        "where coalesce(source = any(%s::text[]), true) order by run_id desc, digest",
        (sources,),
    ).all():
        query = "select cells from row_batches where (source, digest) = (%s, %s)"
        if packed := fetch_bytes(connection, query, found[:2]):
            yield StoredBatch._make((*found, pa.ipc.open_stream(packed).read_next_batch()))


def ids_among(batch: StoredBatch, ids: Collection[str]) -> pa.Array:
    return pc.is_in(batch.rows[ID], pa.array(ids, pa.string()))


def drop_rows(connection: Connection, batch: StoredBatch, ids: Collection[str]) -> None:
    kept = _own_categories(batch.rows.filter(pc.invert(ids_among(batch, ids))))
    _save(connection, *batch[:3], kept, mostly_new=False)


def _own_categories(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Drop from the dictionaries of categories the values that only other rows have."""
    columns = [
        cells.dictionary_decode().dictionary_encode() if hasattr(cells, "dictionary") else cells
        for cells in rows.columns
    ]
    return pa.record_batch(columns, rows.column_names)


def _save(
    connection: Connection,
    source: str,
    digest: int,
    run_id: int,
    rows: pa.RecordBatch,
    *,
    mostly_new: bool,
) -> None:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=_PACKING) as stream:
        stream.write_batch(rows)
    cells = [sink.getvalue().to_pybytes()]
    columns = {"source": source, "digest": digest, "run_id": run_id, "cells": cells}
    update = "run_id = excluded.run_id, cells = excluded.cells"
    upsert(connection, "row_batches", columns, "source, digest", update, mostly_new=mostly_new)
