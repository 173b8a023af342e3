"""Train a transaction model again with reviewers' verdicts, and compare it with the old one."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Integers
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.gate import (
    Answers,
    Cases,
    harm_of_new_labels,
    side_by_side,
    tolerance,
    untested,
)
from fraudlang.evaluation.splits import grouped_folds, narrowed
from fraudlang.evaluation.verdict_bias import NOT_BY_TIME, Review, draw_missed, fair_sample
from fraudlang.io.reading.columns import as_names
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.values import feature_values, read_rows
from fraudlang.models.tables.verdicts import class_counts, require_both_classes
from fraudlang.models.transactions.choices import TIME_UNITS, Choices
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
    data = Labelled.of(_with_weights(table, choices, old), _as_before(table, choices, old.design))
    # Not `data.usable()`, which would announce that no unjudged row is learned from.
    rows = np.flatnonzero(data.marking.usable(data.marks))
    require_both_classes(data.marks.verdicts[rows] == 1, "The table")
    reviewed = ~np.isnan(review.scores)
    design, left_out, values, ledger = data.prepare(rows, reviewed)[:4]
    # The store gives the model its verdicts, and can still withdraw them.
    ledger = ledger and ledger._replace(labels=np.where(reviewed, np.int8(-1), ledger.labels))
    labelled = Examples.of(values, data.marks).take(rows)
    fair, before = (
        fair_sample(labelled.fraud, review.take(rows)),
        _old_answers(old, table, reviewed),
    )
    stand_ins = _stand_ins(data, before) if fair.skewed else rows[:0]
    data.marking.announce_unusable(*data.marks.unusable(), len(stand_ins))
    rate = old.decision.base_rate or old.decision.fraud_share
    missed = draw_missed(before.scores[stand_ins], labelled.fraud, review.take(rows), rate, seed)
    examples = Examples.of(values, data.marks).take(np.append(rows, stand_ins))
    examples = examples._replace(
        fraud=np.append(labelled.fraud, missed),
        groups=examples.duplicates(),
        times=None if fair.skewed else examples.times,
    )
    del data, values  # the cells are most of the memory
    shares = np.pad(fair.weights, (0, len(stand_ins)))
    known, is_new = (np.pad(side, (0, len(stand_ins))) for side in (known[rows], ~known[rows]))
    cases = Cases(examples.fraud, examples.weights * shares, examples.duplicates())
    fitted = fit(examples, design.features, seed, shares)
    learned = conclude(fitted.among(shares > 0), examples._replace(weights=cases.weights))

    unseen = fitted.among(is_new & ~np.isin(cases.groups, cases.groups[known]))
    after = learned.decision.shifted(unseen.scores)
    comparison = side_by_side(
        old.version,
        cases._replace(weights=examples.weights).take(unseen.tested),
        Answers._make(column[rows[unseen.tested]] for column in before),
        Answers(after, after > learned.decision.threshold),
        seed,
    )
    comparison["worse"] = (
        comparison["worse"]
        or untested(old.validation, learned.validation, len(rows))
        or _harm_on_known(
            examples, cases, known, design, tolerance(comparison, old.validation), seed
        )
    )

    used = {form.name for form in design.formats}
    reasons = {name: why for name, why in old.training["left_out"].items() if name not in used}
    model = learned.model(
        _reading_as(old.design, design),
        left_out | reasons,
        class_counts(labelled.fraud),
        seed,
        recent(ledger, design),
    )
    problems = fair.problems + [NOT_BY_TIME] * (fair.skewed and labelled.times is not None)
    return replace(
        model, training=model.training | {"comparison": comparison, "problems": problems}
    )


def _with_weights(table: pa.Table, choices: Choices, old: TransactionModel) -> pa.Table:
    """Give the weight 1 to rows that have none, since a scored row stands for itself."""
    if (name := choices.weight or old.design.roles.weight) not in table.column_names:
        return table
    weights = pc.fill_null(table[name].cast(pa.float64()), 1)
    return table.set_column(table.column_names.index(name), name, weights)


def _stand_ins(data: Labelled, old: Answers) -> Integers:
    """Choose the unjudged rows that the old model passes, to learn from with drawn labels.

    Without them nearly every recent row is a fraud, and trees learn that being recent is a sign.
    """
    as_judged = data.marks._replace(verdicts=np.zeros_like(data.marks.verdicts))
    return np.flatnonzero(data.marking.usable(as_judged) & (data.marks.verdicts < 0) & ~old.flagged)


def _as_before(table: pa.Table, choices: Choices, old: Design) -> Choices:
    """Choose the old roles and feature columns again, but for columns that are now empty.

    Screening them anew could drop a good one, which flagged rows make look like a giveaway.
    """
    roles, ignored = old.roles, as_names(choices.ignore)
    filled = [n for n in table.column_names if table[n].null_count < len(table)]
    usable = [name for name in filled if name not in ignored]
    named: dict[str, Any] = {
        role: getattr(choices, role) or (name if (name := getattr(roles, role)) in usable else None)
        for role in ("label", "id", "time", "amount", "weight")
    }
    entities = as_names(choices.entity) or roles.entities
    used = {feature.columns[0] for feature in old.features if not feature.days} - {roles.time}
    kept = [*as_names(choices.keep), *(name for name in usable if name in used)]
    categories = [form.name for form in old.formats if form.kind == "category"]
    units = {seconds: unit for unit, seconds in TIME_UNITS.items()}
    usual_delay = choices.label_delay == Choices.label_delay
    return replace(
        choices,
        **named,
        fraud=(),
        time_unit=choices.time_unit or units.get(roles.seconds_per_unit or 0),
        entity=entities,
        label_delay=roles.label_delay if usual_delay else choices.label_delay,
        keep=kept,
        category=[*as_names(choices.category), *(name for name in categories if name in kept)],
        ignore=[
            n
            for n in table.column_names
            if n not in (*kept, *entities, roles.clock, *named.values())
        ],
    )


def _reading_as(old: Design, design: Design) -> Design:
    """Give `design` the old formats and label patterns, which typed columns do not show."""
    formats = {(form.name, form.kind): form for form in old.formats}
    return Design(
        replace(
            design.roles,
            fraud=old.roles.fraud,
            id=design.roles.id or old.roles.id,
            account=old.roles.account,
        ),
        tuple(formats.get((form.name, form.kind), form) for form in design.formats),
        design.features,
        old.optional_formats,
    )


def _old_answers(old: TransactionModel, table: pa.Table, reviewed: Booleans) -> Answers:
    """Score every row, with the table's labels in its history."""
    old = replace(old, design=replace(old.design, roles=replace(old.design.roles, fraud=())))
    cells = read_rows(old.design, table)
    history = old.history(old.ledger(table, cells).with_verdicts(reviewed)) if old.past else None
    values = feature_values(old.design, cells, history, np.float32)
    scores = probability(old.scorer.margins(values) + old.decision.shift)
    return Answers(scores, scores > old.decision.threshold)


def _harm_on_known(
    examples: Examples, cases: Cases, known: Booleans, design: Design, least: float, seed: int
) -> str | None:
    """Score the old model's training rows in folds, learning without and with the other rows."""
    if known.all() or not cases.take(known).enough():
        return None
    folds = grouped_folds(cases.fraud, cases.groups, _GATE_FOLDS, seed)
    # Through their history, trees can tell old rows from new and learn opposite rules for each.
    for horizon in sorted({0, design.horizon}):
        places = [place for place, feature in enumerate(design.features) if feature.days <= horizon]
        if not places:
            continue
        part = examples._replace(values=examples.values[:, places])
        without, added = (
            held_out_margins(part, [design.features[place] for place in places], splits, seed)
            for splits in (narrowed(folds, known, cases.fraud), folds)
        )
        if harm := harm_of_new_labels(cases, without, added, least, seed):
            return harm
    return None
