"""Train an Enron model from a labelled table of people."""

from dataclasses import replace
from typing import Any

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.aiming import figures_at
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.splits import grouped_folds
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.io.reading.tables import Records
from fraudlang.models.enron.features import is_in_default
from fraudlang.models.enron.fitting import DEFAULT_GOAL, fit
from fraudlang.models.enron.model import EnronModel, Suspects, name_keys
from fraudlang.models.enron.people import LEAK, Choices, People

_FOLDS, _REPEATS = 10, 3
_METHOD = (
    f"Validated on {_FOLDS} folds, {_REPEATS} times over: each person is scored by models that "
    "never saw them."
)
_COUNTING = " Each model counts mail with the persons of interest that it was trained on."


def train(
    records: Records, choices: Choices, goal: Goal, base_rate: float | None, seed: int
) -> EnronModel:
    """Train on every labelled person."""
    people = People.read(records, choices)
    design, names, _, poi, notes, _, mail = people
    used = list(map(is_in_default, design.features))
    design = replace(design, features=tuple(filter(is_in_default, design.features)))
    keys = name_keys(names)
    folds = [
        fold for turn in range(_REPEATS) for fold in grouped_folds(poi, keys, _FOLDS, seed + turn)
    ]
    unseen = np.column_stack([~np.isin(keys, keys[fold.train]) for fold in folds] or [poi & False])
    if not unseen.any(axis=1).all():
        raise FraudlangError(f"Too few names differ in {design.roles.id!r}. Is --id right?")
    parts, scorers, margins = [np.arange(len(poi)), *(fold.train for fold in folds)], [], []
    for known in parts:
        values = people.values_knowing(known)[:, used]
        scorers.append(fit(values[known], poi[known], design.features, choices.missing, seed))
        margins.append(scorers[-1].margins(values))
    scores = probability(np.average(np.column_stack(margins[1:]), axis=1, weights=unseen))
    suspects = None
    if mail:
        listed = [name_keys(people.suspects(known)) for known in parts]
        suspects = Suspects(
            listed[0], np.column_stack([np.isin(listed[0], hashes) for hashes in listed])
        )
    decision = Decision(HeldOut.of(poi, scores), float(poi.mean()), DEFAULT_GOAL)
    decision = decision.aimed(goal, base_rate)
    training = {
        "rows": len(poi),
        "frauds": int(poi.sum()),
        "seed": seed,
        "validation": _METHOD + _COUNTING * bool(mail) + f" {LEAK}" * choices.leaky_mail,
        "left_out": {},
        "missing": choices.missing,
        "notes": notes,
    }
    validation = figures_at(decision, poi, scores, np.ones(len(poi)), keys, seed)
    fit_to: dict[str, Any] = {"decision": decision, "validation": validation, "training": training}
    return EnronModel(design, scorers[0], keys, tuple(scorers[1:]), unseen, suspects, **fit_to)
