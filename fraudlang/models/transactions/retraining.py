"""Train a transaction model again with reviewers' verdicts, and compare it with the old one."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.gate import Answers, Cases, paired_loss, side_by_side, untested
from fraudlang.evaluation.splits import Split, grouped_folds
from fraudlang.evaluation.verdict_bias import NOT_BY_TIME, Review, fair_sample
from fraudlang.io.reading.events import as_names
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.values import feature_values, read_rows
from fraudlang.models.tables.verdicts import class_counts
from fraudlang.models.transactions.choices import _UNITS, Choices
from fraudlang.models.transactions.fitting import fit, held_out_margins
from fraudlang.models.transactions.labelled import Examples, Labelled
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.models.transactions.training import Conclude, recent

_GATE_FOLDS = 3


def retrain(
    table: pa.Table,
    choices: Choices,
    old: TransactionModel,
    review: Review,
    known: Booleans,
    conclude: Conclude,
    seed: int,
) -> TransactionModel:
    """Train on a table of typed columns under the names of `old`, labelled 1, 0 or null.

    `review` and `known` have an entry for each row; `known` marks the labels that `old` learned.
    Roles that `choices` leaves open are the old ones. The result's `training` also holds
    "problems", and a "comparison" whose "worse" says why it should not go live, if it should not.
    """
    if (weight := choices.weight or old.design.roles.weight) in table.column_names:
        # A scored row stands for itself.
        filled = pc.fill_null(table[weight].cast(pa.float64()), 1)
        table = table.set_column(table.column_names.index(weight), weight, filled)
    data = Labelled.of(table, _as_before(table, choices, old.design))
    rows = data.usable()
    design, left_out, values, ledger = data.prepare(rows)[:4]
    examples, known = data.examples(values, rows), known[rows]
    del data, values
    fair = fair_sample(examples.fraud, review.take(rows))
    not_by_time = fair.skewed and examples.times is not None
    examples = examples._replace(groups=examples.duplicates())
    fitted = fit(
        examples._replace(times=None) if fair.skewed else examples,
        design.features,
        seed,
        fair.weights,
    )
    sample = examples._replace(weights=examples.weights * fair.weights)
    counted = sample.weights[fitted.tested] > 0
    learned = conclude(
        fitted._replace(tested=fitted.tested[counted], scores=fitted.scores[counted]), sample
    )

    cases = Cases(examples.fraud, examples.weights, examples.duplicates())
    unseen = fitted.tested[is_unseen := ~np.isin(cases.groups, cases.groups[known])[fitted.tested]]
    before = _old_scores(old, table, rows[unseen])
    after = learned.decision.shifted(fitted.scores[is_unseen])
    comparison = side_by_side(
        old.version,
        cases.take(unseen),
        Answers(before, before > old.decision.threshold),
        Answers(after, after > learned.decision.threshold),
        seed,
    )
    comparison["worse"] = (
        comparison["worse"]
        or untested(old.validation, learned.validation, len(rows))
        or _harm_of_new_labels(examples, cases, known, design, seed)
    )

    model = learned.model(
        _reading_as(old.design, design),
        left_out
        | {
            name: why
            for name, why in old.training["left_out"].items()
            if name not in {column.name for column in design.formats}
        },
        class_counts(examples.fraud),
        seed,
        recent(ledger, design),
    )
    problems = fair.problems + [NOT_BY_TIME] * not_by_time
    added: dict[str, Any] = {"comparison": comparison, "problems": problems}
    return replace(model, training=model.training | added)


def _as_before(table: pa.Table, choices: Choices, old: Design) -> Choices:
    """Choose the old roles and feature columns again, but for columns that are now empty.

    Screening them anew could drop a good one, which flagged rows make look like a giveaway.
    """
    roles, ignored = old.roles, as_names(choices.ignore)
    filled = [n for n in table.column_names if table[n].null_count < len(table)]
    usable = [name for name in filled if name not in ignored]
    named = {
        role: getattr(choices, role) or (name if (name := getattr(roles, role)) in usable else None)
        for role in ("label", "id", "time", "amount", "weight")
    }
    entities = as_names(choices.entity) or roles.entities
    used = {feature.columns[0] for feature in old.features if not feature.days} - {roles.time}
    kept = [*as_names(choices.keep), *(name for name in usable if name in used)]
    categories = [form.name for form in old.formats if form.kind == "category"]
    units = {seconds: unit for unit, seconds in _UNITS.items()}
    return replace(
        choices,
        **named,
        fraud=(),
        time_unit=choices.time_unit or units.get(roles.seconds_per_unit or 0),
        entity=entities,
        keep=kept,
        category=[*as_names(choices.category), *(name for name in categories if name in kept)],
        ignore=[n for n in table.column_names if n not in (*kept, *entities, *named.values())],
    )


def _reading_as(old: Design, design: Design) -> Design:
    """Give `design` the old formats and label patterns, which typed columns do not show."""
    formats = {(form.name, form.kind): form for form in old.formats}
    return Design(
        replace(design.roles, fraud=old.roles.fraud, id=design.roles.id or old.roles.id),
        tuple(formats.get((form.name, form.kind), form) for form in design.formats),
        design.features,
        old.optional_formats,
    )


def _old_scores(old: TransactionModel, table: pa.Table, rows: Integers) -> Floats:
    """Score some rows, with the whole table as their history."""
    old = replace(old, design=replace(old.design, roles=replace(old.design.roles, fraud=())))
    cells = read_rows(old.design, table)
    history = old.history(old.ledger(table, cells)) if old.past else None
    values = feature_values(old.design, cells, history, np.float32)[rows]
    return probability(old.scorer.margins(values) + old.decision.shift)


def _harm_of_new_labels(
    examples: Examples, cases: Cases, known: Booleans, design: Design, seed: int
) -> str | None:
    """Score the old model's training rows in folds, learning without and with the new labels.

    Wrong labels make a model look good on themselves, and show only on the others.
    """
    if known.all() or not cases.take(known).enough():
        return None
    rows, added = np.flatnonzero(known), np.flatnonzero(~known)
    folds = grouped_folds(cases.fraud[rows], cases.groups[rows], _GATE_FOLDS, seed)
    without = [Split(rows[train], rows[test]) for train, test in folds]
    with_added = [
        Split(np.append(train, added[~np.isin(cases.groups[added], cases.groups[test])]), test)
        for train, test in without
    ]
    before, after = (
        held_out_margins(examples, design.features, splits, seed)
        for splits in (without, with_added)
    )
    tested = cases.take(np.concatenate([split.test for split in without]))
    return paired_loss(tested, before, after, "that the old one was trained on", seed)
