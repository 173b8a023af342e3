"""Train a transaction model from a labelled file."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.evaluation.aiming import figures_at
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.metrics import Figures
from fraudlang.evaluation.thresholds import Decision
from fraudlang.io.reading.formats import account_names
from fraudlang.io.reading.tables import Records
from fraudlang.models.accounts import learn_weights
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.ids import row_ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.scorer import Scorer
from fraudlang.models.tables.usual_values import usual_values
from fraudlang.models.tables.verdicts import class_counts
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.fitting import Fitted, fit
from fraudlang.models.transactions.kept_rows import ACCOUNT, ID, LABEL, OWN_ID, kept_rows
from fraudlang.models.transactions.labelled import Examples, Labelled
from fraudlang.models.transactions.model import TransactionModel

_SAMPLE = 50_000  # rows of each class, from which usual values are taken
_ALSO_TUNED = " The calibration and the threshold were set on the same rows."


class Learned(NamedTuple):
    scorer: Scorer
    decision: Decision
    validation: Figures | None
    method: str  # of validation, in words
    sample: Examples  # of the training rows

    @classmethod
    def of(
        cls, fitted: Fitted, examples: Examples, goal: Goal, base_rate: float | None, seed: int
    ) -> Self:
        """Set the threshold, and measure it on the held-out examples."""
        decision = fitted.decision.aimed(goal, base_rate)
        sides = np.flatnonzero(examples.fraud), np.flatnonzero(~examples.fraud)
        sample = examples.take(np.concatenate([own[:: len(own) // _SAMPLE + 1] for own in sides]))
        if not len(fitted.tested):
            return cls(fitted.scorer, decision, None, fitted.method, sample)
        _, fraud, weights, _, groups = examples.take(fitted.tested)
        validation = figures_at(decision, fraud, fitted.scores, weights, groups, seed)
        return cls(fitted.scorer, decision, validation, fitted.method + _ALSO_TUNED, sample)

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
            "usual": usual_values(design.features, *self.sample[:3]),
        }
        return TransactionModel(
            design,
            self.scorer,
            past,
            decision=self.decision,
            validation=self.validation,
            training=training,
        )


Conclude = Callable[[Fitted, Examples], Learned]


def train_here(
    records: Records,
    choices: Choices,
    conclude: Conclude,
    seed: int,
    keep: Callable[[pa.RecordBatch, pa.Table], object] | None = None,
) -> TransactionModel:
    """Train on every usable row. `keep` is given all the rows, for retraining."""
    data = Labelled.read(records, choices)
    rows, train_from = data.usable(), data.marking.train_from
    design, left_out, values, ledger, cells = data.prepare(rows)
    accounts = account_names(data.table[design.roles.account]) if design.roles.account else None
    if keep:
        ids = row_ids(data.table, design.roles.id)
        facts = {ID: ids.texts, OWN_ID: ids.own, LABEL: data.marks.verdicts}
        facts |= {} if accounts is None else {ACCOUNT: accounts}
        keep(kept_rows(design, cells, facts), data.table)
    examples = data.examples(values, rows)
    del data, values, cells  # they are most of the memory
    learned = conclude(fitted := fit(examples, design.features, seed), examples)
    counts = class_counts(examples.fraud)
    model = learned.model(design, left_out, counts, seed, recent(ledger, design))
    model.training["train_from"] = float(train_from) if np.isfinite(train_from) else None
    if accounts is not None and len(fitted.tested):
        owners = accounts.dictionary_encode().indices.fill_null(-1).to_numpy()[rows]
        scores, delay = np.full(len(rows), np.nan), design.roles.label_delay * DAY
        scores[fitted.tested] = fitted.scores
        times = examples.times if design.roles.seconds_per_unit else None
        judged = examples.fraud | (scores > model.threshold)  # by complaint or by review
        model.training["account_weights"] = learn_weights(
            owners, times, examples.fraud, scores, delay, examples.weights, judged
        )
    return model


def recent(ledger: Ledger | None, design: Design) -> Ledger | None:
    """Keep the last rows of a ledger, which are the history of the first ones to be scored."""
    return ledger and ledger.take(ledger.times >= np.nanmax(ledger.times) - design.horizon * DAY)
