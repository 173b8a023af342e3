"""What the Enron and transaction models have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.tables import Records, open_table
from fraudlang.models.card import Description
from fraudlang.models.folder import SavedModel, Settings
from fraudlang.models.model import Model
from fraudlang.models.tables.design import Design, Feature
from fraudlang.models.tables.scorer import Scorer
from fraudlang.models.tables.scores import Scores
from fraudlang.models.tables.values import Rows


@dataclass(frozen=True, eq=False, repr=False)
class TableModel(Model):
    design: Design
    scorer: Scorer

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.design.features

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        return (*self.design.formats, *self.design.optional_formats)

    def with_formats(self, formats: Sequence[ColumnFormat]) -> Self:
        if tuple(formats) == self.formats:
            return self
        needed = len(self.design.formats)
        design = replace(
            self.design, formats=tuple(formats[:needed]), optional_formats=tuple(formats[needed:])
        )
        return replace(self, design=design, saved_as=self._name_to_keep)

    def id_column(self, columns: Sequence[str], asked: str | None) -> str | None:
        raise NotImplementedError

    def predict(self, rows: Rows, ids: pa.Array, history: Floats | None) -> Scores:
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        return self.scorer.arrays("scorer")

    def describe(self) -> Description:
        training = self.training
        left_out = [f"{name} ({why})" for name, why in training["left_out"].items()]
        facts = {
            "features": "; ".join(feature.name for feature in self.features),
            "columns left out": "; ".join(left_out),
        }
        frauds = training["frauds"]
        return Description(frauds, training["rows"] - frauds, training["validation"], facts)

    def _own_settings(self) -> Settings:
        return {"design": self.design.to_json()}

    def _identity(self) -> Settings:
        return self.design.to_json()

    @classmethod
    def _own_fields(cls, saved: SavedModel) -> dict[str, Any]:
        design = Design.from_json(saved.settings["design"])
        return {"design": design, "scorer": Scorer.from_arrays(saved.arrays, "scorer")}

    def _settled(self, records: Records) -> tuple[Self, pa.Table]:
        """Read the records, and give them with a model that reads their numbers and dates."""
        with open_table(records) as table:
            return self.with_formats(table.settle(self.formats)), table.whole()
