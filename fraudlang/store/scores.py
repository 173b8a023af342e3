"""Stored scores: one row per version of a record and model, with every level of evidence."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.decisions.risk import Decisions, by_row
from fraudlang.records import Event, Scored
from fraudlang.store.copying import Columns, storable, storable_json, upsert
from fraudlang.store.identity import LONGEST_ID, EventIdentity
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
    save_scores(connection, run, scored.output, decisions, columns)
    if decisions.flagged.any() or not all(own.is_first for own in identities):
        trim_records(connection, run.source_id, ids)


def save_scores(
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
    upsert(connection, "scores", columns, ", ".join(_KEY), update, mostly_new=True)
    if banned := [row for row, found in terms if found[0]["kind"] == "banned"]:
        reindex(connection, [bytes(own["subject"][row]) for row in banned])
