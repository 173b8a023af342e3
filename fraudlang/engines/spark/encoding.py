"""Turn a design's features into the dense numbers that Spark ML learns from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.models.tables.curves import medians
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.scorer import fill

_MOST_CATEGORIES = 30  # of one feature


class Column(NamedTuple):
    name: str
    feature: int
    category: int | None  # for which this column is 1, and otherwise 0


class Encoding(NamedTuple):
    """Fills gaps with medians, and gives each common category a column."""

    fills: Floats
    columns: tuple[Column, ...]

    @classmethod
    def fit(cls, features: Sequence[Feature], values: Floats) -> Self:
        columns = []
        for place, feature in enumerate(features):
            if feature.op != "category":
                columns.append(Column(feature.name, place, None))
                continue
            codes, counts = np.unique(values[:, place].astype(int), return_counts=True)
            for code in sorted(codes[np.argsort(-counts)[:_MOST_CATEGORIES]].tolist()):
                columns.append(Column(f"{feature.name} is {feature.words[code]}", place, code))
        return cls(medians(values).astype(float), tuple(columns))

    def apply(self, values: Floats) -> Floats:
        filled = fill(values, self.fills)
        return np.column_stack(
            [
                filled[:, place] if code is None else 1.0 * (filled[:, place] == code)
                for _, place, code in self.columns
            ]
        )
