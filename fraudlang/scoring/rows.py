"""The steps that score a batch of table rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats, Hashes
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import find_column
from fraudlang.io.reading.formats import filled_texts
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.records import Marked
from fraudlang.models.tables.hashing import hash_cells, hash_rows, hash_texts
from fraudlang.models.tables.ids import Ids, row_ids
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scores import COLUMNS
from fraudlang.models.tables.values import Rows, find_columns, read_rows
from fraudlang.models.transactions import kept_rows as kept
from fraudlang.models.transactions.history import labels_in
from fraudlang.records import Scored
from fraudlang.store.row_batches import save_batch
from fraudlang.store.runs import Run
from fraudlang.store.scores import save_row_scores


class Stretch(NamedTuple):
    marked: Marked
    rows_before: int
    history: Floats | None


class PreparedRows(NamedTuple):
    batch: pa.RecordBatch
    ids: Ids
    rows: Rows
    history: Floats | None


@dataclass(frozen=True)
class RowSteps:
    columns: ClassVar = COLUMNS

    model: TableModel
    id_column: str | None
    account_column: str | None
    run: Run | None = None

    @classmethod
    def of(cls, model: TableModel, given: Input, table: Any) -> Self:
        """Choose the columns of `table`, and settle their formats."""
        if given.text or given.time:
            raise FraudlangError(
                "--text and --time are for text models. This one knows its columns."
            )
        find_columns(model.design, table.columns)
        account = given.account and find_column(table.columns, "account", given.account)
        id_column = model.id_column(table.columns, given.id)
        return cls(model.with_formats(table.settle(model.formats)), id_column, account)

    def reading(self) -> None:
        return None

    def batches(self, table: Any, rows_before: int, history: Floats | None) -> Iterator[Stretch]:
        # Once a block this large has been freed, glibc keeps memory for the next batch, rather than
        # handing it back and faulting it in again, which took a quarter of the time.
        np.empty(30 * 2**20, np.uint8)
        done = 0
        for marked in table.marked_batches():
            end = done + marked.batch.num_rows
            yield Stretch(
                marked, rows_before + done, None if history is None else history[done:end]
            )
            done = end

    def prepare(self, batch: Stretch) -> PreparedRows:
        cells, problems = batch.marked
        ids = row_ids(cells, self.id_column, batch.rows_before)
        return PreparedRows(
            cells, ids, read_rows(self.model.design, cells, problems), batch.history
        )

    def predict(self, prepared: PreparedRows) -> Scored:
        scores = self.model.predict(prepared.rows, prepared.ids.texts, prepared.history)
        return Scored(scores.table(prepared.ids.texts), scores)

    def record(self, prepared: PreparedRows, scored: Scored) -> None:
        (batch, ids, rows, _), roles = prepared, self.model.design.roles
        if not (self.run and batch.num_rows):
            return
        contents = hash_cells(batch, [roles.label])  # a row is the same row once it has its label
        accounts = filled_texts(batch[self.account_column]) if self.account_column else None
        moments = rows.numbers.get(roles.time or "")
        with self.run.loading() as connection:
            save_row_scores(connection, self.run, batch, ids, contents, scored, accounts, moments)
            if self.model.kind == "transactions":
                save_batch(connection, self.run, *self._kept(prepared, contents, scored))

    def _kept(
        self, prepared: PreparedRows, contents: Hashes, scored: Scored
    ) -> tuple[int, pa.RecordBatch]:
        """The rows for retraining, after a digest that is the same if they are scored again."""
        batch, ids, rows, _ = prepared
        try:
            labels = labels_in(self.model.design, batch)
        except FraudlangError:  # scoring does not need them
            labels = np.full(rows.count, -1, np.int8)
        facts = {
            kept.ID: ids.texts,
            kept.OWN_ID: ids.own,
            kept.LABEL: labels,
            kept.CONTENT: contents,
            kept.SCORE: scored.evidence.scores.astype(np.float32),
            kept.FLAGGED: scored.evidence.flagged,
        }
        cells = kept.kept_rows(self.model.design, rows, facts)
        marks = hash_texts(pa.array([*cells.column_names, ids.texts[0].as_py()]))
        digest = np.append(marks, hash_rows([contents, labels.astype(np.uint64)], rows.count)).sum()
        readable = cells.filter(scored.evidence.scored) if rows.problems else cells
        return int(digest.view(np.int64)), readable
