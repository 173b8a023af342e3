"""The features that `--entity` adds, and their values from a history."""

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.io.reading.columns import match_column
from fraudlang.models.tables.design import Design, Feature, Roles
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.values import Rows
from fraudlang.models.tables.verdicts import read_verdicts
from fraudlang.models.tables.windows import Windows
from fraudlang.records import Batch

# The op, its windows in days, whether it needs an amount, and its name.
_RECIPES = (
    ("count", (1, 7, 30), False, "rows of {entity} in {days}"),
    ("days_since_last", (30,), False, "days since the last row of {entity}"),
    ("mean_amount", (1, 7, 30), True, "mean {amount} of {entity} in {days}"),
    ("amount_to_habit", (30,), True, "{amount} over the mean of {entity} in {days}"),
    ("amount_to_typical", (30,), True, "{amount} over the typical one of {entity} in {days}"),
    ("week_to_habit", (30,), True, "last week's mean {amount} of {entity} over its earlier mean"),
    ("frauds", (30,), False, "known frauds of {entity} in {days}"),
    ("fraud_share", (1, 7, 30), False, "known fraud share of {entity} in {days}"),
    ("days_since_fraud", (30,), False, "days since the last known fraud of {entity}"),
    ("days_since_first_fraud", (30,), False, "days since the first recent fraud of {entity}"),
    ("fraud_streak", (30,), False, "known frauds in a row of {entity}"),
)


def history_features(roles: Roles, *, has_amount: bool) -> list[Feature]:
    return [
        Feature(
            name.format(entity=entity, amount=roles.amount, days=f"{days} day{'s' * (days > 1)}"),
            op,
            (entity,),
            days=days,
        )
        for entity in roles.entities
        for op, windows, needs_amount, name in _RECIPES
        if has_amount or not needs_amount
        for days in windows
    ]


def ledger_of(design: Design, batch: Batch, rows: Rows) -> Ledger:
    """Gather what later rows need to know of these, with any verdicts in the batch."""
    return Ledger.of(design.roles, rows, labels_in(design, batch))


def labels_in(design: Design, batch: Batch) -> Integers:
    """Read the labels of rows that are being scored, which need have none."""
    if label := match_column(batch.column_names, design.roles.label):
        return read_verdicts(design.roles, batch[label], training=False)
    return np.full(batch.num_rows, -1, np.int8)


def history_values(design: Design, rows: Ledger, before: Ledger | None = None) -> Floats:
    """Compute the windowed features of `rows`. A row that is in `before` too counts once."""
    features = [feature for feature in design.features if feature.days]
    whole = rows if before is None else rows.joined(before)
    count = len(rows.keys)
    values = np.full((count, len(features)), np.nan, np.float32, order="F")
    for name, entities in zip(design.roles.entities, whole.entities.T, strict=True):
        # Rows without an entity are not all one customer.
        known = np.flatnonzero((entities != 0) & ~np.isnan(whole.times))
        _, times, amounts, labels, _ = whole.take(known)
        windows = Windows(entities[known], times, amounts, labels, design.roles.label_delay)
        places = known[windows.order]
        wanted = places < count
        for place, feature in enumerate(features):
            if feature.columns == (name,) and len(known):
                values[places[wanted], place] = getattr(windows, feature.op)(feature.days)[wanted]
    return values
