import json

import numpy as np
import pandas as pd
import pytest

from fraudlang import FraudlangError, transactions
from fraudlang.models.transactions.selection import SELECTIONS
from tests.payments import payments, saved


@pytest.fixture
def compare(tmp_path):
    return lambda table, **options: transactions.compare(
        saved(table, tmp_path / "t.csv"), **options
    )


def noise(count, width, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(count, width)).round(3)).add_prefix("x")
    return table.assign(label=(random.random(count) < 0.2).astype(int))


def test_every_learner_meets_every_resampling_on_the_latest_rows(compare, tmp_path):
    table = payments(400)
    found = compare(table.sample(frac=1, random_state=0), top=5, output=tmp_path / "figures.csv")
    assert len(json.loads(json.dumps(found, allow_nan=False))["models"]) == 21
    assert len(pd.read_csv(tmp_path / "figures.csv")) == 21
    for figures in found["models"].values():
        assert (figures["rows"], figures["frauds"]) == (80, table.is_fraud[320:].sum())
    assert found["models"]["default"]["precision_at_top"] > 3 * table.is_fraud.mean()


def test_shuffled_labels_and_copied_rows_give_chance(compare):
    """Resampling or selecting before the split, or splitting copies, would all score well here."""
    table = pd.concat([noise(400, 150)] * 2).assign(id=range(800))
    options = {"models": ["decision_tree", "logistic_regression"], "resampling": "smote"}
    found = compare(table, test_share=0.5, select="correlation", select_count=25, **options)
    for name, figures in found["models"].items():
        assert abs(figures["roc_auc"] - 0.5) < 0.12, name


def test_nothing_is_learned_from_the_test_part(compare):
    table = payments(500)
    changed = table.copy()
    changed.loc[400:, "is_fraud"] = 1 - changed.is_fraud[400:]
    options = {"models": "logistic_regression", "resampling": "smote", "select": "rfe"}
    before, after = (compare(each, select_count=3, **options) for each in (table, changed))
    assert before["selected"] == after["selected"]
    for name, figures in before["models"].items():
        flipped = after["models"][name]
        assert figures["roc_auc"] == pytest.approx(1 - flipped["roc_auc"])
        assert figures["true_positives"] == flipped["false_positives"]


@pytest.mark.parametrize("method", SELECTIONS)
def test_each_selection_finds_the_signal(compare, method):
    table = noise(400, 6)
    table["x3"] += 2 * table.label
    table["x4"] = table.x4 / 2 + table.x3 * (method == "pca")
    options = {"models": "logistic_regression", "resampling": "none", "select_count": 1}
    found = compare(table, select=method, **options)
    assert found["selected"] == ["pca0" if method == "pca" else "x3"]
    assert found["models"]["logistic_regression"]["roc_auc"] > 0.8


def test_history_helps_and_waits_for_its_labels(compare):
    plain = compare(payments(), models="default")
    with_history = compare(payments(), models="default", entity="terminal_id")
    assert "--gap of 7 days" in with_history["protocol"]
    figures = [found["models"]["default"]["average_precision"] for found in (plain, with_history)]
    assert figures[1] > figures[0] + 0.15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_from": "2030-01-01"}, "test part"),
        ({"test_from": "2020-01-01"}, "training part"),
        ({"test_share": 2}, "test_share="),
        ({"models": "svm"}, "models= takes one of"),
    ],
)
def test_an_impossible_comparison_is_explained(compare, options, message):
    with pytest.raises(FraudlangError, match=message):
        compare(payments(300), **options)
