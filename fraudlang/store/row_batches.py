"""The cells of transactions, kept for retraining. Packed, they cost far less than a row each."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from fraudlang.store.copying import fetch_bytes, upsert
from fraudlang.store.runs import Run

_BATCH_BYTES = 2**23
_ONE_BATCH = "row_batches where (source, digest) = (%s, %s)"
_PACKING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class StoredBatch(NamedTuple):
    source: str
    digest: int
    run_id: int
    stored_at: float  # in seconds since 1970
    scope: str
    roles: dict[str, Any]  # of its model's design
    left_out: dict[str, str]  # the columns that its model does not read
    rows: pa.RecordBatch


def save_batch(connection: Connection, run: Run, digest: int, rows: pa.RecordBatch) -> None:
    """A batch replaces an earlier one of its source that has the same digest."""
    _save(connection, run.source, digest, run.id, rows)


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


def load_batches(
    connection: Connection, sources: list[str], *, only_training: bool = False
) -> Iterator[StoredBatch]:
    """Fetch the batches of these sources, the latest first."""
    for found in connection.exec_driver_sql(
        "select source, digest, run_id, date_part('epoch', started_at), "
        "case when is_named then source else '' end, "
        "coalesce(settings #> '{design,roles}', '{}'), "
        "coalesce(settings #> '{training,left_out}', '{}') "
        "from row_batches join runs using (source, run_id) join sources using (source) "
        "left join models using (model) "
        "where source = any(%s::text[]) and (not %s or command = 'transactions train') "
        "order by run_id desc, digest",
        (sources, only_training),
    ).all():
        if (rows := load_cells(connection, *found[:2])) is not None:
            yield StoredBatch._make((*found, rows))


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
    return pa.ipc.open_stream(packed).read_next_batch() if packed else None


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
    update = "run_id = excluded.run_id, cells = excluded.cells"
    upsert(connection, "row_batches", columns, "source, digest", update, mostly_new=True)
