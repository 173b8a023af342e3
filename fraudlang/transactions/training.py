"""Train a transaction model from a labelled file."""

from pathlib import Path
from typing import Any

import numpy as np

from fraudlang.model_folder import check_destination
from fraudlang.progress import advance
from fraudlang.tables.aiming import figures_at, take_goal
from fraudlang.tables.card import announce
from fraudlang.tables.windows import DAY
from fraudlang.transactions.choices import Choices
from fraudlang.transactions.fitting import fit
from fraudlang.transactions.labelled import Labelled
from fraudlang.transactions.model import TransactionModel

_ALSO_TUNED = " The calibration and the threshold were set on the same rows."


def train(
    file: str | Path, model: str | Path, *, seed: int = 0, **options: Any
) -> TransactionModel:
    """Train on every labelled row, and save to the folder `model`.

    `options` are those of `fraudlang transactions train`: the fields of `Choices` and of `Goal`,
    and `base_rate`.
    """
    goal, base_rate = take_goal(options)
    check_destination(Path(model).expanduser())
    data = Labelled.read(file, Choices(**options))
    rows = data.usable()
    design, left_out, values, ledger = data.prepare(rows)
    examples = data.examples(values, rows)
    del data, values  # the cells are most of the memory
    fitted = fit(examples, design.features, seed)
    decision = fitted.decision.aimed(goal, base_rate)
    validation = None
    if len(fitted.tested):
        _, fraud, weights, _, groups = examples.take(fitted.tested)
        validation = figures_at(decision, fraud, fitted.scores, weights, groups, seed)
    if ledger is not None:
        ledger = ledger.take(ledger.times >= np.nanmax(ledger.times) - design.horizon * DAY)
    training = {
        "rows": len(rows),
        "frauds": int(examples.fraud.sum()),
        "seed": seed,
        "validation": fitted.method + _ALSO_TUNED * bool(validation),
        "left_out": left_out,
    }
    trained = TransactionModel(design, fitted.scorer, decision, validation, training, ledger)
    trained.save(model)
    advance("")
    announce(trained)
    return trained
