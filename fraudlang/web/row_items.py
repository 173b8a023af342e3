"""A table row's stored evidence, as the page shows it."""

import math
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Row

from fraudlang.store.evidence import StoredFeature
from fraudlang.web.items import Json, cut, queue_item, rounded_to_add_up

_HEADLINE_REASONS = 3


def row_item(row: Row, features: Sequence[StoredFeature]) -> Json:
    bias, *amounts = rounded_to_add_up([row.bias, *row.contributions])
    columns: list[Json] = [
        {"name": cut(feature.name), "value": shown_value(feature, value), "amount": amount}
        for feature, value, amount in zip(features, row.feature_values, amounts, strict=True)
    ]
    columns = [columns[place] for place in np.argsort(-np.abs(amounts), kind="stable")]
    reasons = [own for own in columns if own["amount"] > 0 or not row.flagged]
    return {
        **queue_item(row, row.fields, row.content),
        "numbered": not row.has_own_id,
        "headline": "; ".join(f"{c['name']} is {c['value']}" for c in reasons[:_HEADLINE_REASONS]),
        "bias": bias,
        "sentences": [],
        "columns": columns,
        "links": [],
        "writers": [],
    }


def shown_value(feature: StoredFeature, value: float) -> str:
    if math.isnan(value):
        return "missing"
    if feature.words:
        return cut(feature.words[int(value)])
    return f"{value:.3g}" if abs(value) < 1 else f"{value:,.2f}".removesuffix(".00")
