"""The commands, on a store that the service has filled a request at a time."""

import json
import math
import re
import shutil

import pytest

from fraudlang.jobs.rules.testing import preview_rule
from fraudlang.store import row_batches
from fraudlang.store.events import labelled_sources
from fraudlang.store.models import own_sources
from fraudlang.store.rules import id_columns
from fraudlang.store.runs import last_reading
from tests.listings import SCAM, column
from tests.payments import payments

_READ = """
    select seq_tup_read + idx_tup_fetch from pg_stat_xact_user_tables
    where relid = 'runs'::regclass
"""


def test_no_question_about_a_source_reads_all_its_runs(serve, workspace, model, model_folder):
    client = serve(model_folder).client("app")
    client.post("/v1/score?source=site", json={"id": "1", "description": SCAM})
    client.post("/v1/verdicts", json={"source": "site", "id": "1", "label": "fraud"})
    workspace.sql(
        "insert into runs (command, source, model, columns) "
        "select command, source, model, jsonb_set(columns, '{header}', jsonb_build_array(n)) "
        "from runs, generate_series(1, 5000) n; analyze runs",
        write=True,
    )
    with workspace.store.as_one() as store, store.begin() as connection:
        before = connection.exec_driver_sql(_READ).scalar()
        assert own_sources(connection, model) == ["site"]
        assert id_columns(connection, "site") == ["id"]
        assert labelled_sources(connection)["site"]["kind"] == "text"
        assert last_reading(store, None, "site")[1].text == model.columns.text
        connection.exec_driver_sql("select sweep()")
        assert connection.exec_driver_sql(_READ).scalar() - before < 50


def test_a_decision_keeps_its_threshold_when_it_is_repeated(
    serve, workspace, model_folder, tmp_path
):
    folder = shutil.copytree(model_folder, tmp_path / "listings")
    client = serve(folder).client("app")
    for threshold in (0.3, 0.2, 0.1, 1, 0.4):
        workspace.set_threshold(folder, threshold=threshold)
        client.post("/v1/score", json={"id": "1", "description": SCAM}).raise_for_status()
    made = workspace.sql("select action, threshold from decisions order by decided_at")
    assert [tuple(own.values()) for own in made] == [("review", 0.3), ("pass", 1), ("review", 0.4)]


def test_each_decision_of_a_case_adds_up_after_its_history_has_changed(serve, workspace, tmp_path):
    workspace.train(payments(), tmp_path / "cards", kind="transactions", entity="terminal_id")
    site = serve(tmp_path / "cards")
    row = {"id": "x", "when": "2024-04-10 12:00", "amount": 80, "channel": "web", "terminal_id": 7}
    late = [row | {"id": n, "when": f"2024-04-10 11:0{n}", "amount": 999} for n in range(5)]
    for body in (row, {"records": late}, row):
        site.client("app").post("/v1/score", json=body).raise_for_status()
    first, second = site.client("lead").get("/site/case?id=x").json()[0]["decisions"]
    assert first["score"] != pytest.approx(second["score"])
    for own in (first, second):
        total = sum(part["contribution"] for part in own["evidence"])
        assert total == pytest.approx(math.log(own["score"] / (1 - own["score"])), abs=1e-4)
    assert len(second["evidence"]) > 5
    assert not any(re.search(r"\.\d{7}", own["detail"] or "") for own in second["evidence"])


@pytest.fixture
def later(serve, workspace, tmp_path, monkeypatch):
    """Rows that were posted singly, and some again in a batch whose answer was lost too."""
    monkeypatch.setattr(row_batches, "_JOINED_AT_ONCE", 16)
    workspace.train(payments(), tmp_path / "cards", kind="transactions")
    table = payments(40, seed=1).assign(id=lambda own: "n" + own.id, who=["ann", "bob"] * 20)
    records = json.loads(table.astype({"when": str}).to_json(orient="records"))
    client = serve(tmp_path / "cards", account="who").client("app")
    unlabelled = [{k: v for k, v in own.items() if k != "is_fraud"} for own in records]
    for body in (*unlabelled, unlabelled[3], *[{"records": unlabelled[5:15]}] * 2):
        client.post("/v1/score?source=pay", json=body).raise_for_status()
    verdicts = [
        {"source": "pay", "id": own["id"], "label": own["is_fraud"] == 1} for own in records
    ]
    client.post("/v1/verdicts", json={"verdicts": verdicts}).raise_for_status()
    return table


def test_each_row_counts_once_to_retrain_to_test_and_to_forget(later, workspace, tmp_path):
    model = workspace.train(None, tmp_path / "cards", kind="transactions", from_store=True)
    assert model.training["rows"] == 1500 + 40
    trial = preview_rule(workspace.store, where=["channel=web"])
    assert trial["fraud"] + trial["legitimate"] == sum(later.channel == "web")
    assert workspace.forget(account="ann") == 20
    with workspace.store.begin() as connection:
        left = list(row_batches.load_batches(connection, ["pay"]))
        with_id = list(row_batches.load_batches(connection, ["pay"], ids=[later.id[1]]))
    ids, bobs = [id for own in left for id in own.rows[" id"].to_pylist()], later.id[1::2]
    assert sorted(ids) == sorted([*bobs, *bobs[2:7]])
    assert [len(own.rows) for own in with_id] == [1]
    assert len(left) < 5 < column("select count(*) from row_batches where source = 'pay'")[0] == 21
