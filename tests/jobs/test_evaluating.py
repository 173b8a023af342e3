import json
import shutil

import pytest

import fraudlang
from tests.corpora import labelled_file, messages
from tests.listings import run, write_csv

TEXTS, FRAUD = messages(300, lures=0.2)


@pytest.fixture(scope="module")
def folder(shared_server, tmp_path_factory):
    place = tmp_path_factory.mktemp("evaluating")
    rows = zip(TEXTS, ["fraudster_event" if own else "premium" for own in FRAUD], strict=True)
    file = write_csv(place / "a.csv", rows, ("text", "acct_type"))
    fraudlang.train(file, place / "m", fraud="fraudster*")
    return place / "m"


def test_seen_events_are_counted_and_set_apart(folder, tmp_path):
    texts, fraud = messages(150, lures=0.2, seed=1)
    texts += [f"Hello! {text}" for text in TEXTS[:50]]
    file = labelled_file(tmp_path / "a.csv", [*texts, ""], [*fraud, *FRAUD[:50], 1])
    found = json.loads(run("evaluate", file, "--model", folder, "--json").stdout)
    assert (found["rows"], found["left_out"], found["seen_share"]) == (200, 1, 0.25)
    model = fraudlang.load_model(folder)
    caught = (model.score(texts[:150]) > model.threshold) & fraud
    assert found["unseen"]["true_positives"] == caught.sum()


def test_the_training_file_is_said_to_prove_nothing(folder):
    shown = run("evaluate", folder.with_name("a.csv"), "--model", folder).stdout
    assert "(100%)" in shown
    assert "say nothing about new events" in shown


def test_the_threshold_changes_without_retraining(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "m")
    assert "for a recall of 0.99" in run("threshold", "--model", copy, "--recall", 0.99).stdout
    old, new = map(fraudlang.load_model, (folder, copy))
    assert new.threshold < old.threshold
    assert new.version == old.version
    assert new.score(TEXTS).tolist() == old.score(TEXTS).tolist()
    assert "recall of 0.99" in (copy / "model-card.md").read_text()
    assert "between 0 and 1" in run("threshold", "--model", copy, "--recall", 99, status=1).stderr
    assert fraudlang.set_threshold(copy).version == new.version


def test_a_vote_has_no_base_rate(vote_model, tmp_path):
    vote_model.save(tmp_path)
    with pytest.raises(fraudlang.FraudlangError, match="no probability"):
        fraudlang.set_threshold(tmp_path, base_rate=0.01)
