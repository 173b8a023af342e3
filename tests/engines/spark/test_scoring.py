from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fraudlang
from fraudlang import transactions
from fraudlang.errors import FraudlangError
from tests import listings
from tests.payments import payments, saved, stored_count
from tests.writers import KNOWN, texts

pytestmark = pytest.mark.usefixtures("spark", "small_pieces")
ODD = [("007", listings.SCAM), ("1e5", "<p></p>"), ("NA", 'a "b"\nc'), ("", listings.RUSSIAN)]


def on_both(score, file, model, folder, **options):
    score(file, model, folder / "local.parquet", store=False, **options)
    summary = score(file, model, folder / "spark.parquet", engine="spark", **options)
    local, found = (pd.read_parquet(folder / f"{name}.parquet") for name in ("local", "spark"))
    assert_frame_equal(found, local, rtol=0, atol=1e-6)
    return found, summary


@pytest.fixture(scope="module")
def plain_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return transactions.train(saved(payments(), folder / "past.csv"), folder / "model")


def test_text_scores_equal_the_local_ones_and_are_stored(store, model, tmp_path):
    rows = [(f"{n:03}", text) for n, text in enumerate(listings.TEXTS[:30], 100)]
    file = listings.write_csv(tmp_path / "new.csv", [*rows, *ODD, ("x", "one", "too many")])
    found, summary = on_both(fraudlang.score, file, model, tmp_path)
    assert list(found.id[30:]) == ["007", "1e5", "NA", "row-34", "x"]
    assert found.status[31] == "no text" and "has 3 cells" in found.status[34]
    assert (found.status[33], found.action[33]) == ("other language: ru", "review")
    assert (summary.rows, summary.unscored, summary.parsed) == (35, 2, 33)
    assert listings.column("select distinct model from event_scores") == [model.version]
    assert stored_count("event_scores") == 35


def test_a_returning_writer_is_linked_as_by_the_local_engine(store, model, tmp_path):
    options = {"account": "seller", "source": "site"}
    fraudlang.score([row for own in KNOWN for row in texts(own, own, 0, 6)], model, **options)
    fraudlang.label([{"account": name, "label": "banned"} for name in KNOWN])
    rows = texts("new", "ann", count=5) + texts("other", "stranger")
    file = listings.write_csv(tmp_path / "new.csv", [own.values() for own in rows], rows[0])
    found = []
    for engine in ("spark", "local"):
        fraudlang.score(file, model, tmp_path / "s.parquet", engine=engine, **options)
        links = fraudlang.sql("select account, known_account, texts from account_links order by 3")
        assert [tuple(own.values()) for own in links] == [("new", "ann", n) for n in range(1, 6)]
        found.append(pd.read_parquet(tmp_path / "s.parquet"))
    assert "5 texts of the account are written like the account 'ann'" in found[0].reasons[4]
    assert_frame_equal(*found, rtol=0, atol=1e-6)


def test_a_folder_of_documents_is_one_table(store, model, tmp_path):
    (folder := tmp_path / "letters").mkdir()
    for number, text in enumerate(listings.TEXTS[:8]):
        (folder / f"{number}.txt").write_text(text, "utf-8")
    assert len(on_both(fraudlang.score, folder, model, tmp_path)[0]) == 8


def test_parses_are_found_by_training_and_can_be_forgotten(store, tmp_path, caplog):
    fraudlang.parse(listings.PAST_FILE, tmp_path / "local.conllu")
    fraudlang.parse(listings.PAST_FILE, tmp_path / "spark.conllu", engine="spark")
    assert (tmp_path / "spark.conllu").read_bytes() == (tmp_path / "local.conllu").read_bytes()
    fraudlang.train(listings.PAST_FILE, tmp_path / "model", method="vote")
    parsed = listings.column("select parsed_count from runs order by run_id")
    assert parsed == [stored_count("parses"), 0] and parsed[0] > 90
    assert stored_count("events") == len(listings.PAST)


def test_partitions_are_read_with_their_folders_columns(store, plain_model, tmp_path):
    table = payments(600, seed=1)
    table.to_parquet(tmp_path / "in", partition_cols=["channel"])
    (tmp_path / "in" / "_SUCCESS").touch()
    transactions.score((tmp_path / "in").as_uri(), plain_model, f"{tmp_path}/out/", engine="spark")
    transactions.score(saved(table, tmp_path / "a.csv"), plain_model, tmp_path / "a.parquet")
    found = pd.read_parquet(tmp_path / "out").sort_values("id", ignore_index=True)
    assert_frame_equal(found, pd.read_parquet(tmp_path / "a.parquet"), rtol=0, atol=1e-6)
    assert len(list(tmp_path.glob("out/part-*"))) >= 3 and (tmp_path / "out/_SUCCESS").exists()
    with pytest.raises(FraudlangError, match="is not empty"):
        transactions.score(tmp_path / "in", plain_model, tmp_path / "out", engine="spark")
    with pytest.raises(FraudlangError, match="in or over the input"):
        transactions.score(tmp_path / "in", plain_model, tmp_path / "in/s.csv", engine="spark")


