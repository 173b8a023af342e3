import math
from dataclasses import asdict

import pytest

import fraudlang
from tests.listings import HONEST, SCAM, TEXTS, column, parse_csv, run_process, write_csv


def score(path, rows, model, header=("id", "text"), **options):
    output = path.with_name("scores.csv")
    fraudlang.score(write_csv(path, rows, header), model, output, **options)
    return parse_csv(output.read_text("utf-8"))


def test_every_row_comes_out_in_order_and_is_stored(store, model, tmp_path):
    rows = [
        ("007", SCAM),
        ("1e5", "<p>&nbsp;</p>"),
        ("NA", "null"),
        ("nul", "a\0b C:\\200\n\\.\n'; DROP TABLE scores; -- 100%s"),
        ("007", HONEST),
        ("wide", "too", "many"),
        ("", "no id"),
    ]
    scored = score(tmp_path / "a.csv", rows, model)
    assert list(scored[0])[:3] == ["id", "score", "flagged"]
    assert [row["id"] for row in scored] == ["007", "1e5", "NA", "nul", "007", "wide", "row-7"]
    statuses = [row["status"].partition(":")[0] for row in scored]
    assert statuses == ["ok", "no text", "ok", "ok", "ok", "unreadable", "ok"]
    assert [row["score"] == "" for row in scored] == [status != "ok" for status in statuses]
    assert column("select count(*) from event_scores") == [len(rows)]
    assert column("select description from events where event_id = 'nul'") == [
        rows[3][1].replace("\0", "␀")
    ]


def test_the_views_hold_what_explain_shows(store, model, tmp_path):
    text = f"<p>Caf\u00e9 D\u200bear 😀 friend!</p><p>{SCAM} {HONEST}</p>"
    score(tmp_path / "a.csv", [("a", text)], model)
    explained = model.explain(text)
    stored = fraudlang.sql("select * from sentence_scores order by sentence_number")
    assert [row["sentence"] for row in stored] == [s.text for s in explained.sentences]
    (event,) = fraudlang.sql("select * from event_scores")
    total = event["bias"] + sum(row["contribution"] for row in stored)
    assert event["score"] == pytest.approx(1 / (1 + math.exp(-total)))
    assert event["score"] == pytest.approx(explained.score)
    dependencies = fraudlang.sql(
        'select relation, head, dependent, head_pos, dependent_pos, start_char as start, end_char '
        'as "end", contribution, sentence_number from dependency_scores order by word_number'
    )  # fmt: skip
    assert dependencies == [
        pytest.approx(asdict(found) | {"sentence_number": number}, abs=1e-6)
        for number, sentence in enumerate(explained.sentences, 1)
        for found in sentence.dependencies
    ]
    assert column("select count(*) from dependencies") == [len(dependencies)]


def test_an_edited_text_replaces_the_old_one_and_history_keeps_both(store, model, tmp_path):
    for text in (SCAM, HONEST, SCAM, HONEST):
        score(tmp_path / "a.csv", [("1", text)], model)
        assert column("select description from event_scores") == [text]
    assert column("select count(*) from score_history") == [2]


def test_two_exports_with_one_name_and_one_id_stay_apart(store, model, tmp_path):
    score(tmp_path / "monday/new.csv", [("1", SCAM)], model)
    score(tmp_path / "tuesday/new.csv", [("1", HONEST)], model)
    assert column("select source from event_scores order by 1") == ["new.csv", "tuesday/new.csv"]


def test_row_numbers_never_replace_earlier_events(store, model, tmp_path):
    for text in (SCAM, HONEST, HONEST):
        assert score(tmp_path / "a.csv", [(text,)], model, ["text"])[0]["id"] == "1"
    assert column("select count(*) from event_scores") == [2]


def test_a_new_model_adds_scores_and_parses_nothing(store, model, vote_model, tmp_path):
    file = write_csv(tmp_path / "a.csv", enumerate(TEXTS))
    assert fraudlang.score(file, model).parsed == len(TEXTS)
    assert fraudlang.score(file, vote_model).parsed == 0
    assert column("select count(*) from event_scores group by model") == [len(TEXTS)] * 2
    assert column("select distinct model from latest_scores") == [vote_model.version]
    stored = f"select score from event_scores where model = '{vote_model.version}'"
    assert column(f"{stored} order by event_id::int") == vote_model.score(TEXTS).tolist()


def test_huge_events_are_scored_up_to_the_limit(store, model, tmp_path):
    rows = [("words", "pay the fee " * 17_000), ("image", "A1b2" * 250_000), ("x", "ab " * 700_000)]
    scored = score(tmp_path / "a.csv", rows, model)
    assert [row["status"].partition(":")[0] for row in scored] == ["ok", "ok", "too long"]
    assert column("select count(head) > 49000 from dependencies where event_id = 'words'") == [True]


def test_standard_input_to_a_pipe(store, model_folder):
    done = run_process("score", "-", "--model", model_folder, stdin=f"Body\n{SCAM}\n=1+1\n")
    scam, formula = parse_csv(done.stdout)
    assert (scam["flagged"], formula["top_sentence"]) == ("true", "'=1+1")
    assert "text: 'Body'" in done.stderr


def test_the_input_is_never_overwritten(model, tmp_path):
    file = write_csv(tmp_path / "a.csv", [(1, SCAM)])
    with pytest.raises(fraudlang.FraudlangError, match="overwrite the input"):
        fraudlang.score(file, model, file)


def test_a_file_of_ids_alone_is_not_scored_as_text(model, tmp_path):
    with pytest.raises(fraudlang.FraudlangError, match="text="):
        fraudlang.score(write_csv(tmp_path / "a.csv", [("007",)], ("id",)), model)
