"""Small generated tables of payments and of people."""

import numpy as np
import pandas as pd

import fraudlang
from fraudlang.models.enron.features import COLUMNS, TOTALS


def payments(count=1500, days=40, seed=0):
    """Fraud follows large web payments, and terminals 0 and 1 in the second half."""
    random = np.random.default_rng(seed)
    seconds = np.sort(random.integers(days * 1440, size=count)) * 60
    amount = random.lognormal(3.5, 0.9, count).round(2)
    channel = random.choice(["web", "shop", "phone"], count)
    terminal = random.integers(25, size=count)
    by_amount = (amount > 70) & (channel == "web") & (random.random(count) < 0.9)
    by_terminal = (terminal < 2) & (seconds > days * 86_400 / 3)
    return pd.DataFrame(
        {
            "id": [f"{number:05}" for number in range(count)],
            "when": pd.Timestamp("2024-03-01") + pd.to_timedelta(seconds, "s"),
            "amount": amount,
            "channel": channel,
            "age": np.where(random.random(count) < 0.1, np.nan, random.integers(18, 80, count)),
            "terminal_id": terminal,
            "is_fraud": (by_amount | by_terminal).astype(int),
        }
    )


def people(count=80, seed=0):
    """With Enron's columns. A fifth are of interest, and tend to have large bonuses."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({name: random.integers(1, 9, count) * 1000.0 for name in COLUMNS})
    poi = np.arange(count) % 5 == 0
    table["bonus"] = (random.lognormal(11, 0.6, count) * np.where(poi, 5, 1)).round()
    table.loc[random.random(count) < 0.3, "other"] = np.nan
    for total, parts in TOTALS.items():
        table[total] = table[list(parts)].sum(axis=1)
    return table.assign(poi=poi, name=[f"PERSON {number:03}" for number in range(count)])


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


def read_scores(path):
    exact = {"score": lambda cell: float(cell or "nan")}
    return pd.read_csv(path, dtype={"id": str}, keep_default_na=False, converters=exact)


def stored_count(relation):
    return fraudlang.sql(f"select count(*) from {relation}")[0]["count"]
