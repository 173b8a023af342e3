"""Train, score, judge and retrain, with every version kept."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import fraudlang
from fraudlang import FraudlangError
from tests.corpora import messages
from tests.listings import NEW, NEW_FILE, PAST, column, parse_csv, run
from tests.payments import payments, saved


def corpus(count, seed=0, **options):
    texts, fraud = messages(count, seed=seed, **options)
    return pd.DataFrame(
        {"id": [f"{seed}-{n}" for n in range(count)], "text": texts, "label": fraud}
    )


def test_retraining_keeps_to_the_models_own_sources_and_options(workspace, tmp_path):
    adverts = pd.DataFrame(PAST).assign(price=np.arange(len(PAST)) % 7 + 0.5)
    options = {"feature": "price", "without": "word2vec", "recall": 0.8, "seed": 3}
    old = workspace.train(adverts, tmp_path / "adverts", **options)
    workspace.train(corpus(60), tmp_path / "sms")
    workspace.score(pd.DataFrame(NEW).assign(price="1,50"), tmp_path / "adverts", source="site")
    judged = workspace.label([row | {"label": "fraud"} for row in workspace.queue()]).new
    run("train", "--from-store", "--model", tmp_path / "adverts")
    new = workspace.load_model(tmp_path / "adverts")
    assert new.training["fraudulent"] == old.training["fraudulent"] + judged > 35
    assert new.training["legitimate"] == old.training["legitimate"]
    assert (new.columns, new.formats) == (old.columns, old.formats)
    assert (new.decision.goal, new.training["seed"]) == (old.decision.goal, 3)
    assert "word2vec" not in new.training["parts"]

    listed = parse_csv(run("versions", "--model", tmp_path / "adverts").stdout)
    assert [(row["version"], row["live"]) for row in listed] == [
        (old.version, "false"),
        (new.version, "true"),
    ]
    run("rollback", "--model", tmp_path / "adverts")
    assert workspace.load_model(tmp_path / "adverts").version == old.version
    assert "no earlier" in run("rollback", "--model", tmp_path / "adverts", status=1).stderr
    with pytest.raises(FraudlangError, match="several models"):
        workspace.train(None, tmp_path / "third", from_store=True)
    trial = workspace.train(None, tmp_path / "third", from_store=True, against=tmp_path / "adverts")
    assert trial.training["fraudulent"] == new.training["fraudulent"]


def test_a_clearly_worse_model_is_kept_but_not_live(workspace, tmp_path, caplog):
    old = workspace.train(corpus(200), tmp_path, without="word2vec")
    workspace.score((day := corpus(400, seed=1)).drop(columns="label"), tmp_path, source="site")
    workspace.label(day.assign(label=~day.label))
    assert workspace.train(None, tmp_path, from_store=True).version == old.version
    assert "stays live" in caplog.text
    _, held_back = workspace.versions(tmp_path)
    assert held_back["note"] and not held_back["live"]
    workspace.label(day)
    mended = workspace.train(None, tmp_path, from_store=True)
    assert mended.training["fraudulent"] == 180
    assert workspace.rollback(tmp_path).version == old.version
    assert workspace.rollback(tmp_path, held_back["version"]).version == held_back["version"]


def test_verdicts_on_flagged_events_alone_leave_scores_calibrated(workspace, tmp_path):
    weak = {"rate": 0.1, "lures": 0.2}
    workspace.train(corpus(400, **weak), tmp_path, without="word2vec")
    day, later = corpus(2500, 1, **weak), corpus(1500, 2, **weak)
    scores = workspace.score(day.drop(columns="label"), tmp_path, source="site")
    workspace.label(day[scores.flagged])
    new = workspace.train(None, tmp_path, from_store=True)
    assert new.training["fraudulent"] > 0.25 * (400 + scores.flagged.sum())
    assert new.decision.fraud_share == pytest.approx(0.1, abs=0.01)
    assert new.score(later.text).mean() == pytest.approx(0.1, abs=0.025)


def test_a_new_threshold_moves_the_queue_at_once(workspace, model, tmp_path):
    version = model.save(tmp_path).version
    workspace.score(NEW_FILE, tmp_path)
    as_scored = column("select count(*) from score_history where flagged")
    workspace.label([workspace.queue()[0] | {"label": "fraud"}])
    for threshold, flagged in ((0, len(NEW)), (1, 0), (model.threshold, *as_scored)):
        assert workspace.set_threshold(tmp_path, threshold=threshold).version == version
        assert column("select count(*) from latest_scores where flagged") == [flagged]
        assert len(workspace.queue()) == max(flagged - 1, 0)
        assert column("select count(*) from score_history where flagged") == as_scored
    assert len(workspace.versions(tmp_path)) == 1


def test_saves_at_once_all_survive(model, vote_model, tmp_path):
    for attempt in range(8):
        with ThreadPoolExecutor(2) as pool:
            folder = tmp_path / str(attempt)
            found = {
                own.version for own in pool.map(lambda m, f=folder: m.save(f), [model, vote_model])
            }
        assert {row["version"] for row in fraudlang.versions(folder)} == found
        assert {fraudlang.rollback(folder, version).version for version in found} == found


def test_what_holds_users_text_is_private(workspace, model, tmp_path):
    before = os.umask(0o022)
    try:
        model.save(tmp_path / "m")
        workspace.link(NEW_FILE, tmp_path / "links.csv")
        workspace.report(model, tmp_path / "page.html")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o600, 0o700}


class TestTransactions:
    TABLE = payments(3000, days=60, seed=3)
    DAY = (TABLE.when - TABLE.when.min().normalize()).dt.days
    PAST, WEEKS, LAST = TABLE[DAY < 40], TABLE[DAY.between(40, 58)], TABLE[DAY == 59]

    @pytest.fixture
    def folder(self, workspace, tmp_path):
        file = saved(self.PAST, tmp_path / "past.csv", sep=";", decimal=",")
        options = {"entity": "terminal_id", "label_delay": 3, "precision": 0.7}
        fraudlang.transactions.train(file, tmp_path / "cards", **options)
        workspace.score(self.WEEKS.drop(columns="is_fraud"), tmp_path / "cards", source="bank")
        return tmp_path / "cards"

    def last_day(self, workspace, folder):
        return workspace.score(self.LAST, folder, source="bank").score.tolist()

    def test_verdicts_reach_the_history_until_they_are_withdrawn(self, workspace, folder):
        unjudged = self.last_day(workspace, folder)
        workspace.label(self.WEEKS, source="bank")
        whole = workspace.score(pd.concat([self.WEEKS, self.LAST]), folder, store=False)
        assert (
            self.last_day(workspace, folder) == whole.score.tolist()[-len(self.LAST) :] != unjudged
        )
        workspace.label(self.WEEKS, source="bank", withdraw=True)
        assert self.last_day(workspace, folder) == unjudged

    def test_retraining_learns_from_verdicts_and_keeps_its_options(self, workspace, folder):
        old = workspace.load_model(folder)
        workspace.score(self.PAST[-50:], folder)
        judged = self.WEEKS[self.WEEKS.id.isin(row["id"] for row in workspace.queue("bank", 999))]
        workspace.label(judged, source="bank")
        workspace.forget("past.csv", self.PAST.id[0])
        run("transactions", "train", "--from-store", "--model", folder)
        new = workspace.load_model(folder)
        assert new.training["rows"] == len(self.PAST) - 1 + len(judged)
        assert new.training["frauds"] == self.PAST.is_fraud[1:].sum() + judged.is_fraud.sum()
        assert (new.design.roles, new.decision.goal) == (old.design.roles, old.decision.goal)
        assert set(new.formats) == set(old.formats)
        assert np.mean(self.last_day(workspace, folder)) < 3 * self.LAST.is_fraud.mean()

    def test_a_retrained_model_keeps_its_history(self, workspace, folder):
        fraudlang.transactions.train(self.PAST, folder, entity="terminal_id", label_delay=3, seed=1)
        rows = pd.concat([self.WEEKS.drop(columns="is_fraud"), self.LAST])
        whole = workspace.score(rows, folder, store=False)
        assert self.last_day(workspace, folder) == whole.score.tolist()[-len(self.LAST) :]


@pytest.mark.parametrize("comma_at", [0, -1])
def test_no_score_depends_on_its_batch(workspace, tmp_path, monkeypatch, comma_at):
    monkeypatch.setattr("fraudlang.batches._BATCH_ITEMS", 7)
    past = corpus(120, lures=0.03)
    workspace.train(
        past.assign(price=np.where(past.label, 1250.5, 1.25)), tmp_path, feature="price"
    )
    prices = ["1.250"] * 40
    prices[comma_at] = "12,50"
    day = pd.DataFrame({"id": range(40), "text": past.text[0], "price": prices})
    scores = workspace.score(day, tmp_path).score[day.price == "1.250"]
    model = workspace.load_model(tmp_path)
    expected = model.score([past.text[0]] * 2, [{"price": "1250"}, {"price": "1.25"}])
    assert scores.tolist() == pytest.approx([expected[0]] * 39) and expected[0] > 2 * expected[1]
    assert workspace.explain_stored(model, "5")[0].score == pytest.approx(expected[0])


def test_a_path_that_carried_another_models_file_teaches_nothing(workspace, tmp_path):
    own, other = (corpus(60, seed).assign(id=range(60)) for seed in (0, 1))
    for name, table in (("own", own), ("other", other[:40])):
        workspace.train(saved(table, tmp_path / "export.csv"), tmp_path / name, without="word2vec")
    workspace.label([{"id": 3, "label": "fraud"}])
    again = workspace.train(None, tmp_path / "own", from_store=True, seed=1)
    assert again.training["seed"] == 1
    assert (again.training["fraudulent"], again.training["legitimate"]) == (18, 42)


def test_a_threshold_reaches_what_earlier_versions_scored(workspace, tmp_path):
    workspace.score(NEW_FILE, workspace.train(PAST, tmp_path))
    workspace.train(PAST, tmp_path, seed=1)
    assert workspace.queue()
    workspace.set_threshold(tmp_path, threshold=1)
    assert workspace.queue() == []
