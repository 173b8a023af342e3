import json
import shlex
import subprocess
import sys

import conllu

import fraudlang
from fraudlang.postgres import EmbeddedServer
from tests.listings import (
    NEW,
    NEW_FILE,
    PAST_FILE,
    ROOT,
    SCAM,
    parse_csv,
    run,
    run_process,
    write_csv,
)


def test_the_demo_and_its_advice_work_and_leave_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path / "a home"))
    shown = run_process("demo").stdout
    assert "model-written" in shown
    assert "»" in shown
    advice = shown.partition("Look further:\n")[2].partition("\n\n")[0].splitlines()
    case, queue, explanation = (run_process(*shlex.split(line)[1:]).stdout for line in advice)
    assert "choir-1" in case
    assert "new-01" in queue
    assert "Score" in explanation
    assert parse_csv(run("sql", "select * from events").stdout) == []
    assert not EmbeddedServer(tmp_path / "a home").status().running


def test_db_start_keeps_the_server_up(tmp_path, monkeypatch):
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path))
    run_process("db", "start")
    try:
        assert "running" in run("db", "status").stdout
        assert run("db", "url").stdout.strip() == EmbeddedServer(tmp_path).url()
    finally:
        run("db", "stop")
    assert "stopped" in run("db", "status").stdout


def test_explain_shows_text_as_text(model_folder):
    shown = run("explain", "Wire the [bold]big[/] \x1b[31mfee.", "--model", model_folder).stdout
    assert "[bold]big" in shown
    assert "\x1b" not in shown


def test_explain_a_stored_event(store, model, model_folder, tmp_path):
    fraudlang.score(write_csv(tmp_path / "a.csv", [("007", SCAM)]), model)
    found = json.loads(run("explain", "--id", "007", "--model", model_folder, "--json").stdout)
    assert (found["text"], found["score"]) == (SCAM, model.explain(SCAM).score)
    assert "No stored event" in run("explain", "--id", 7, "--model", model_folder, status=1).stderr


def test_parse_writes_a_document_per_event(tmp_path):
    run("parse", NEW_FILE, "--output", tmp_path / "a.conllu")
    sentences = conllu.parse((tmp_path / "a.conllu").read_text("utf-8"))
    documents = [s.metadata["newdoc id"] for s in sentences if "newdoc id" in s.metadata]
    assert documents == [row["id"] for row in NEW]
    assert len({s.metadata["sent_id"] for s in sentences}) == len(sentences)


def test_the_scripts(store, tmp_path):
    subprocess.check_call(
        [sys.executable, ROOT / "build_scripts/train_text_model.py", PAST_FILE, tmp_path]
    )
    script = [sys.executable, ROOT / "scoring_scripts/score_events.py", NEW_FILE, tmp_path]
    assert "new-01" in [
        row["event_id"] for row in parse_csv(subprocess.check_output(script, text=True))
    ]


def test_help_loads_no_heavy_library():
    code = "import sys, fraudlang.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "sqlalchemy", "rich"} & set(loaded)
