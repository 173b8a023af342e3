"""Describe a table of transactions, and apply the business rule of PaySim's author."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.engines.spark.examples import TRAIN, Block, Dataset
from fraudlang.io.reading.columns import match_column
from fraudlang.models.tables.design import Feature

RULE = "transfer_over_200000"
_MOST_CATEGORIES = 12


def profile(data: Dataset) -> dict[str, Any]:
    """Describe the columns, and count fraud by category in the training part alone."""
    design, left_out = data.plan.design, data.plan.left_out
    roles = design.roles
    named = {roles.weight: "weight", roles.id: "id", roles.time: "time", roles.label: "label"}
    kinds: dict[Any, str] = {column.name: column.kind for column in design.formats}
    kinds |= named
    kinds |= dict.fromkeys(roles.entities, "entity") | dict.fromkeys(left_out, "left out")
    narrow = {
        place: feature
        for place, feature in enumerate(design.features)
        if feature.op == "category" and len(feature.categories) <= _MOST_CATEGORIES
    }
    counted = data.blocks.filter(lambda block: block.side == TRAIN).map(partial(_count, [*narrow]))
    totals = sum(data.cluster.collect("Profiling", counted.mapPartitions(lambda a: [sum(a)])))
    by_category = {
        feature.name: {
            word: {"rows": int(others + frauds), "frauds": int(frauds)}
            for word, (others, frauds) in zip(feature.words, counts, strict=False)
            if others + frauds
        }
        for feature, counts in zip(narrow.values(), np.asarray(totals), strict=True)
    }
    columns = {name: kinds.get(name, "unused") for name in data.columns}
    return {"rows": data.rows, "columns": columns, "training_fraud_by": by_category}


def business_rule(features: Sequence[Feature]) -> Callable[[Floats], Booleans] | None:
    """Make the rule that flags transfers over 200,000, if there is a `type` and an `amount`."""
    names = [feature.name for feature in features]
    kind, amount = match_column(names, "type"), match_column(names, "amount")
    if not (kind and amount) or "transfer" not in (kinds := features[names.index(kind)].categories):
        return None
    first, second, transfer = names.index(kind), names.index(amount), kinds.index("transfer")
    return lambda values: (values[:, first] == transfer) & (values[:, second] > 200_000)


def _count(places: Sequence[int], block: Block) -> np.ndarray:
    counts = np.zeros((len(places), _MOST_CATEGORIES + 1, 2), int)
    for table, place in zip(counts, places, strict=True):
        cells = block.examples.values[:, place].astype(int) * 2 + block.examples.fraud
        table[:] = np.bincount(cells, minlength=table.size).reshape(table.shape)
    return counts
