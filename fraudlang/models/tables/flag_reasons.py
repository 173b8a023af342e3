"""Tell a reviewer why a row was flagged: what it has, how unusual that is, and what it weighs."""

import math
from collections.abc import Sequence

from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.usual_values import Usual, comparison, plain_number

MOST_REASONS = 3
# By `Feature.op`, where its name and value do not make a sentence. "This" is the row's entity.
_FACTS = {
    "weekday": "{column} is on a {value}",
    "negative": "{column} has a {value} sign",
    "count": "this {column} had {rows} in the {days} before",
    "days_since_last": "this {column} was last seen {value} days before",
    "mean_amount": "this {column} had a mean amount of {value} in the {days} before",
    "amount_to_habit": "the amount is {value} times the mean for this {column} over {days}",
    "amount_to_typical": "the amount is {value} times the typical one for this {column}",
    "week_to_habit": "last week's mean amount for this {column} is {value} times its earlier mean",
    "frauds": "this {column} had {frauds} in {days}",
    "fraud_share": "the share of known fraud for this {column} in {days} is {value}",
    "days_since_fraud": "this {column} last had a known fraud {value} days before",
    "days_since_first_fraud": "this {column} had its first recent fraud {value} days before",
    "fraud_streak": "this {column} had {frauds} in a row",
}
_ROUNDNESS = ("not whole", "whole", *(f"a multiple of {unit}" for unit in (10, 100, 1000)))


def flag_reasons(
    features: Sequence[Feature],
    usual: Sequence[Usual] | None,
    values: Sequence[float],
    contributions: Sequence[float],
) -> str:
    """Word one row's largest additions. Models of earlier releases have no `usual` values."""
    ranked = sorted(range(len(features)), key=lambda place: -contributions[place])
    chosen = [place for place in ranked[:MOST_REASONS] if contributions[place] > 0.005]
    if not chosen:
        return "No feature raises its score, but the threshold is lower still."
    said = [
        f"{_fact(features[place], values[place])} ({contributions[place]:+.2f})"
        + (f", {comparison(features[place], usual[place], values[place])}" if usual else "")
        for place in chosen
    ]
    factor = float(f"{math.exp(min(sum(contributions[place] for place in chosen), 25)):.2g}")
    subject = "Together these multiply" if chosen[1:] else "This multiplies"
    return f"{'; '.join(said)}. {subject} the odds of fraud by {factor:,.12g}."


def _fact(feature: Feature, value: float) -> str:
    if math.isnan(value):
        return f"{feature.name} is {'unknown' if feature.days else 'missing'}"
    if feature.op == "roundness":
        return f"{feature.columns[0]} is {_ROUNDNESS[int(value)]}"
    shown = feature.words[int(value)] if feature.words else plain_number(value)
    if feature.op not in _FACTS:
        return f"{feature.name} is {shown}"
    return _FACTS[feature.op].format(
        column=feature.columns[0],
        value=shown,
        days=_counted(feature.days, "day"),
        rows=_counted(value, "row"),
        frauds=_counted(value, "known fraud"),
    )


def _counted(count: float, noun: str) -> str:
    return f"{count:g} {noun}{'s' * (count != 1)}"
