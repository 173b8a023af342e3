"""The published method (Jana Thompson, `luxzia/fraud_nlp`): every dependency casts a vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.text.aggregation import Evidence, count_votes
from fraudlang.text.dependencies import Dependencies
from fraudlang.text.dependency_rows import PublishedRows, for_liblinear
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.vectors import WordVectors

# Far more than some two hundred weights need, and about 1.5 GB in the solver.
_MOST_ROWS = 300_000


@dataclass(frozen=True, eq=False)
class Vote:
    """Logistic regression with an L1 penalty, on rows that inherit their event's label."""

    name: ClassVar[str] = "vote"
    threshold: ClassVar[float] = 0.25

    vectors: WordVectors
    weights: Floats
    bias: float

    @classmethod
    def fit(cls, parses: Sequence[Parse], fraud: Booleans, vectors: WordVectors, seed: int) -> Self:
        from sklearn.linear_model import LogisticRegression

        dependencies = Dependencies(parses)
        rows = PublishedRows(dependencies, vectors)
        chosen = np.random.default_rng(seed).permutation(len(dependencies))[:_MOST_ROWS]
        regression = LogisticRegression(l1_ratio=1, solver="liblinear", tol=1e-2, random_state=seed)
        regression.fit(
            for_liblinear(rows.choices[chosen] @ rows.meanings),
            fraud[dependencies.events[chosen]],
        )
        return cls(vectors, regression.coef_[0], float(regression.intercept_[0]))

    def weigh(self, dependencies: Dependencies) -> list[Evidence]:
        margins = PublishedRows(dependencies, self.vectors).times(self.weights) + self.bias
        return count_votes(dependencies, (margins > 0).astype(np.float64))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], vectors: WordVectors) -> Self:
        return cls(vectors, arrays["weights"], float(arrays["bias"]))
