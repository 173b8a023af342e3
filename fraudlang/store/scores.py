"""Stored scores: one row per event version and model version, with every level of evidence."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fraudlang.models.text.aggregation import Evidence
from fraudlang.models.text.model import TextModel
from fraudlang.store.copying import pack_array, upsert
from fraudlang.store.events import EventKeys
from fraudlang.store.queue import trim_queue
from fraudlang.store.runs import Run


def save_scores(
    connection: Connection,
    run: Run,
    model: TextModel,
    keys: Sequence[EventKeys],
    statuses: Sequence[str],
    evidence: Sequence[Evidence | None],
) -> None:
    version, parser = model.version, model.parser.version
    rows = [
        (key.version, key.lineage, version, parser, run.id, status, *_levels(found, model, run))
        for key, status, found in zip(keys, statuses, evidence, strict=True)
    ]
    upsert(
        connection,
        "scores",
        "event_key, lineage, model, parser, last_run, status, queued_in, score, flagged, bias, "
        "sentence_scores, sentence_contributions, contributions, column_contributions, by_passage",
        rows,
        "(event_key, model) do update set queued_in = excluded.queued_in, "
        "last_run = greatest(stored.last_run, excluded.last_run)",
    )
    trim_queue(connection, (key.lineage for key in keys))


def _levels(evidence: Evidence | None, model: TextModel, run: Run) -> tuple[object, ...]:
    if evidence is None:
        return (None,) * 9
    flagged = evidence.score > model.threshold
    return (
        run.source if flagged else None,
        evidence.score,
        flagged,
        float(evidence.bias),
        pack_array(evidence.sentence_scores, "f8"),
        pack_array(evidence.sentence_contributions, "f8"),
        pack_array(evidence.contributions, "f4"),
        pack_array(evidence.column_contributions, "f8") if model.columns.features else None,
        evidence.passage is not None,
    )
