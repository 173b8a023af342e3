"""Decide, from the training rows alone, which columns become features."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.leaks import category_gives_away, number_gives_away
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.near_misses import warn_of_near_miss
from fraudlang.models.tables.design import Design, Feature, Roles
from fraudlang.models.tables.values import read_categories
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.choices import Choices, words_of
from fraudlang.models.transactions.history import history_features

_ID_NAME = re.compile(r".*\b(id|uuid|guid)|index|row|row num(ber)?|unnamed 0|fold")
_LEAST_ROWS = 5  # of one category
_MOST_CATEGORIES = 250
_ROWS_FOR_ORDER = 10_000
_GIVES_AWAY = "gives the label away"


def choose_design(
    table: pa.Table,
    roles: Roles,
    choices: Choices,
    left_out: Mapping[str, str],
    rows: Integers,
    fraud: Booleans,
    times: Floats | None,
) -> tuple[Design, dict[str, str]]:
    """Choose the features, and say why columns are left out. `fraud` and `times` are of `rows`."""
    left_out, kept = dict(left_out), choices.columns("keep", table)
    formats = {name: ColumnFormat(name, "category") for name in roles.entities}
    taken = {roles.label, roles.id, roles.time, roles.weight, roles.account, *roles.entities} - {
        *kept
    }
    dated = roles.time is not None and choices.format_of(table, roles.time).kind == "date"
    features: list[Feature] = []
    for name in table.column_names:
        if name in (roles.label, roles.time, roles.clock) or name in taken or name in left_out:
            continue
        is_id = looks_like_id(name)
        if is_id and name not in (*kept, *choices.columns("category", table)):
            left_out[name] = "an id"
            continue
        column = formats.get(name) or choices.format_of(table, name)
        if column.kind == "category" or is_id:
            if not (is_id or name in (*roles.entities, *choices.columns("category", table))):
                warn_of_near_miss(name, table[name])
            column = ColumnFormat(name, "category")
            made, why = _of_categories(name, read_categories(table[name]).take(rows), fraud)
        else:
            numbers = column.numbers(table[name])[rows]
            why = _against_numbers(numbers, fraud, times, may_count=name != roles.amount)
            made = _of_numbers(column, numbers, roles, dated)
        if why and name not in kept:
            left_out[name] = why
        else:
            formats[name] = column
            features += made
    if roles.time and times is not None:
        timely = _of_time(roles.time, roles.clock, times) if roles.seconds_per_unit else []
        features += timely + history_features(roles, has_amount=roles.amount in formats)
        if any(roles.time in feature.columns for feature in features) or roles.entities:
            formats[roles.time] = choices.format_of(table, roles.time)
    if roles.clock:
        formats[roles.clock] = ColumnFormat(roles.clock, "clock")
    if not features:
        raise FraudlangError(
            f"No column is left to learn from. {describe_left_out(left_out) or 'Add some.'}"
        )
    optional = [name for name in (roles.time, roles.weight) if name and name not in formats]
    only_stored = tuple(choices.format_of(table, name) for name in optional)
    return Design(roles, tuple(formats.values()), tuple(features), only_stored), left_out


def looks_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(words_of(name)))


def describe_left_out(left_out: Mapping[str, str]) -> str:
    reasons: dict[str, list[str]] = {}
    for name, why in left_out.items():
        reasons.setdefault(why, []).append(repr(name))
    listed = "; ".join(f"{', '.join(names)}: {why}" for why, names in reasons.items())
    return listed and f"Left out {listed}. --keep COL uses a column all the same."


def _of_categories(
    name: str, cells: pa.DictionaryArray, fraud: Booleans
) -> tuple[list[Feature], str | None]:
    codes = cells.indices.to_numpy()
    counts = np.bincount(codes)
    common = np.flatnonzero(counts >= _LEAST_ROWS)
    ranked = sorted(zip(-counts[common], cells.dictionary.take(common).to_pylist(), strict=True))
    categories = tuple(sorted(category for _, category in ranked[:_MOST_CATEGORIES]))
    why = None
    if counts.max() == len(codes):
        why = "always the same"
    elif category_gives_away(codes, fraud):
        why = _GIVES_AWAY
    elif counts[common].sum() < 0.2 * len(codes):
        why = "an id or free text (see --entity)"
    return [Feature(name, "category", (name,), categories=categories)], why


def _against_numbers(
    numbers: Floats, fraud: Booleans, times: Floats | None, *, may_count: bool
) -> str | None:
    known = ~np.isnan(numbers)
    if not known.any() or (known.all() and np.ptp(numbers) == 0):
        return "always the same"
    if number_gives_away(numbers, fraud):
        return _GIVES_AWAY
    if not (may_count and known.all()):
        return None
    # Tomorrow's values of a counter or a clock lie beyond all that was learned.
    some = slice(None, None, len(numbers) // _ROWS_FOR_ORDER + 1)
    listed = numbers[some]
    in_time = listed if times is None else listed[np.lexsort((listed, times[some]))]
    for steps in (np.diff(listed), np.diff(in_time)):
        if np.count_nonzero(steps) >= 10 and (steps.min() >= 0 or steps.max() <= 0):
            return "follows the time or the row order"
    whole_and_dense = (np.rint(numbers) == numbers).all() and np.ptp(numbers) < 3 * len(numbers)
    if whole_and_dense and len(numbers) >= 50 and len(np.unique(numbers)) == len(numbers):
        return "an id"
    return None


def _of_numbers(column: ColumnFormat, numbers: Floats, roles: Roles, dated: bool) -> list[Feature]:
    name = column.name
    if column.kind == "date" and dated and roles.time:
        return [Feature(f"days from {name} to {roles.time}", "days_before", (name, roles.time))]
    if column.kind == "date":
        return [Feature(f"{name} in seconds since 1970", "value", (name,))]
    roundness = [Feature(f"{name} round", "roundness", (name,))] * (name == roles.amount)
    if name == roles.amount and (numbers < 0).any() and (numbers > 0).any():
        # So that what is learned of large debits holds for large credits too.
        size = Feature(f"size of {name}", "size", (name,))
        return [size, Feature(f"sign of {name}", "negative", (name,)), *roundness]
    return [Feature(name, "value", (name,)), *roundness]


def _of_time(name: str, clock: str | None, times: Floats) -> list[Feature]:
    """Make the hour and the weekday features, if the training rows span enough of them."""
    span, features = np.ptp(times), []
    if span >= 1.5 * DAY and np.ptp(times % DAY) >= 3600:
        features.append(Feature(f"hour of {clock or name}", "hour", (clock or name,)))
    # Only a calendar says which day is a Monday.
    if span >= 20 * DAY and times.min() > 6.3e8:
        features.append(Feature(f"weekday of {name}", "weekday", (name,)))
    return features
