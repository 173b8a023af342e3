import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fraudlang
from fraudlang import FraudlangError, enron
from fraudlang.models.enron.features import COLUMNS, POI_MAIL
from fraudlang.models.enron.peers import PEERS
from fraudlang.models.enron.people import Choices, People
from tests.payments import people, read_scores, saved


def as_the_course_has_it():
    odd = [
        {"name": "TOTAL", "poi": False, "salary": 9e9, "total_payments": 9e9},
        {"name": "NOBODY", "poi": False},
        {"name": "BELFER ROBERT", "poi": False, "director_fees": 3285, "total_payments": 102500},
        {"name": "SLIP", "poi": False, "salary": 100, "total_payments": 900},
    ]
    return pd.concat([people(), pd.DataFrame(odd)], ignore_index=True)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return saved(as_the_course_has_it(), tmp_path_factory.mktemp("enron") / "people.csv")


@pytest.fixture(scope="module")
def trained(file):
    enron.train(file, file.parent / "model", leaky_mail=True)
    return enron.EnronModel.load(file.parent / "model")


def test_the_table_is_cleaned_and_says_how(file):
    found = People.read(file, Choices(drop="person  001"))
    assert len(found.names) == 81 and found.names == sorted(found.names)
    for said in (
        "TOTAL: not a",
        "NOBODY: every",
        "Repaired BELFER",
        "of SLIP do",
        "Dropped PERSON",
    ):
        assert any(said in note for note in found.notes), said
    assert found.values[0, COLUMNS.index("director_fees")] == 102500
    with pytest.raises(FraudlangError, match="names nobody"):
        People.read(file, Choices(drop="KAMINSKI"))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_the_pickle_is_the_same_table(file, tmp_path, line_end):
    rows = as_the_course_has_it().set_index("name").astype(object).fillna("NaN").to_dict("index")
    (tmp_path / "people.pkl").write_bytes(pickle.dumps(rows, 0).replace(b"\n", line_end))
    pickled, plain = (People.read(each, Choices()) for each in (tmp_path / "people.pkl", file))
    np.testing.assert_array_equal(pickled.values, plain.values)
    assert pickled.names == plain.names


def test_every_row_is_scored_in_order_and_stored(file, trained, store, tmp_path):
    enron.score(file, trained, tmp_path / "scores.csv")
    found = read_scores(tmp_path / "scores.csv")
    assert found.id.tolist() == as_the_course_has_it().name.tolist()
    assert found.status[80:].tolist() == ["not a person", "every value is missing", "ok", "ok"]
    assert found.score[:80][people().poi].median() > found.score[:80].quantile(0.7)
    assert fraudlang.sql("row_queue")[0]["reasons"].startswith("bonus is ")


def test_a_known_person_is_scored_by_models_that_never_saw_them(tmp_path):
    table = people().assign(poi=np.random.default_rng(0).permutation(people().poi))
    model = enron.train(saved(table, tmp_path / "noise.csv"), tmp_path / "m")
    known, strangers = (
        model.score(pa.table(table.assign(name=prefix + table.name))).scores for prefix in ("", "X")
    )
    assert (
        np.corrcoef(known, table.poi)[0, 1] < 0.15 < 0.3 < np.corrcoef(strangers, table.poi)[0, 1]
    )


def test_without_mail_the_columns_are_not_needed(file, trained, tmp_path):
    bare = pa.table(people().drop(columns=list(POI_MAIL)))
    model = enron.train(file, tmp_path / "m", mail=False, missing="median", recall=0.9)
    assert model.score(bare).scored.all() and model.validation["recall"] >= 0.9
    assert model.scorer.fills.all() and not trained.scorer.fills.any()
    with pytest.raises(FraudlangError, match="from_this_person_to_poi"):
        trained.score(bare)


def test_compare_covers_every_peer_and_describes_the_features(file):
    found = enron.compare(file, splits=3, leaky_mail=True)
    assert list(found["models"]) == ["default", "default_without_mail", *PEERS]
    assert {figures["rows"] for figures in found["models"].values()} == {27}
    assert "bonus" in list(found["select_k_best"])[:2]
    assert sum(found["pca_variance"]) == pytest.approx(1) and len(found["feature_gains"]) == 3


def test_shuffled_labels_give_chance(tmp_path):
    table = people(200)
    table["poi"] = np.random.default_rng(1).permutation(table.poi)
    models = ["published_svc", "naive_bayes"]
    found = enron.compare(saved(table, tmp_path / "noise.csv"), splits=25, models=models)
    for name, figures in found["models"].items():
        assert figures["roc_auc"] < 0.62, name


def test_another_table_is_sent_to_the_other_command(tmp_path):
    with pytest.raises(FraudlangError, match="fraudlang transactions"):
        enron.train(saved(people()[["name", "poi"]], tmp_path / "t.csv"), tmp_path / "m")
