import pytest

import fraudlang
from fraudlang.language.word_hashes import word_hash
from tests.listings import PAST, PAST_FILE, column, run, run_process, write_csv


def test_the_same_data_and_seed_give_the_same_model_in_another_process(store, model, tmp_path):
    run_process("train", PAST_FILE, "--model", tmp_path / "listings")
    assert fraudlang.TextModel.load(tmp_path / "listings").version == model.version


def test_events_are_stored_with_labels_and_parsed_once(store, tmp_path):
    for seed in (1, 2):
        fraudlang.train(PAST_FILE, tmp_path, seed=seed)
    assert column("select parsed_count from runs order by run_id") == [len(PAST), 0]
    assert column("select count(*) from events group by label order by label") == [59, 35, 6]
    assert column("select count(*) from event_scores") == [0]


def test_unlabelled_rows_teach_word2vec(store, tmp_path):
    rows = [(row["description"], row["label"]) for row in PAST]
    file = write_csv(tmp_path / "a.csv", [*rows, ("quokka " * 9, "")], ("text", "label"))
    trained = fraudlang.train(file, tmp_path / "m")
    assert trained.method.parts.text["word2vec"].vectors.lookup(["quokka"]).any()
    assert trained.training["legitimate"] == 59


def test_own_vectors_replace_training_them(store, tmp_path):
    (tmp_path / "v.txt").write_text("fee 1 0 0\npark 0 1 0\n")
    trained = fraudlang.train(PAST_FILE, tmp_path / "m", vectors=tmp_path / "v.txt")
    assert trained.method.parts.text["word2vec"].vectors.hashes == [
        word_hash("fee"),
        word_hash("park"),
    ]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (("text", "label"), [("a b", 1), ("b c", 0), ("c d", 0)], "1 fraudulent, 2 legitimate"),
        (("text", "label"), [("a", "premium"), ("b", "fraudster_event")], "--fraud 'fraudster*'"),
        (("body", "message", "label"), [("a", "b", 1)], "'body', 'message'"),
        (("text", "colour"), [("a", "red")], "--label"),
    ],
)
def test_bad_corpora_get_one_message_and_no_model(tmp_path, header, rows, message):
    file = write_csv(tmp_path / "a.csv", rows, header)
    assert message in run("train", file, "--model", tmp_path / "m", status=1).stderr
    assert not (tmp_path / "m").exists()


def test_a_model_remembers_stanza(store, stanza_models, tmp_path):
    fraudlang.train(PAST_FILE, tmp_path / "m", parser="stanza", stanza_models=str(stanza_models))
    fraudlang.score(write_csv(tmp_path / "new.csv", [(1, "Pay the fee today.")]), tmp_path / "m")
    assert column("select distinct left(parser, 1) from events") == ["s"]  # as in "stanza"
    assert column("select sentence from sentence_scores") == ["Pay the fee today."]
