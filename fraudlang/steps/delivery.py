"""Where a scoring run's results go: the output, the store and the summary."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from sqlalchemy import Engine

from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.io.writing.tables import Output, open_output
from fraudlang.models.tables.ids import Ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scores import COLUMNS, Scores
from fraudlang.models.tables.values import Batch
from fraudlang.steps.requests import Storing
from fraudlang.steps.summary import Summary, Tally
from fraudlang.store.connection import open_store
from fraudlang.store.row_history import load_history, save_history
from fraudlang.store.row_scores import RowSet, open_row_set, save_row_scores
from fraudlang.store.runs import begin_run, finish_run


@dataclass
class Delivery:
    summary: Summary
    output: Output | None
    stored: tuple[Engine, RowSet] | None = None

    def keep(self, batch: Batch, ids: Ids, scores: Scores) -> pa.RecordBatch:
        """Store a batch's scores, from any thread, and give the rows to `write`."""
        if self.stored:
            save_row_scores(*self.stored, batch, ids, scores)
        return scores.table(ids.texts)

    def remember(self, fit: str, ledger: Ledger, ids: Ids, file: str | None = None) -> None:
        """Store a history under this run's source, or under that of another `file`."""
        if self.stored:
            engine, rows = self.stored
            run = begin_run(engine, "history", file, None) if file else rows.run
            save_history(engine, run, fit, ledger, ids)
            if file:
                finish_run(engine, run, len(ledger.keys), None)

    def recall(self, fit: str, entity_count: int, start: float, end: float) -> Ledger | None:
        return self.stored and load_history(self.stored[0], fit, entity_count, start, end)

    def write(self, rows: pa.RecordBatch) -> None:
        if self.output:
            self.output.write_batch(rows)
        self.summary.add(Tally.of(rows))


@contextmanager
def open_delivery(
    file: str | Path,
    model: TableModel,
    output: str | Path | None,
    storing: Storing | None,
    as_json: bool = False,
) -> Iterator[Delivery]:
    refuse_overwriting(file, output)
    summary = Summary(model.version)
    with ExitStack() as stack:
        written = (
            stack.enter_context(open_output(output, COLUMNS, as_json=as_json)) if output else None
        )
        if storing:
            engine = stack.enter_context(open_store())
            run = begin_run(engine, f"{model.kind} score", file, storing.source)
            summary.source = run.source
            yield Delivery(summary, written, (engine, open_row_set(engine, run, model)))
            finish_run(engine, run, summary.rows, None)
        else:
            yield Delivery(summary, written)
    summary.announce("rows")
