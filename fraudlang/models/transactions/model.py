"""A trained transaction model. Scoring with it needs no database."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats
from fraudlang.io.reading.columns import find_column, match_column
from fraudlang.io.reading.tables import Records
from fraudlang.models.folder import SavedModel, Settings, fingerprint
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scores import Scores
from fraudlang.models.tables.values import Rows, feature_values, read_rows
from fraudlang.models.transactions.choices import usual_id
from fraudlang.models.transactions.history import history_values, ledger_of
from fraudlang.records import Batch


@dataclass(frozen=True, eq=False, repr=False)
class TransactionModel(TableModel):
    kind = "transactions"

    past: Ledger | None  # the last training rows, which are the history of the first scored ones
    inherited_history: str | None = None

    @cached_property
    def history_name(self) -> str:
        """What its entities' history is stored under. A retrained model inherits it."""
        return self.inherited_history or fingerprint({}, self.arrays())

    def score(self, batch: Records, before: Ledger | None = None) -> Scores:
        """Score an Arrow batch or table, a DataFrame or a list of dicts.

        With entities, a row's history is the model's last training rows, the rows in `before`,
        and the earlier rows of `batch`.
        """
        model, table = self._settled(batch)
        rows = read_rows(model.design, table)
        history = model.history(model.ledger(table, rows), before) if self.past else None
        return model.predict(rows, None, history)

    def id_column(self, columns: Sequence[str], asked: str | None) -> str | None:
        if asked:
            return find_column(columns, "id", asked)
        remembered = self.design.roles.id
        return (remembered and match_column(columns, remembered)) or usual_id(columns)

    def predict(self, rows: Rows, ids: pa.Array, history: Floats | None) -> Scores:
        values = feature_values(self.design, rows, history)
        return Scores(
            self.design.features,
            values,
            self.scorer.contributions(values),
            np.full(rows.count, self.scorer.bias + self.decision.shift),
            self.decision.threshold,
            rows.problems,
            self.training.get("usual"),
        )

    def ledger(self, batch: Batch, rows: Rows | None = None) -> Ledger:
        return ledger_of(self.design, batch, rows or read_rows(self.design, batch))

    def history(self, rows: Ledger, before: Ledger | None = None) -> Floats:
        earlier = [part for part in (before, self.past) if part is not None]
        return history_values(self.design, rows, earlier[0].joined(*earlier[1:]))

    def history_among(self, rows: Ledger, before: Ledger) -> Floats:
        """Compute the features that `history` does, far quicker for a few rows."""
        assert self.past
        places = [
            order[start:end]
            for (order, known), wanted in zip(self._past_by_entity, rows.entities.T, strict=True)
            for start, end in zip(
                known.searchsorted(wanted), known.searchsorted(wanted, "right"), strict=True
            )
        ]
        past = self.past.take(np.unique(np.concatenate(places)))
        return history_values(self.design, rows, before.joined(past))

    @cached_property
    def _past_by_entity(self) -> list[tuple[np.ndarray, np.ndarray]]:
        assert self.past
        return [(order := np.argsort(own), own[order]) for own in self.past.entities.T]

    def arrays(self) -> dict[str, np.ndarray]:
        past = self.past._asdict() if self.past else {}
        return super().arrays() | {f"past.{name}": array for name, array in past.items()}

    def _own_settings(self) -> Settings:
        return super()._own_settings() | {"history": self.history_name}

    @classmethod
    def _own_fields(cls, saved: SavedModel) -> dict[str, Any]:
        past = [saved.arrays.get(f"past.{name}") for name in Ledger._fields]
        return super()._own_fields(saved) | {
            "past": None if past[0] is None else Ledger._make(past),
            "inherited_history": saved.settings["history"],
        }
