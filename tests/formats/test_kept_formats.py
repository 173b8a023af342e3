"""Models and databases from each earlier format open whole, with the same scores."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import fraudlang
from fraudlang.postgres import EmbeddedServer
from tests.formats.keep import scores_now, stored_now
from tests.formats.team_work import assert_work_goes_on, work_now

KEPT = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))
DUMPS = sorted(Path(__file__).parent.glob("*/*.dump"))


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("folder", KEPT, ids=lambda folder: folder.name)
def test_kept_models_give_the_same_scores(store, folder, tmp_path):
    for name, scores in scores_now(folder, tmp_path).items():
        assert scores == pytest.approx(expected(folder)["scores"][name], abs=1e-5), name


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_kept_database_is_restored_and_migrated_whole(dump, tmp_path, monkeypatch):
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path))
    kept = expected(folder := dump.parent)
    with EmbeddedServer(tmp_path).running(), fraudlang.Workspace() as workspace:
        fraudlang.restore(dump)
        found = stored_now()
        queue = {(row["source"], row["event_id"]) for row in fraudlang.sql("review_queue")}
        if folder.name not in ("format-1", "format-2"):  # which hold none of a team's work
            assert work_now(workspace, folder, kept["secret"]) == kept["work"]
            assert all(kept["work"].values()) and len(kept["work"]["versions"]) == 2
            assert_work_goes_on(workspace, folder)
    assert found == kept["stored"]
    assert all(found["counts"].values())
    waiting = [row for row in found["scores"][0] if row["flagged"] and row["label"] is None]
    assert waiting and queue == {(row["source"], row["event_id"]) for row in waiting}


def test_only_other_parser_weights_bring_a_warning(workspace, caplog):
    model, rows = fraudlang.load_model(KEPT[0] / "pooled"), KEPT[0] / "events.csv"
    workspace.score(rows, model)
    assert "parser has changed" not in caplog.text
    workspace.score(rows, replace(model, training=model.training | {"parser": "builtin-0-1"}))
    assert "parser has changed" in caplog.text
