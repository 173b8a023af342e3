"""Stored scores of table rows: one per source, row version and model, with its evidence."""

import json
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Engine

from fraudlang.arrays import Booleans
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.formats import texts_of
from fraudlang.models.tables.hashing import hash_cells
from fraudlang.models.tables.ids import Ids
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scores import Scores
from fraudlang.models.tables.values import Batch
from fraudlang.store.column_copying import Fields, number_fields, text_fields, upsert_columns
from fraudlang.store.copying import JSONB_VERSION, LONGEST_ID, storable
from fraudlang.store.runs import Run, record_model

_CHANGING = ("last_run", "bias", "score", "flagged", "status", "contributions", "feature_values")


class RowSet(NamedTuple):
    """Where one run's scores go. It is plain data, so it can be sent to other processes."""

    id: int
    run: Run
    label: str


def open_row_set(store: Engine, run: Run, model: TableModel) -> RowSet:
    record_model(store, run, model.version, model.settings())
    features = [
        (model.version, number, storable(feature.name), list(map(storable, feature.words)) or None)
        for number, feature in enumerate(model.design.features, 1)
    ]
    with store.begin() as connection:
        connection.exec_driver_sql(
            "insert into model_features values (%s, %s, %s, %s) on conflict do nothing", features
        )
        set_id = connection.exec_driver_sql(
            "insert into row_sets as s (source, model) values (%s, %s) "
            "on conflict (source, model) do update set model = s.model returning set_id",
            (run.source, model.version),
        ).scalar_one()
    return RowSet(set_id, run, model.design.roles.label)


def save_row_scores(store: Engine, rows: RowSet, batch: Batch, ids: Ids, scores: Scores) -> None:
    """In one transaction. Saving a row again, in any batch, never adds a second one."""
    if not batch.num_rows:
        return
    columns = {
        "set_id": number_fields(rows.id, "i8"),
        # A row is still the same row once it has its verdict.
        "content": number_fields(hash_cells(batch, [rows.label]), "u8"),
        "last_run": number_fields(rows.run.id, "i8"),
        "bias": number_fields(scores.bias, "f8"),
        "score": number_fields(scores.scores, "f8", scores.scored),
        "flagged": number_fields(scores.flagged, "u1", scores.scored),
        **id_fields(ids, rows.run),
        "status": text_fields(scores.statuses),
        "contributions": number_fields(scores.contributions, "f4", scores.scored),
        "feature_values": number_fields(scores.values, "f8", scores.scored),
        "fields": text_fields(_as_typed(batch, scores.flagged)),
    }
    update = ", ".join(f"{name} = excluded.{name}" for name in (*_CHANGING, "fields"))
    with store.begin() as connection:
        # The lock that a foreign key would take, so that `forget` cannot leave rows behind.
        lock = "select 1 from row_sets where set_id = %s for key share"
        if not connection.exec_driver_sql(lock, (rows.id,)).all():
            raise FraudlangError(
                f"Source {rows.run.source!r} was forgotten meanwhile. Score again."
            )
        update += " where stored.last_run <= excluded.last_run"
        upsert_columns(connection, "scored_rows", columns, "set_id, row_id, content", update)


def id_fields(ids: Ids, run: Run) -> dict[str, Fields]:
    return {
        "has_own_id": number_fields(ids.own & run.source_is_known, "u1"),
        "row_id": text_fields(pc.utf8_slice_codeunits(ids.texts, 0, LONGEST_ID)),
    }


def _as_typed(batch: Batch, wanted: Booleans) -> pa.Array:
    chosen = batch.filter(wanted)
    names = [storable(name) for name in batch.column_names]
    cells = (map(storable, texts_of(column).to_pylist()) for column in chosen.columns)
    objects = [
        JSONB_VERSION + json.dumps(dict(zip(names, row, strict=True))).encode()
        for row in zip(*cells, strict=True)
    ]
    return pa.array(objects, pa.binary()).take(pa.array(np.cumsum(wanted) - 1, mask=~wanted))
