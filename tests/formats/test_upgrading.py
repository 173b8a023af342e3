"""A team carries on with the store and the model folders that an earlier release left them.

`schema-0005-reviewed` was made under schema 0005 with the models of `format-1`: two exports of the
source `site`, `monday.csv`, `bare.csv` (no ids) and `payments.csv`, with verdicts on each.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import fraudlang
from tests.listings import HONEST, SCAM, write_csv

KEPT, REVIEWED = (Path(__file__).with_name(name) for name in ("format-1", "schema-0005-reviewed"))


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    with fraudlang.Workspace(home=tmp_path_factory.mktemp("upgraded")) as workspace:
        workspace.restore(REVIEWED / "store.backup")
        yield workspace


def in_order(rows):
    return sorted(json.dumps(row, sort_keys=True, default=str) for row in rows)


def test_every_view_and_the_users_own_give_what_they_gave(upgraded):
    for query, rows in json.loads((REVIEWED / "answers.json").read_text()).items():
        found = [{name: row[name] for name in rows[0]} for row in upgraded.sql(query)]
        assert in_order(found) == in_order(rows), query
    kept = upgraded.sql("select settings::text from models")
    assert kept and not any("familiar" in row["settings"] for row in kept)


def test_verdicts_reach_the_next_export(upgraded, tmp_path):
    rows = [(1, SCAM, 9), (3, HONEST, 9), (4, f"{SCAM} Now.", 9)]
    upgraded.score(write_csv(tmp_path / "t.csv", rows, ("id", "text", "size")), KEPT / "pooled")
    rows = [(f"{SCAM} Today.", 7, ""), (f"{SCAM} Hurry.", 7, "é")]
    upgraded.score(write_csv(tmp_path / "u.csv", rows, ("text", "size", "Zone")), KEPT / "pooled")
    judged = (
        "select source, event_id from latest_scores where label and source ~ '^[tu]' order by 1"
    )
    assert [tuple(row.values()) for row in upgraded.sql(judged)] == [("t.csv", "1"), ("u.csv", "2")]
    file = shutil.copy(KEPT / "payments.csv", tmp_path / "again.csv")
    upgraded.score(file, KEPT / "transactions")
    labels = "select label from row_scores where source = 'again.csv' order by row_id limit 3"
    assert [row["label"] for row in upgraded.sql(labels)] == [True, False, None]


def test_a_threshold_reaches_scores_that_were_stored_under_another(upgraded, tmp_path):
    folder = shutil.copytree(KEPT / "transactions", tmp_path / "cards")
    before = upgraded.load_model(folder).version
    for threshold, waiting in ((1, 0), (0, len(pd.read_csv(KEPT / "payments.csv")) - 2)):
        assert upgraded.set_threshold(folder, threshold=threshold).version == before
        assert len(upgraded.queue("payments.csv")) == waiting


def test_an_old_model_is_retrained_on_its_sources_and_restored(upgraded, tmp_path):
    folder = shutil.copytree(KEPT / "pooled", tmp_path / "pooled")
    old = upgraded.load_model(folder)
    assert upgraded.sql(f"select 1 from event_scores where model = '{old.version}'")
    upgraded.train(None, folder, from_store=True)
    new = upgraded.rollback(folder, upgraded.versions(folder)[-1]["version"])
    assert new.columns.features == ("size",)
    assert {"past.csv", "monday.csv", "site"} <= set(new.training["sources"])
    assert [row["version"] for row in upgraded.versions(folder)] == [old.version, new.version]
    assert upgraded.rollback(folder).score([SCAM]) == old.score([SCAM])
