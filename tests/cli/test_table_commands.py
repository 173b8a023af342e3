import json
import runpy
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

from fraudlang.cli.enron import enron
from fraudlang.cli.transactions import transactions
from tests.payments import payments, people, saved

ROOT = Path(__file__).parents[2]


def run(group, *arguments):
    result = CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    ("group", "table", "quick"),
    [
        (transactions, payments(300), ["--models", "decision_tree", "--select", "chi2"]),
        (enron, people(40), ["--models", "features", "--splits", 3]),
    ],
    ids=["transactions", "enron"],
)
def test_compare_train_and_score(group, table, quick, store, tmp_path):
    file, model = saved(table, tmp_path / "table.csv"), ("--model", tmp_path / "model")
    figures = json.loads(run(group, "compare", file, "--json", *quick))["models"]["default"]
    assert figures.keys() >= {"precision", "recall", "f1", "roc_auc", "average_precision"}
    assert f"{figures['roc_auc']:.3f}" in run(group, "compare", file, *quick)
    trained = json.loads(run(group, "train", file, *model, "--threshold", 0.3, "--json"))
    assert trained["threshold"] == 0.3
    lines = run(group, "score", file, *model, "--no-store").splitlines()
    assert (
        lines[0] == "id,score,flagged,status,reasons,risk,action" and len(lines) == len(table) + 1
    )
    rows = json.loads(run(group, "score", file, *model, "--json"))
    summary = json.loads(run(group, "score", file, *model, "--json", "-o", tmp_path / "s.xlsx"))
    assert summary["flagged"] == sum(row["score"] > 0.3 for row in rows)
    assert summary["source"] == "table.csv"


@pytest.mark.parametrize(
    ("build", "scoring", "table"),
    [
        ("train_transaction_model", "score_transactions", payments(300)),
        ("train_enron_model", "score_people", people(40)),
    ],
    ids=["transactions", "enron"],
)
def test_the_scripts_end_in_a_queue(build, scoring, table, store, tmp_path, monkeypatch, capsys):
    file = saved(table, tmp_path / "table.csv")
    monkeypatch.setattr(sys, "argv", ["script", str(file), str(tmp_path / "model")])
    monkeypatch.setattr("fraudlang.cli.terminal.reporting_to_terminal", nullcontext)
    for script in (f"build_scripts/{build}.py", f"scoring_scripts/{scoring}.py"):
        runpy.run_path(str(ROOT / script), run_name="__main__")
    assert capsys.readouterr().out.splitlines()[1].startswith("table.csv,")
