"""The scores of one batch, with their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.calibration import probability
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.flag_reasons import flag_reasons
from fraudlang.models.tables.reasons import reasons
from fraudlang.models.tables.usual_values import Usual
from fraudlang.records import SCORE_COLUMNS

COLUMNS = SCORE_COLUMNS | {"reasons": str}


@dataclass(frozen=True, eq=False)
class Scores:
    """A row's log-odds is exactly its bias plus its contributions."""

    features: tuple[Feature, ...]
    values: Floats  # rows by features
    contributions: Floats  # the same
    bias: Floats
    threshold: float
    problems: Mapping[int, str]  # by place, why a row has no score
    usual: Sequence[Usual] | None = None  # of each feature

    @cached_property
    def scored(self) -> Booleans:
        scored = np.ones(len(self.values), bool)
        scored[list(self.problems)] = False
        return scored

    @cached_property
    def scores(self) -> Floats:
        """Each row's score, or NaN if it has a problem."""
        odds = self.bias + self.contributions.sum(axis=1)
        return np.where(self.scored, probability(odds), np.nan)

    @cached_property
    def flagged(self) -> Booleans:
        return self.scores > self.threshold

    @cached_property
    def statuses(self) -> pa.Array:
        places = np.zeros(len(self.values), np.int64)
        places[list(self.problems)] = np.arange(len(self.problems)) + 1
        return pa.array(["ok", *self.problems.values()]).take(places)

    def table(self, ids: pa.Array) -> pa.RecordBatch:
        """Build the output, with the `COLUMNS` of every scoring command."""
        brief = reasons(self.features, self.values, self.contributions * self.scored[:, None])
        flagged = zip(self.values[self.flagged], self.contributions[self.flagged], strict=True)
        told = [flag_reasons(self.features, self.usual, a.tolist(), b.tolist()) for a, b in flagged]
        columns = [
            ids,
            pa.array(self.scores, mask=~self.scored),
            pa.array(self.flagged, mask=~self.scored),
            self.statuses,
            pc.replace_with_mask(brief, self.flagged, pa.array(told, pa.string())),
        ]
        return pa.record_batch(columns, names=list(COLUMNS))
