"""Lay out a table row's stored evidence for the page."""

import math
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Row

from fraudlang.store.evidence import StoredFeature
from fraudlang.web.items import (
    LONGEST_HEADLINE,
    Json,
    cut,
    no_evidence,
    queue_item,
    rounded_to_add_up,
)
from fraudlang.web.risk_terms import risk_terms

_HEADLINE_REASONS = 3


def row_item(row: Row, features: Sequence[StoredFeature]) -> Json:
    return {
        **queue_item(row),
        **(no_evidence(row) if row.score is None else _evidence(row, features)),
        "numbered": not row.has_own_id,
        "links": [],
        "writers": [],
        "campaigns": [],
    }


def _evidence(row: Row, features: Sequence[StoredFeature]) -> Json:
    bias, *amounts = rounded_to_add_up([row.bias, *row.contributions])
    columns: list[Json] = [
        {"name": cut(feature.name), "value": shown_value(feature, value), "amount": amount}
        for feature, value, amount in zip(features, row.feature_values, amounts, strict=True)
    ]
    columns = [columns[place] for place in np.argsort(-np.abs(amounts), kind="stable")]
    reasons = [column for column in columns if column["amount"] > 0 or not row.flagged]
    headline = "; ".join(f"{c['name']} is {c['value']}" for c in reasons[:_HEADLINE_REASONS])
    return {
        # A row has stored reasons if it was flagged or the store had a say, and they tell more.
        "headline": cut(row.reasons, LONGEST_HEADLINE) if row.reasons else headline,
        "bias": bias,
        "sentences": [],
        "columns": columns,
        "terms": risk_terms(row, bias + sum(amounts)),
    }


def shown_value(feature: StoredFeature, value: float) -> str:
    if math.isnan(value):
        return "missing"
    if feature.words:
        return cut(feature.words[int(value)])
    return f"{value:.3g}" if abs(value) < 1 else f"{value:,.2f}".removesuffix(".00")
