import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fraudlang
from fraudlang import FraudlangError, Workspace
from fraudlang.postgres import EmbeddedServer
from tests.listings import HONEST, NEW, PAST, SCAM, write_csv
from tests.payments import payments


def test_frames_go_through_a_whole_day(workspace, tmp_path):
    past = pd.DataFrame(PAST).assign(seller=np.arange(len(PAST)) // 2, at="2024-03-01")
    model = workspace.train(past, tmp_path / "m", text="description", account="seller")
    new = pd.DataFrame(NEW).assign(seller="s1", at="13/04/2024").set_axis([7] * len(NEW))
    scores = workspace.score(new, model, source="site", time="at")
    assert list(scores.index) == list(new.index) and list(scores.id) == list(new.id)
    assert scores.score.tolist() == model.score(new.description).tolist()
    queue = workspace.queue()
    assert {row["id"] for row in queue} == set(new[scores.flagged].id) != set()
    assert (queue[0]["account"], f"{queue[0]['time']:%F}") == ("s1", "2024-04-13")
    assert workspace.label(pd.DataFrame(queue).assign(label=True)).new == len(queue)
    assert workspace.queue() == []
    assert workspace.train(None, tmp_path / "m", from_store=True).columns.account == "seller"


def test_records_come_back_in_their_own_form(workspace, model):
    rows = [{"id": "007", "text": SCAM}, {"id": "8", "text": None}, {"id": "9", "text": HONEST}]
    listed = workspace.score(rows, model)
    assert [(row["flagged"], row["status"]) for row in listed] == [
        (True, "ok"),
        (None, "no text"),
        (False, "ok"),
    ]
    assert workspace.score(pa.Table.from_pylist(rows), model).to_pylist() == listed
    frame = pd.DataFrame(rows)
    assert frame[workspace.score(frame, model).flagged].id.tolist() == ["007"]
    assert list(workspace.score(frame[:0], model)) == list(listed[0])


def test_events_and_rows_wait_in_one_queue(workspace, model, tmp_path):
    cards = workspace.train(payments(), tmp_path / "cards", kind="transactions")
    rows = workspace.score(payments(200, seed=1), tmp_path / "cards", account="terminal_id")
    workspace.score([{"id": "a", "text": SCAM}], model)
    queue = pd.DataFrame(workspace.queue())
    assert set(queue.model) == {cards.version, model.version} and queue.risk.is_monotonic_decreasing
    assert len(queue) == rows.flagged.sum() + 1 and queue.reasons.str.len().min() > 10
    assert workspace.sql("select 1 from row_scores where account is null or time is null") == []
    workspace.label(queue.assign(label="fine"))
    assert workspace.queue() == []


def test_threads_share_a_workspace(workspace, model, tmp_path):
    model.save(folder := tmp_path / "m")

    def work(number):
        (found,) = workspace.score([{"id": number, "text": f"{SCAM} {number}"}], folder, source="s")
        if number % 2:
            workspace.label([{"id": number, "label": "fraud"}])
        if number % 10 == 0:
            workspace.set_threshold(folder, threshold=number / 1000)
        return found["id"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == list(map(str, range(40)))
    assert sorted(int(row["id"]) for row in workspace.queue()) == list(range(0, 40, 2))


def test_a_folder_stands_for_its_live_version(workspace, model, vote_model, tmp_path):
    first = model.save(tmp_path).version
    assert workspace.load_model(tmp_path) is workspace.load_model(tmp_path)
    second = vote_model.save(tmp_path).version
    assert workspace.load_model(tmp_path).version == second
    fraudlang.rollback(tmp_path)
    assert workspace.load_model(tmp_path).version == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "nothing"}, "'nothing' for text="),
        ({"base_rate": 3}, "base_rate= takes"),
        ({"from_store": True}, "from_store=True takes no"),
        ({"kind": "images"}, "kind= takes"),
    ],
)
def test_errors_name_the_argument(workspace, tmp_path, options, message):
    with pytest.raises(FraudlangError, match=message) as caught:
        workspace.train(PAST, tmp_path / "m", **options)
    assert "--" not in str(caught.value)


def test_a_connection_that_the_server_drops_is_replaced(workspace, tmp_path, monkeypatch):
    from fraudlang.jobs import text_training

    def fit_after_a_drop(*arguments, **options):
        others = "from pg_stat_activity where usename = user and pid <> pg_backend_pid()"
        assert fraudlang.sql(f"select pg_terminate_backend(pid, 5000) {others}")
        return fit_model(*arguments, **options)

    fit_model = text_training.fit_model
    monkeypatch.setattr(text_training, "fit_model", fit_after_a_drop)
    workspace.train(PAST, tmp_path / "m")
    assert workspace.sql("select finished_at from runs")[0]["finished_at"]


def test_it_outlives_its_own_server(model, tmp_path):
    server = EmbeddedServer(tmp_path / "home")
    with Workspace(home=tmp_path / "home") as workspace:
        workspace.score(write_csv(tmp_path / "a.csv", [(1, SCAM)]), model)
        os.kill(int((tmp_path / "home/postgres/data/postmaster.pid").read_text().split()[0]), 3)
        while server.status().running:
            time.sleep(0.02)
        assert len(workspace.queue()) == 1
    assert not server.status().running


def test_an_unreadable_time_is_named_once_for_each_file(workspace, model, caplog, monkeypatch):
    monkeypatch.setattr("fraudlang.scoring.events.event_batches", lambda own: ([e] for e in own))
    for times in (["2024-05-01", "", "n/a", "17"], ["2024-05-01", "soon", "later"], ["soon"]):
        workspace.score([{"text": "Hello.", "at": at} for at in times], model, time="at")
    assert caplog.text.count("column 'at' has") == caplog.text.count("'at' has 'soon'") == 2


def test_a_block_threshold_below_the_other_is_explained(workspace, model_folder, tmp_path, caplog):
    shutil.copytree(model_folder, folder := tmp_path / "model")
    workspace.set_threshold(folder, threshold=0.5, block=0.6)
    assert "is blocked" not in caplog.text
    workspace.set_threshold(folder, block=0.1)
    assert "every score above 0.1 is blocked" in caplog.text


@pytest.mark.parametrize(
    "listing",
    [
        lambda workspace, count: workspace.accounts(count),
        lambda workspace, count: workspace.queue(limit=count),
        lambda workspace, count: workspace.waves(top=count),
        lambda workspace, count: workspace.similar(text="Hello.", top=count),
    ],
)
def test_a_listing_takes_any_count(workspace, model, listing):
    workspace.score([{"text": "Hello.", "by": "ann"}], model, account="by")
    assert listing(workspace, 10**23) == listing(workspace, 100)
    with pytest.raises(fraudlang.FraudlangError, match="whole number"):
        listing(workspace, -1)
