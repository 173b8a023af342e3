"""Stored scores: one row per version of a record and model, with every level of evidence."""

import json
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Booleans, Floats, Hashes
from fraudlang.io.reading.formats import texts_of
from fraudlang.models.tables.ids import Ids
from fraudlang.records import Batch, Event, Scored
from fraudlang.store.copying import Columns, storable, upsert
from fraudlang.store.identity import LONGEST_ID, EventIdentity, row_keys
from fraudlang.store.queue import trim_records
from fraudlang.store.runs import Run

_KEY = ("source_id", "record_id", "key", "model_id")
_LEVELS = ("bias", "sentence_scores", "sentence_contributions", "contributions")


def save_event_scores(
    connection: Connection,
    run: Run,
    events: Sequence[Event],
    identities: Sequence[EventIdentity],
    scored: Scored,
    parser: str,
) -> None:
    evidence = scored.evidence
    ids = [storable(event.id[:LONGEST_ID]) for event in events]
    columns = {
        "record_id": ids,
        "key": [own.key for own in identities],
        "subject": [own.subject for own in identities],
        "is_text": True,
        "has_own_id": [own.lineage != own.key for own in identities],
        "account": [event.account for event in events],
        "moment": [event.moment for event in events],
        "parser": parser,
        **{level: [own and getattr(own, level) for own in evidence] for level in _LEVELS},
        "column_contributions": [
            own.column_contributions if own and len(own.column_contributions) else None
            for own in evidence
        ],
        "by_passage": [own and own.passage is not None for own in evidence],
    }
    _save(connection, run, scored.output, columns)
    trim_records(connection, run.source_id, ids)


def save_row_scores(
    connection: Connection,
    run: Run,
    batch: Batch,
    ids: Ids,
    contents: Hashes,
    scored: Scored,
    accounts: pa.Array | None,
    moments: Floats | None,
) -> None:
    """`contents` are the hashes of the rows' cells."""
    scores = scored.evidence
    keys, unscored = row_keys(run, contents), np.broadcast_to(~scores.scored, scores.values.T.shape)
    columns = {
        "record_id": stored_ids(ids),
        "key": keys,
        "subject": keys,
        "is_text": False,
        "has_own_id": ids.own & run.source_is_known,
        "account": accounts,
        "moment": None if moments is None else pa.array(moments, from_pandas=True),
        "bias": scores.bias,
        "contributions": np.ma.array(scores.contributions, mask=unscored.T),
        "feature_values": np.ma.array(scores.values, mask=unscored.T),
        "fields": _as_typed(batch, scores.flagged),
    }
    _save(connection, run, scored.output, columns)


def stored_ids(ids: Ids) -> pa.Array:
    return pc.utf8_slice_codeunits(ids.texts, 0, LONGEST_ID)


def _save(connection: Connection, run: Run, output: pa.RecordBatch, own: Columns) -> None:
    """Saving a record again, in any batch, never adds a second row."""
    threshold = connection.exec_driver_sql(
        "select threshold from models where model_id = %s", (run.model_id,)
    ).scalar_one()
    columns = {
        "source_id": run.source_id,
        "model_id": run.model_id,
        "last_run": run.id,
        **{name: output[name] for name in ("score", "flagged", "status")},
        "queued_in": pc.if_else(pc.greater(output["score"], threshold), run.source, None),
        **{name: values for name, values in own.items() if values is not None},
    }
    update = ", ".join(f"{name} = excluded.{name}" for name in columns if name not in _KEY)
    update += " where stored.last_run <= excluded.last_run"
    upsert(connection, "scores", columns, ", ".join(_KEY), update, mostly_new=True)


def _as_typed(batch: Batch, wanted: Booleans) -> pa.Array:
    chosen = batch.filter(wanted)
    names = [storable(name) for name in batch.column_names]
    cells = (map(storable, texts_of(column).to_pylist()) for column in chosen.columns)
    objects = [json.dumps(dict(zip(names, row, strict=True))) for row in zip(*cells, strict=True)]
    return pa.array(objects, pa.string()).take(pa.array(np.cumsum(wanted) - 1, mask=~wanted))
