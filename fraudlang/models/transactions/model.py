"""A trained transaction model. Scoring with it needs no database."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats
from fraudlang.models.folder import fingerprint
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scores import Scores
from fraudlang.models.tables.values import Batch, Rows, feature_values, read_rows
from fraudlang.models.transactions.history import history_values, ledger_of


@dataclass(frozen=True, eq=False)
class TransactionModel(TableModel):
    kind = "transactions"

    past: Ledger | None  # the last training rows, which are the history of the first scored ones

    def score(self, batch: Batch, before: Ledger | None = None) -> Scores:
        """Score an Arrow batch or table, or a DataFrame.

        With entities, a row's history is the model's last training rows, the rows in `before`,
        and the earlier rows of `batch`.
        """
        batch = batch if isinstance(batch, pa.RecordBatch) else pa.table(batch)
        rows = read_rows(self.design, batch)
        history = self.history(self.ledger(batch, rows), before) if self.past else None
        return self.score_rows(rows, history)

    def score_rows(self, rows: Rows, history: Floats | None = None) -> Scores:
        values = feature_values(self.design, rows, history)
        return Scores(
            self.design.features,
            values,
            self.scorer.contributions(values),
            np.full(rows.count, self.scorer.bias + self.decision.shift),
            self.decision.threshold,
            rows.problems,
        )

    def ledger(self, batch: Batch, rows: Rows | None = None) -> Ledger:
        return ledger_of(self.design, batch, rows or read_rows(self.design, batch))

    def history(self, rows: Ledger, before: Ledger | None = None) -> Floats:
        earlier = [part for part in (before, self.past) if part is not None]
        return history_values(self.design, rows, earlier[0].joined(*earlier[1:]))

    @cached_property
    def fit_version(self) -> str:
        """Unlike `version`, this survives a new threshold. Stored history is kept under it."""
        return fingerprint(self.design.to_json(), self.arrays())

    def arrays(self) -> dict[str, np.ndarray]:
        past = self.past._asdict() if self.past else {}
        return super().arrays() | {f"past.{name}": array for name, array in past.items()}

    @classmethod
    def _own_fields(cls, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
        if "past.keys" not in arrays:
            return {"past": None}
        return {"past": Ledger(*(arrays[f"past.{name}"] for name in Ledger._fields))}
