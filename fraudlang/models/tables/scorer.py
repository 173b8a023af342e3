"""A fitted model of a table's features: a weighted sum of trees and curves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.models.tables.curves import Curves
from fraudlang.models.tables.trees import Trees

_ROWS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class Scorer:
    parts: tuple[Trees | Curves, ...]
    weights: Floats  # of the parts
    intercept: float
    fills: Floats  # for a missing value of each feature; NaN where the trees learned its meaning

    @property
    def bias(self) -> float:
        return float(self.intercept + self.weights @ [part.bias[0] for part in self.parts])

    def contributions(self, values: Floats) -> Floats:
        """Give what each feature adds to each row. With `bias`, they add up to its log-odds."""
        filled, total = fill(values, self.fills), np.zeros(values.shape)
        for part, weight in zip(self.parts, self.weights, strict=True):
            if weight:
                total += weight * part.contributions(filled)
        return total

    def margins(self, values: Floats) -> Floats:
        """Give each row's log-odds, without its contributions."""
        return self.part_margins(values) @ self.weights + self.intercept

    def part_margins(self, values: Floats) -> Floats:
        margins = np.empty((len(values), len(self.parts)))
        for first in range(0, len(values), _ROWS_AT_ONCE):
            filled = fill(values[first : first + _ROWS_AT_ONCE], self.fills)
            for place, part in enumerate(self.parts):
                margins[first : first + len(filled), place] = part.margins(filled)
        return margins

    def reweighted(self, weights: Floats, intercept: float) -> Self:
        return replace(self, weights=weights, intercept=intercept)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        own = {
            "weights": self.weights,
            "intercept": np.array([self.intercept]),
            "fills": self.fills,
        }
        for place, part in enumerate(self.parts):
            own |= {f"{place}.{name}": array for name, array in part._asdict().items()}
        return {f"{prefix}.{name}": array for name, array in own.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> Self:
        weights = arrays[f"{prefix}.weights"]
        parts = []
        for place in range(len(weights)):
            kind = Trees if f"{prefix}.{place}.edges" in arrays else Curves
            parts.append(kind(*(arrays[f"{prefix}.{place}.{name}"] for name in kind._fields)))
        intercept = float(arrays[f"{prefix}.intercept"][0])
        return cls(tuple(parts), weights, intercept, arrays[f"{prefix}.fills"])


def fill(values: Floats, fills: Floats) -> Floats:
    """Fill missing values, and round to single precision as large training tables are."""
    return np.where(np.isnan(values), fills, values).astype(np.float32).astype(np.float64)
