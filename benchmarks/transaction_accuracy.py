"""Accuracy of the transaction model on public data, beside tuned peers on the same split.

    python -m benchmarks.transaction_accuracy DATA card|paysim|handbook [--peers]

DATA holds creditcard.csv.gz, paysim-sample.csv and handbook.parquet.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table
from fraudlang import transactions
from fraudlang.evaluation.metrics import Figures, measure
from fraudlang.io.reading.tables import open_table
from fraudlang.models.tables.values import feature_values, read_rows

PAYSIM_WEIGHT = 256.36  # legitimate rows of the full file for each one in the sample
Results = Iterator[tuple[str, Figures]]


def compared(file: Path, peers: bool, **options: Any) -> Results:
    learners = ("random_forest", "logistic_regression", "lightgbm") if peers else "default"
    found = transactions.compare(file, models=learners, resampling="none", sample=50_000, **options)
    yield from found["models"].items()


def card(data: Path, scratch: Path, peers: bool) -> Results:
    yield from compared(data / "creditcard.csv.gz", peers)


def paysim(data: Path, scratch: Path, peers: bool) -> Results:
    rows = pd.read_csv(data / "paysim-sample.csv")
    rows["weight"] = np.where(rows.isFraud, 1, PAYSIM_WEIGHT)
    rows.to_parquet(file := scratch / "paysim.parquet")
    yield from compared(file, peers, weight="weight", test_from=401)
    for name, figures in compared(file, False, weight="weight", test_from=401, balances=True):
        yield f"{name}, with the balances", figures


def handbook(data: Path, scratch: Path, peers: bool) -> Results:
    """Train on a week, wait a week, and test on a week without the cards known by then."""
    rows = pd.read_parquet(data / "handbook.parquet")
    day = (rows.TX_DATETIME - pd.Timestamp("2018-07-25")).dt.days.to_numpy()
    fraud = rows.TX_FRAUD.to_numpy() == 1
    rows[day < 7].to_parquet(scratch / "past.parquet")
    model = transactions.train(scratch / "past.parquet", scratch / "model", train_from="2018-07-25")
    tested = np.zeros(len(rows), bool)
    for today in range(14, 21):
        known = rows.CUSTOMER_ID[fraud & (day >= 0) & (day < today - 7)]
        tested |= (day == today) & ~rows.CUSTOMER_ID.isin(known).to_numpy()
    with open_table(data / "handbook.parquet") as table:
        whole = table.whole()
    found = model.score(whole.filter(day >= 7))
    wanted = tested[day >= 7]
    yield "default", measure(fraud[tested], found.scores[wanted], found.flagged[wanted])
    if peers:
        from sklearn.ensemble import RandomForestClassifier

        history = model.history(model.ledger(whole))
        values = feature_values(model.design, read_rows(model.design, whole), history)
        week = (day >= 0) & (day < 7)
        forest = RandomForestClassifier(100, min_samples_leaf=5, random_state=0)
        scores = forest.fit(values[week], fraud[week]).predict_proba(values[tested])[:, 1]
        yield "random_forest, on our features", measure(fraud[tested], scores, scores > 0.5)


def row(name: str, figures: Figures) -> list[str]:
    def with_interval(key: str) -> str:
        return "{:.3f} ({:.3f} to {:.3f})".format(figures[key], *figures["intervals"][key])

    counts = f"{figures['frauds']:,} of {figures['rows']:,}"
    return [name, *map(with_interval, ("average_precision", "roc_auc")), counts]


if __name__ == "__main__":
    sets = {"card": card, "paysim": paysim, "handbook": handbook}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("set", choices=sets)
    options.add_argument("--peers", action="store_true")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = sets[given.set](given.data, Path(folder), given.peers)
        print_table(["model", "AP", "ROC AUC", "frauds tested"], (row(*one) for one in results))