def test_a_retried_task_stores_and_writes_nothing_twice(store, plain_model, tmp_path, monkeypatch):
    from fraudlang.engines.spark.cluster import Cluster

    def failing_once(work):
        def attempt(task):
            from pyspark import TaskContext

            number, batches = work(task)
            batches = list(batches)  # which stores them
            if TaskContext.get().attemptNumber() == 0:
                Path(tmp_path, f"failed-{number}").touch()
                raise OSError("a lost executor")
            return number, batches

        return attempt

    share = Cluster.once_per_worker
    monkeypatch.setattr(Cluster, "once_per_worker", lambda c, work: share(c, failing_once(work)))
    file = saved(payments(300, seed=1).drop(columns="id"), tmp_path / "new.csv")
    summary = transactions.score(file, plain_model, f"{tmp_path}/out/", engine="spark")
    assert len(list(tmp_path.glob("failed-*"))) > 1
    assert summary.rows == stored_count("row_score_history") == 300
    assert list(pd.read_parquet(tmp_path / "out").id) == [str(n + 1) for n in range(300)]


def test_history_is_the_local_engines_whatever_the_partitions(store, tmp_path, caplog):
    table = payments(2000, days=60).assign(card=np.arange(2000) % 70).astype({"card": object})
    table.loc[::50, "card"] = None
    past = saved(table[:1000], tmp_path / "past.csv")
    model = transactions.train(past, tmp_path / "model", entity=["terminal_id", "card"])
    unjudged = table.drop(columns="is_fraud")
    late = saved(table[1000:1200], tmp_path / "late.csv")
    first = saved(unjudged[1000:1500], tmp_path / "first.csv")
    twins = pd.concat([unjudged[1500:], unjudged[1500:1540]]).sample(frac=1, random_state=0)
    twins.loc[1900, "when"] = None
    second = saved(twins, tmp_path / "second.csv")
    found = []
    for engine in ("local", "spark"):
        fraudlang.sql("delete from sources", write=True)
        transactions.score(first, model, engine=engine)
        caplog.clear()
        transactions.score(second, model, tmp_path / "s.parquet", history=late, engine=engine)
        warned = [record.message for record in caplog.records if record.levelname == "WARNING"]
        kept = fraudlang.sql("select source, row_key, row_id, label from row_history order by 1, 2")
        found.append((pd.read_parquet(tmp_path / "s.parquet"), kept, warned))
    assert_frame_equal(found[1][0], found[0][0], rtol=0, atol=1e-6)
    assert found[1][1:] == found[0][1:] and found[0][2]
    alone, _ = on_both(transactions.score, first, model, tmp_path, history=late)
    assert alone.score.notna().all()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (b"id,amount\n1,2\n", "a.csv and b.csv differ in the columns 'age'"),
        (b"id,text\n1,caf\xe9\n", "b.csv is not UTF-8 text. Name its encoding"),
    ],
)
def test_a_bad_partition_stops_all(store, plain_model, tmp_path, second, message):
    (folder := tmp_path / "in").mkdir()
    saved(payments(10), folder / "a.csv")
    (folder / "b.csv").write_bytes(second)
    with pytest.raises(FraudlangError, match=message) as caught:
        transactions.score(folder, plain_model, f"{tmp_path}/out/", engine="spark")
    assert "\n" not in str(caught.value)
    assert stored_count("row_score_history") == 0 and not list(tmp_path.glob("out/*"))


def test_a_file_with_no_rows_gives_a_header(store, plain_model, tmp_path):
    file = saved(payments(10)[:0], tmp_path / "none.csv")
    assert on_both(transactions.score, file, plain_model, tmp_path)[0].empty


def test_risks_equal_the_local_ones(workspace, model, tmp_path):
    rows = [
        (n, text, f"s{n % 3}", f"2024-05-{28 - n}") for n, text in enumerate(listings.TEXTS[:18])
    ]
    file = listings.write_csv(tmp_path / "new.csv", rows, ("id", "text", "seller", "at"))
    workspace.score([{"id": "F", "text": rows[0][1]}], model, source="old")
    workspace.label([{"id": "F", "label": "fraud"}])
    options = {"source": "site", "account": "seller", "time": "at"}
    for engine in ("local", "spark"):
        workspace.score(file, model, tmp_path / f"{engine}.parquet", engine=engine, **options)
        workspace.forget("site")
    local, found = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("local", "spark"))
    assert_frame_equal(found, local, rtol=0, atol=1e-6)
    assert "confirmed fraud 'F'" in found.reasons[0] and (found.risk != found.score).sum() == 15


def test_a_file_with_no_header_loses_no_row(store, model, tmp_path):
    file = tmp_path / "bare.csv"
    file.write_text("Hi\n" + "".join(f"See you at {n}, or later\n" for n in range(200)))
    found, _ = on_both(fraudlang.score, file, model, tmp_path, header=False)
    assert len(found) == 201
