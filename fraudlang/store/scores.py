"""Stored scores: one row per version of a record and model, with every level of evidence."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Floats
from fraudlang.decisions.risk import Decisions, by_row
from fraudlang.evaluation.calibration import probability
from fraudlang.models.text.aggregation import Evidence
from fraudlang.records import Event, Scored
from fraudlang.store.copying import Columns, storable, storable_json, upsert
from fraudlang.store.identity import LONGEST_ID, EventIdentity
from fraudlang.store.parses import parser_code
from fraudlang.store.queue import trim_records
from fraudlang.store.runs import Run
from fraudlang.store.unindexed import reindex

_KEY = ("source_id", "record_id", "key", "model_id")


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
        "has_own_id": [own.has_own_id for own in identities],
        "account": [event.account for event in events],
        "moment": [event.moment for event in events],
        "parser": parser_code(parser),
        "reasons": scored.output["reasons"],
        "bias": [own and own.bias for own in evidence],
        "sentence_scores": _sentence_scores(evidence),
        "sentence_contributions": [
            own and own.sentence_contributions.astype(">f8").tobytes() for own in evidence
        ],
        "word_contributions": [
            own and own.contributions.astype(">f4").tobytes() for own in evidence
        ],
        "column_contributions": [
            own.column_contributions if own and len(own.column_contributions) else None
            for own in evidence
        ],
        "by_passage": [own and own.passage is not None for own in evidence],
    }
    save_scores(connection, run, scored.output, decisions, columns)
    if decisions.flagged.any() or not all(own.is_first for own in identities):
        trim_records(connection, run.source_id, ids)


def _sentence_scores(evidence: Sequence[Evidence | None]) -> list[Floats | None] | None:
    """Give None if they all follow from the contributions, as the SQL `implied_scores` has it."""
    if not (scored := list(filter(None, evidence))):
        return None
    scores = np.concatenate([own.sentence_scores for own in scored])
    log_odds = np.concatenate([own.bias + own.sentence_contributions for own in scored])
    if (abs(scores - probability(log_odds)) <= 1e-12 * scores).all():
        return None
    return [own.sentence_scores if own else None for own in evidence]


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
