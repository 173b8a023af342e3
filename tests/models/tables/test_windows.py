import numpy as np
import pytest

from fraudlang.models.tables.windows import DAY, Windows

DELAY, DAYS = 3, 10


def mean(values):
    values = values[~np.isnan(values)]
    return values.mean() if len(values) else np.nan


def by_hand(op, age, amount, amounts, labels):
    """From one entity's rows and how many days older each is than the row in question."""
    seen = (age > 0) & (age <= DAYS)
    known = (age > DELAY) & (age <= DELAY + DAYS) & (labels >= 0)
    frauds, cleared = age[known & (labels == 1)], age[known & (labels == 0)]
    return {
        "count": lambda: seen.sum(),
        "days_since_last": lambda: min(age[seen], default=np.nan),
        "mean_amount": lambda: mean(amounts[seen]),
        "amount_to_habit": lambda: amount / mean(amounts[seen]),
        "amount_to_typical": lambda: (1 + amount) / np.exp(mean(np.log1p(amounts[seen]))),
        "week_to_habit": lambda: mean(amounts[seen & (age <= 7)]) / mean(amounts[seen & (age > 7)]),
        "frauds": lambda: len(frauds),
        "fraud_share": lambda: mean(labels[known].astype(float)),
        "days_since_fraud": lambda: min(frauds, default=np.nan),
        "days_since_first_fraud": lambda: max(frauds, default=np.nan),
        "fraud_streak": lambda: (frauds <= min(cleared, default=np.inf)).sum(),
    }[op]()


@pytest.mark.parametrize("op", [name for name in vars(Windows) if not name.startswith("_")])
def test_each_window_matches_its_definition(op):
    random = np.random.default_rng(1)
    entities = random.integers(1, 7, 200).astype(np.uint64)
    days = random.integers(40, size=200).astype(float)  # so that many rows share a moment
    amounts = np.where(random.random(200) < 0.1, np.nan, random.integers(1, 9999, 200) / 100)
    labels = random.integers(-1, 2, 200)
    windows = Windows(entities, days * DAY, amounts, labels, DELAY)
    expected = [
        by_hand(op, days[row] - days[same], amounts[row], amounts[same], labels[same])
        for row in windows.order
        for same in [entities == entities[row]]
    ]
    np.testing.assert_allclose(getattr(windows, op)(DAYS), expected, rtol=1e-5)


def test_one_verdict_does_not_make_every_row_of_an_entity_fraud():
    labels = np.array([3, -1, -1, 3, -1, -1])
    windows = Windows(np.ones(6, np.uint64), np.arange(6.0) * DAY, np.ones(6), labels, 0)
    assert (windows.fraud_share(30)[-1], windows.fraud_streak(30)[-1]) == (2 / 5, 0)
