"""A trained Enron model, which scores the people that it knows as if it did not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Hashes
from fraudlang.io.reading.formats import texts_of
from fraudlang.io.reading.tables import Records
from fraudlang.models.enron.people import check, name_column, plain_name
from fraudlang.models.folder import SavedModel
from fraudlang.models.tables.hashing import hash_texts
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scorer import Scorer
from fraudlang.models.tables.scores import Scores
from fraudlang.models.tables.values import Rows, feature_values, read_rows


@dataclass(frozen=True, eq=False)
class EnronModel(TableModel):
    kind = "enron"

    people: Hashes  # the names of those it was trained on
    fold_scorers: tuple[Scorer, ...]
    unseen: Booleans  # people by fold scorers

    def score(self, batch: Records, id: str | None = None) -> Scores:
        """Score an Arrow table, a DataFrame or a list of dicts."""
        model, table = self._settled(batch)
        names = texts_of(table[self.id_column(table.column_names, id)])
        return model.predict(read_rows(model.design, table), names, None)

    def id_column(self, columns: Sequence[str], asked: str | None) -> str:
        return name_column(columns, asked, self.design.roles.id)

    def predict(self, rows: Rows, ids: pa.Array, history: Floats | None) -> Scores:
        """A person from training gets the mean evidence of the models that never saw them."""
        names = list(map(plain_name, ids.to_pylist()))
        check(rows, names)
        values = feature_values(self.design, rows)
        places = {key: place for place, key in enumerate(self.people.tolist())}
        shares = np.zeros((len(names), 1 + len(self.fold_scorers)))
        for row, key in enumerate(name_keys(names).tolist()):
            if key in places:
                shares[row, 1:] = self.unseen[places[key]] / self.unseen[places[key]].sum()
            else:
                shares[row, 0] = 1
        scorers = (self.scorer, *self.fold_scorers)
        contributions = np.zeros(values.shape)
        for scorer, share in zip(scorers, shares.T, strict=True):
            contributions[share > 0] += share[share > 0, None] * scorer.contributions(
                values[share > 0]
            )
        bias = shares @ [scorer.bias for scorer in scorers] + self.decision.shift
        return Scores(
            self.design.features,
            values,
            contributions,
            bias,
            self.decision.threshold,
            rows.problems,
        )

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = super().arrays() | {"people": self.people, "unseen": self.unseen}
        for fold, scorer in enumerate(self.fold_scorers):
            arrays |= scorer.arrays(f"fold{fold}")
        return arrays

    @classmethod
    def _own_fields(cls, saved: SavedModel) -> dict[str, Any]:
        arrays = saved.arrays
        folds = range(arrays["unseen"].shape[1])
        scorers = tuple(Scorer.from_arrays(arrays, f"fold{fold}") for fold in folds)
        own = {"people": arrays["people"], "fold_scorers": scorers, "unseen": arrays["unseen"]}
        return super()._own_fields(saved) | own


def name_keys(names: Sequence[str]) -> Hashes:
    return hash_texts(pa.array(names, pa.string()))
