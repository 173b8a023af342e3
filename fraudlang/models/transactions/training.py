"""Train a transaction model from a labelled file."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from fraudlang.evaluation.aiming import figures_at
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.metrics import Figures
from fraudlang.evaluation.thresholds import Decision
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.scorer import Scorer
from fraudlang.models.tables.verdicts import class_counts
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.fitting import Fitted, fit
from fraudlang.models.transactions.labelled import Examples, Labelled
from fraudlang.models.transactions.model import TransactionModel

_ALSO_TUNED = " The calibration and the threshold were set on the same rows."


class Learned(NamedTuple):
    scorer: Scorer
    decision: Decision
    validation: Figures | None
    method: str  # of validation, in words

    @classmethod
    def of(
        cls, fitted: Fitted, examples: Examples, goal: Goal, base_rate: float | None, seed: int
    ) -> Self:
        """With the threshold aimed, and the figures that it gives on the held-out examples."""
        decision = fitted.decision.aimed(goal, base_rate)
        if not len(fitted.tested):
            return cls(fitted.scorer, decision, None, fitted.method)
        _, fraud, weights, _, groups = examples.take(fitted.tested)
        validation = figures_at(decision, fraud, fitted.scores, weights, groups, seed)
        return cls(fitted.scorer, decision, validation, fitted.method + _ALSO_TUNED)

    def model(
        self,
        design: Design,
        left_out: dict[str, str],
        counts: tuple[int, int],
        seed: int,
        past: Ledger | None,
    ) -> TransactionModel:
        """`counts` are of the legitimate rows and of the frauds."""
        training = {
            "rows": sum(counts),
            "frauds": counts[1],
            "seed": seed,
            "validation": self.method,
            "left_out": left_out,
        }
        return TransactionModel(design, self.scorer, self.decision, self.validation, training, past)


Conclude = Callable[[Fitted, Examples], Learned]


def train_here(
    file: str | Path, choices: Choices, conclude: Conclude, seed: int
) -> TransactionModel:
    return train_on(Labelled.read(file, choices), conclude, seed)


def train_on(data: Labelled, conclude: Conclude, seed: int) -> TransactionModel:
    """Train on every usable row of a table that has been read."""
    rows = data.usable()
    design, left_out, values, ledger = data.prepare(rows)
    examples = data.examples(values, rows)
    del data, values  # the cells are most of the memory
    learned = conclude(fit(examples, design.features, seed), examples)
    return learned.model(
        design, left_out, class_counts(examples.fraud), seed, recent(ledger, design)
    )


def recent(ledger: Ledger | None, design: Design) -> Ledger | None:
    """The last rows of a ledger, which are the history of the first ones to be scored."""
    return ledger and ledger.take(ledger.times >= np.nanmax(ledger.times) - design.horizon * DAY)
