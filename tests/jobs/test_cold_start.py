"""From three known frauds to a tested model, by judging what is suggested."""

import csv
import logging

import numpy as np
import pytest

import fraudlang
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.verdict_bias import pool_weights
from tests.listings import PAST_FILE, SCAM, column, parse_csv, run, write_csv
from tests.pool import FRAUDS, HEADER, KNOWN, OTHERS, POOL, QUICK


def judge(workspace, rows):
    workspace.label([row | {"label": row["id"].startswith("f")} for row in rows])


@pytest.fixture
def cold(workspace, tmp_path):
    copies = [("f-copy", f"{FRAUDS[0]} Thanks.", ""), ("f0-copy", f"{FRAUDS[3]} Thanks.", "")]
    file = write_csv(tmp_path / "pool.csv", [*KNOWN, *POOL, *copies, ("blank", "", "")], HEADER)
    return workspace.train(file, tmp_path / "model", **QUICK)


def test_a_cold_model_claims_nothing_that_it_cannot_know(workspace, cold):
    assert cold.is_cold and cold.validation is None and cold.training["legitimate"] == 0
    assert "no probabilities" in cold.describe().how_tested
    assert column("select label from events where label is not null") == [True] * 3
    assert cold.score(FRAUDS[17:]).mean() > cold.score(OTHERS).mean()
    assert np.mean(cold.score([text for _, text, _ in POOL]) > cold.threshold) < 0.1
    assert all(cold.score(FRAUDS[:3]) > cold.threshold)

    aimed = workspace.set_threshold(cold.folder, review_share=0.25)
    assert np.mean(aimed.score(FRAUDS[17:]) > aimed.threshold) > 0.25  # as by chance
    assert aimed.threshold < cold.threshold and "about 2" in aimed.decision.describe()
    for goal in ({"precision": 0.9}, {"miss_cost": 9, "false_alarm_cost": 1}):
        with pytest.raises(FraudlangError, match="neither tested nor calibrated"):
            workspace.set_threshold(cold.folder, **goal)


def test_suggestions_are_distinct_and_read_back_as_verdicts(workspace, cold, tmp_path):
    rows = parse_csv(run("suggest", "--model", cold.folder, "--count", 1000).stdout)
    assert list(rows[0])[:4] == ["id", "source", "key", "label"]
    ids = {row["id"] for row in rows}
    assert len(ids & {"f0", "f0-copy"}) == 1 and not ids & {"k0", "f-copy", "blank"}
    assert len(rows) == len(POOL)
    with (tmp_path / "judged.csv").open("w", newline="", encoding="utf-8") as file:
        (writer := csv.DictWriter(file, list(rows[0]))).writeheader()
        writer.writerows(row | {"label": "fraud" * row["id"].startswith("f0")} for row in rows)
    assert workspace.label(tmp_path / "judged.csv").new == 1
    assert not {row["id"] for row in workspace.suggest(cold, 1000)} & {"f0", "f0-copy"}

    workspace.forget(id="o1")
    assert "o1" not in column("select record_id from suggestions")
    assert column("select count(*) from unlabelled_rows") == [len(POOL) + 2]


def test_the_loop_finds_the_frauds_and_ends_in_a_tested_model(workspace, cold):
    judged = []
    for _ in range(4):
        judge(workspace, rows := workspace.suggest(cold.folder, 5))
        judged += [row["id"] for row in rows]
        model = workspace.train(None, cold.folder, from_store=True)
        assert model.is_cold and model.validation is None  # these verdicts are no fair sample
        assert model.training["fraudulent"] + model.training["legitimate"] == 3 + len(judged)
    assert len(set(judged)) == 20 and sum(id.startswith("f") for id in judged) >= 10

    judge(workspace, workspace.suggest(cold.folder, 1000, random=True))
    model = workspace.train(None, cold.folder, from_store=True)
    assert not model.is_cold and model.validation["frauds"] == 16  # without the first three


def test_another_models_rows_on_one_path_are_not_suggested(workspace, cold, tmp_path):
    other = [(f"x{id}", f"{text} Other.", label) for id, text, label in [*KNOWN, *POOL]]
    workspace.train(write_csv(tmp_path / "pool.csv", other, HEADER), tmp_path / "other", **QUICK)
    workspace.score([{"id": "new", "text": SCAM}], cold, source="site")
    ids = {row["id"] for row in workspace.suggest(cold, 1000, random=True)}
    assert "new" in ids and "o1" in ids and not any(id.startswith("x") for id in ids)


def test_picked_verdicts_weigh_in_at_the_true_share_of_fraud():
    random = np.random.default_rng(0)
    fraud = random.random(100_000) < 0.03
    picked = random.random(len(fraud)) < np.where(fraud, 0.6, 0.01)
    drawn = ~picked & (random.random(len(fraud)) < 0.1)
    kept = picked | drawn
    weights = pool_weights(fraud[kept], picked[kept], drawn[kept], int(np.sum(~kept)))
    assert np.average(fraud[kept], weights=weights) == pytest.approx(0.03, abs=0.003)


def test_doubtful_labels_are_the_flipped_ones(workspace, tmp_path):
    rows = [(f"f{n}", text, int(n != 0)) for n, text in enumerate(FRAUDS)]
    rows += [(f"o{n}", text, 0) for n, text in enumerate(OTHERS)]
    model = workspace.train(write_csv(tmp_path / "past.csv", rows, HEADER), tmp_path / "m", **QUICK)
    workspace.label([{"id": "o0", "label": "fraud"}])
    found = workspace.suggest(model, 4, doubtful=True)
    assert {("f0", "legitimate"), ("o0", "fraud")} <= {(r["id"], r["stored_as"]) for r in found}
    judge(workspace, found)
    assert not {"f0", "o0"} & {row["id"] for row in workspace.suggest(model, doubtful=True)}


def test_a_tested_model_asks_for_what_is_nearest_its_threshold(workspace, tmp_path, caplog):
    caplog.set_level(logging.INFO, "fraudlang")
    model = workspace.train(PAST_FILE, tmp_path / "model", threshold=0.5, **QUICK)
    assert "Cold start" not in caplog.text
    distances = [abs(row["score"] - 0.5) for row in workspace.suggest(model)]
    assert len(distances) > 1 and distances == sorted(distances)


def test_refusals_say_what_is_needed(workspace, cold, tmp_path):
    def train(rows, **options):
        fraudlang.train(write_csv(tmp_path / "a.csv", rows, HEADER), tmp_path / "a", **options)

    for message, attempt in {
        "20 unlabelled": lambda: train([*KNOWN, *POOL[:5]]),
        "pooled": lambda: train([*KNOWN, *POOL], method="vote"),
        "review.share": lambda: train([*KNOWN, *POOL], recall=0.9),
        "near-duplicate": lambda: train([*KNOWN, *((n, FRAUDS[0], "") for n in range(20))]),
        "at least 10 frauds": lambda: workspace.suggest(cold, doubtful=True),
        "count": lambda: workspace.suggest(cold, 0),
    }.items():
        with pytest.raises(FraudlangError, match=message):
            attempt()
