"""The published method (Jana Thompson, `luxzia/fraud_nlp`): every dependency casts a vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.vectors import WordVectors
from fraudlang.models.text.aggregation import Evidence, count_votes
from fraudlang.models.text.corpus import Corpus, Fields, Recipe
from fraudlang.models.text.dependency_rows import published_rows, published_weights
from fraudlang.models.text.liblinear import fit_liblinear

PUBLISHED_THRESHOLD = 0.25
_MOST_ROWS = 100_000  # far more than some two hundred weights need


@dataclass(frozen=True, eq=False)
class Vote:
    """Logistic regression with an L1 penalty, on rows that inherit their event's label."""

    name: ClassVar[str] = "vote"
    formats: ClassVar[list[ColumnFormat]] = []

    vectors: WordVectors
    weights: Floats
    bias: float

    def with_formats(self, formats: Sequence[ColumnFormat]) -> Self:
        """The same model, since votes read no feature columns."""
        return self

    def weigh(
        self, dependencies: Dependencies, fields: Sequence[Fields] = (), shift: float = 0
    ) -> list[Evidence]:
        """Votes are no probabilities, and know of no columns: both arguments go unused."""
        margins = published_weights(dependencies, self.vectors, self.weights) + self.bias
        return count_votes(dependencies, (margins > 0).astype(np.float64))

    def part_weights(self) -> dict[str, float]:
        return {"word2vec": 1}

    def arrays(self) -> dict[str, np.ndarray]:
        return self.vectors.arrays() | {"weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(WordVectors.from_arrays(arrays), arrays["weights"], float(arrays["bias"]))


class VoteTrainer:
    """The `Trainer` with no second stage."""

    def __init__(self, corpus: Corpus, recipe: Recipe) -> None:
        self._corpus, self._recipe = corpus, recipe

    def fit(self, rows: Integers) -> Vote:
        corpus, seed = self._corpus, self._recipe.seed
        vectors = corpus.word_vectors(rows, self._recipe)
        dependencies = Dependencies([corpus.parses[row] for row in rows])
        choices, meanings = published_rows(dependencies, vectors)
        order = np.random.default_rng(seed).permutation(len(dependencies))
        fraud = corpus.fraud[rows][dependencies.events]
        # With one row of each class, which a sample could miss where fraud is rare.
        chosen = np.union1d(order[:_MOST_ROWS], [fraud.argmax(), fraud.argmin()])
        matrix = choices[chosen] @ meanings
        return Vote(vectors, *fit_liblinear(matrix, fraud[chosen], l1_ratio=1, random_state=seed))

    def hold_out(self, fitted: Vote, batch: Dependencies, rows: Integers) -> Floats:
        return np.array([found.score for found in fitted.weigh(batch)])

    def finish(self, fitted: Vote, held_out: Sequence[Floats], rows: Integers) -> Vote:
        return fitted

    def scores(self, finished: Vote, held_out: Floats) -> Floats:
        return held_out
