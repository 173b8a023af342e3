"""A fitted `pooled` model, and how one is fitted and tested fold by fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.language.dependencies import Dependencies
from fraudlang.models.text.aggregation import Evidence
from fraudlang.models.text.corpus import Corpus, Fields, Recipe
from fraudlang.models.text.pooled.blend import Blend, expected_blend, fit_blend
from fraudlang.models.text.pooled.columns import ColumnsPart
from fraudlang.models.text.pooled.parts import PartFitter, Parts, Weighed
from fraudlang.models.text.pooled.passages import USUAL_DISCOUNT


@dataclass(frozen=True, eq=False)
class Pooled:
    """Linear in the words that it judges by, so that each one's share of the log-odds is exact."""

    name: ClassVar[str] = "pooled"

    parts: Parts
    blend: Blend

    @property
    def formats(self) -> list[ColumnFormat]:
        return [column.format for column in self.parts.columns.columns]

    def with_formats(self, formats: Sequence[ColumnFormat]) -> Self:
        """The same weights, reading the feature columns in these formats, ordered as `formats`."""
        pairs = zip(self.parts.columns.columns, formats, strict=True)
        columns = ColumnsPart([replace(column, format=form) for column, form in pairs])
        return replace(self, parts=replace(self.parts, columns=columns))

    def weigh(
        self, dependencies: Dependencies, fields: Sequence[Fields], shift: float
    ) -> list[Evidence]:
        return self.shifted(shift).blend.evidence(self.parts.weigh(dependencies, fields))

    def shifted(self, log_odds: float) -> Self:
        return replace(self, blend=self.blend._replace(intercept=self.blend.intercept + log_odds))

    def part_weights(self) -> dict[str, float]:
        names = [*self.parts.text, *["columns"] * bool(self.formats)]
        return dict(zip(names, self.blend.slopes.tolist(), strict=False))

    def arrays(self) -> dict[str, np.ndarray]:
        blend = {name: np.array(value) for name, value in self.blend._asdict().items()}
        if self.blend.discount == USUAL_DISCOUNT:  # or earlier models would change their versions
            del blend["discount"]
        return self.parts.arrays() | blend

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        discount = float(arrays.get("discount", USUAL_DISCOUNT))
        blend = Blend(arrays["slopes"], arrays["drifts"], float(arrays["intercept"]), discount)
        return cls(Parts.from_arrays(arrays), blend)


class PooledTrainer:
    """The `Trainer` whose second stage blends and calibrates the parts."""

    def __init__(self, corpus: Corpus, recipe: Recipe) -> None:
        self._corpus = corpus
        self.fit = PartFitter(corpus, recipe).fit

    def hold_out(self, fitted: Parts, batch: Dependencies, rows: Integers) -> Weighed:
        return fitted.weigh(batch, [self._corpus.fields[row] for row in rows])

    def finish(self, fitted: Parts, held_out: Sequence[Weighed], rows: Integers) -> Pooled:
        if not held_out:
            return Pooled(fitted, expected_blend(fitted))
        cases, drawn = self._corpus.cases.take(rows), self._corpus.drawn_shares("groups")[rows]
        return Pooled(fitted, fit_blend(held_out, cases, drawn))

    def scores(self, finished: Pooled, held_out: Weighed) -> Floats:
        return np.array([found.score for found in finished.blend.evidence(held_out)])
