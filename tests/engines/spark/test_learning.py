import json

import numpy as np
import pandas as pd
import pytest
from pyspark.ml.functions import vector_to_array

import fraudlang
from fraudlang import transactions
from fraudlang.cli.comparison import profile_lines
from fraudlang.engines.spark import pipeline, planning, training
from fraudlang.engines.spark.examples import TEST, TRAIN, open_dataset, stacked
from fraudlang.engines.spark.export import as_scorer, margins_after_pca
from fraudlang.errors import FraudlangError
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.holdout import Holdout
from tests import listings
from tests.payments import payments, saved

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setitem(pipeline.BOOSTING, "maxIter", 3)


def transfers(count=1500):
    """Fraud follows large transfers, and the other columns are noise."""
    table, random = payments(count), np.random.default_rng(1)
    table["type"] = table.pop("channel").replace({"web": "TRANSFER"})
    table["amount"] *= 2000
    large = (table.type == "TRANSFER") & (table.amount > 140_000)
    return table.assign(is_fraud=(large & (random.random(count) < 0.95)).astype(int))


def test_the_default_model_is_the_local_one(small_pieces, tmp_path):
    file = saved(payments(), tmp_path / "past.csv")
    local = transactions.train(file, tmp_path / "local", entity="terminal_id", recall=0.8)
    transactions.train(file, tmp_path / "m", entity="terminal_id", recall=0.8, engine="spark")
    assert transactions.TransactionModel.load(tmp_path / "m").version == local.version


def test_a_sample_is_weighted_and_owned_up_to(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "MOST_ROWS", 1500)
    monkeypatch.setattr(planning, "SAMPLE_ROWS", 200)
    table = transfers(6000).assign(verdict=lambda table: table.is_fraud)
    file = saved(table, tmp_path / "past.csv")
    model = transactions.train(file, tmp_path / "m", label="is_fraud", engine="spark")
    assert model.training["rows"] == 6000 and "100% of the frauds" in model.training["validation"]
    assert model.decision.fraud_share == pytest.approx(table.is_fraud.mean(), rel=0.1)
    assert model.training["left_out"]["verdict"] == "gives the label away"


def test_compare_tests_every_pipeline_on_the_local_engines_rows(tmp_path, monkeypatch):
    monkeypatch.setitem(pipeline.BOOSTING, "maxIter", 1)  # in each of 18 fits
    table = transfers()
    file = saved(table, tmp_path / "past.csv")
    found = json.loads(json.dumps(transactions.compare(file, engine="spark"), allow_nan=False))
    local = transactions.compare(file, models="default")
    models = found["models"]
    assert list(models) == ["default", *pipeline.PIPELINES, "transfer_over_200000"]
    assert found["protocol"] == local["protocol"]
    assert models["default"]["f1"] == local["models"]["default"]["f1"]
    for name in ("gbt+gini", "gbt+permutation"):
        assert {"amount", "type is transfer"} < set(models[name]["selected"])
        assert len(models[name]["selected"]) < len(models["gbt"]["selected"])
        assert models[name]["average_precision"] > 0.8
    ruled = table[1200:].query("type == 'TRANSFER' and amount > 200_000")
    assert models["transfer_over_200000"]["true_positives"] == ruled.is_fraud.sum()
    by_type = found["profile"]["training_fraud_by"]["type"]
    assert by_type["transfer"]["frauds"] == table[:1200].is_fraud.sum()
    assert any(line.startswith("shop") for line in profile_lines(found["profile"]))


def test_exported_trees_give_sparks_own_margins_from_folds_in_time_order(tmp_path):
    file = saved(payments(), tmp_path / "past.csv")
    with open_dataset(file, Choices(), None, 0, None) as data:
        learner = pipeline.Learner.of(data, 0)
        values = stacked(data.blocks.map(lambda block: block.examples).collect()).values
        for name in ("gbt", "gbt+pca"):
            model, of_folds, _ = learner.search(name, 2)
            halves = model.transform(learner.frame).select(vector_to_array("rawPrediction")[1])
            if name == "gbt":
                margins = as_scorer(model, learner.encoding, data.plan.design.features).margins
                learned_from = of_folds[0].stages[0].trees[0]._java_obj.rootNode().impurityStats()
                assert learned_from.rawCount() == learner.folds[0][0].count()
            else:
                margins = margins_after_pca(model, learner.encoding)
            expected = np.sort(2 * np.ravel(halves.collect()))
            np.testing.assert_allclose(np.sort(margins(values)), expected, atol=1e-9)
        for train, test in learner.folds:
            assert train.agg({"time": "max"}).first()[0] < test.agg({"time": "min"}).first()[0]


def test_a_pipelines_model_scores_locally_with_reasons(tmp_path):
    file = saved(transfers().drop(columns="when"), tmp_path / "past.csv")
    model = transactions.train(file, tmp_path / "m", engine="spark", pipeline="gbt")
    assert "Spark ML's gbt learned from every row" in model.training["validation"]
    assert model.validation["f1"] > 0.8
    transactions.score(file, tmp_path / "m", tmp_path / "s.parquet", store=False)
    reasons = pd.read_parquet(tmp_path / "s.parquet").query("flagged").reasons
    assert len(reasons) > 50 and reasons.str.contains("type is transfer (+", regex=False).all()


def test_without_a_time_the_split_is_stratified_and_keeps_duplicates_together(tmp_path):
    table = payments(800).drop(columns=["when", "id"])
    file = saved(pd.concat([table, table]), tmp_path / "past.csv")
    with open_dataset(file, Choices(), Holdout(0.25, None, None), 0, None) as data:
        tested = np.concatenate([b.rows for b in data.blocks.collect() if b.side == TEST])
        assert set(tested[tested < 800]) == set(tested[tested >= 800] - 800)
        assert np.divide(data.counts(TRAIN), data.counts(TEST)) == pytest.approx(3, rel=0.07)


def test_unknown_labels_are_listed(tmp_path):
    table = payments(200).assign(is_fraud=["premium", "fraudster_x"] * 100)
    with pytest.raises(FraudlangError, match=r"'premium' \(100\).*fraud='fraudster\*'"):
        transactions.train(saved(table, tmp_path / "past.csv"), tmp_path / "m", engine="spark")


def test_text_is_parsed_and_stored_on_spark_for_the_same_model(store, model, tmp_path, monkeypatch):
    monkeypatch.setattr("fraudlang.batches._BATCH_ITEMS", 30)
    monkeypatch.setattr("fraudlang.engines.spark.parsing._TASKS_PER_ROUND", 2)
    trained = fraudlang.train(listings.PAST_FILE, tmp_path / "listings", engine="spark")
    np.testing.assert_allclose(
        trained.score(listings.TEXTS), model.score(listings.TEXTS), atol=1e-3
    )
    assert listings.column("select count(*) from events group by label order by label") == [
        59,
        35,
        6,
    ]
    assert listings.column("select parsed_count from runs") == [len(listings.PAST)]
