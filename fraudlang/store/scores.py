"""Stored scores: one row per version of a record and model, with every level of evidence."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Booleans, Floats, Hashes
from fraudlang.decisions.risk import Decisions, by_row
from fraudlang.io.reading.formats import texts_of
from fraudlang.models.tables.ids import Ids
from fraudlang.records import Batch, Event, Scored
from fraudlang.store.copying import Columns, storable, storable_json, upsert
from fraudlang.store.identity import LONGEST_ID, EventIdentity, row_keys
from fraudlang.store.queue import trim_records
from fraudlang.store.runs import Run
from fraudlang.store.unindexed import reindex

_KEY = ("source_id", "record_id", "key", "model_id")
_LEVELS = ("bias", "sentence_scores", "sentence_contributions", "contributions")


def save_event_scores(
    connection: Connection,
    run: Run,
    events: Sequence[Event],
    identities: Sequence[EventIdentity],
    scored: Scored,
    decisions: Decisions,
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
        "reasons": scored.output["reasons"],
        **{level: [own and getattr(own, level) for own in evidence] for level in _LEVELS},
        "column_contributions": [
            own.column_contributions if own and len(own.column_contributions) else None
            for own in evidence
        ],
        "by_passage": [own and own.passage is not None for own in evidence],
    }
    _save(connection, run, scored.output, decisions, columns)
    if decisions.flagged.any() or not all(own.is_first for own in identities):
        trim_records(connection, run.source_id, ids)


def save_row_scores(
    connection: Connection,
    run: Run,
    batch: Batch,
    ids: Ids,
    contents: Hashes,
    scored: Scored,
    decisions: Decisions,
    accounts: pa.Array | None,
    moments: Floats | None,
    contacts: Mapping[int, list[str]],
) -> None:
    """`contents` are the hashes of the rows' cells."""
    scores = scored.evidence
    keys, unscored = row_keys(run, contents), np.broadcast_to(~scores.scored, scores.values.T.shape)
    columns = {
        "record_id": stored_ids(ids),
        "key": keys,
        "subject": _subjects(connection, run, keys, ids, moments),
        "is_text": False,
        "has_own_id": ids.own & run.source_is_known,
        "account": accounts,
        "moment": None if moments is None else pa.array(moments, from_pandas=True),
        "bias": scores.bias,
        "contributions": np.ma.array(scores.contributions, mask=unscored.T),
        "feature_values": np.ma.array(scores.values, mask=unscored.T),
        "fields": _as_typed(batch, decisions.flagged),
        "contacts": [contacts.get(row) for row in range(len(keys))] if contacts else None,
    }
    _save(connection, run, scored.output, decisions, columns)


def _subjects(
    connection: Connection, run: Run, keys: np.ndarray, ids: Ids, moments: Floats | None
) -> np.ndarray:
    """A row with the id and time of a judged one is that row, however its cells are written now."""
    if moments is None or np.isnan(moments).all():
        return keys
    judged = connection.exec_driver_sql(
        "select record_id, moment, uuid_send(subject) from verdicts join sources using (source) "
        "where not is_text and moment between %s and %s "
        "and case when is_named then source else '' end = %s order by verdict_id",
        (float(np.nanmin(moments)), float(np.nanmax(moments)), run.scope),
    )
    if not (known := {(id, moment): subject for id, moment, subject in judged}):
        return keys
    subjects, rows = keys.copy(), np.flatnonzero(ids.own & np.isin(moments, [m for _, m in known]))
    for row, id in zip(rows.tolist(), stored_ids(ids.take(rows)).to_pylist(), strict=True):
        if subject := known.get((id, moments[row])):
            subjects[row] = np.frombuffer(subject, keys.dtype)
    return subjects


def stored_ids(ids: Ids) -> pa.Array:
    return pc.utf8_slice_codeunits(ids.texts, 0, LONGEST_ID)


def _save(
    connection: Connection, run: Run, output: pa.RecordBatch, decisions: Decisions, own: Columns
) -> None:
    """Saving a record again, in any batch, never adds a second row."""
    threshold = connection.exec_driver_sql(
        "select threshold from models where model_id = %s", (run.model_id,)
    ).scalar_one()
    count, moved = len(output), decisions.terms or decisions.account_terms is not None
    waits, terms = decisions.risks > threshold, decisions.terms.items()
    waits[list(decisions.rulings)] = decisions.flagged[list(decisions.rulings)]
    columns = {
        "source_id": run.source_id,
        "model_id": run.model_id,
        "last_run": run.id,
        **{name: output[name] for name in ("score", "flagged", "status")},
        "queued_in": pc.if_else(waits, run.source, None),
        "store_risk": output["risk"] if moved else None,
        "is_blocked": pc.equal(output["action"], "block") if decisions.rulings else None,
        "account_terms": decisions.account_terms,
        **{
            name: by_row(texts, count) if texts else None
            for name, texts in (
                ("ruling", decisions.rulings),
                ("reasons", decisions.reasons),
                ("terms", {row: storable_json(found) for row, found in terms}),
            )
        },
        **own,
    }
    update = ", ".join(f"{name} = excluded.{name}" for name in columns if name not in _KEY)
    columns = {name: values for name, values in columns.items() if values is not None}
    update += ", first_run = coalesce(stored.first_run, stored.last_run)"
    update += " where stored.last_run <= excluded.last_run"
    upsert(connection, "scores", columns, ", ".join(_KEY), update, mostly_new=True)
    if banned := [row for row, found in terms if found[0]["kind"] == "banned"]:
        reindex(connection, [bytes(own["subject"][row]) for row in banned])


def _as_typed(batch: Batch, wanted: Booleans) -> pa.Array:
    chosen = batch.filter(wanted)
    names = [storable(name) for name in batch.column_names]
    cells = (map(storable, texts_of(column).to_pylist()) for column in chosen.columns)
    objects = [json.dumps(dict(zip(names, row, strict=True))) for row in zip(*cells, strict=True)]
    return pa.array(objects, pa.string()).take(pa.array(np.cumsum(wanted) - 1, mask=~wanted))
