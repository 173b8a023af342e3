import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fraudlang
from fraudlang import FraudlangError, transactions
from fraudlang.evaluation.calibration import log_odds
from fraudlang.web.items import rounded_to_add_up
from tests.listings import HONEST, NEW_FILE, PAST_FILE, SCAM, column, run, write_csv
from tests.pages import contents
from tests.payments import payments, saved


def total(item):
    return item["bias"] + sum(line["amount"] for line in item["sentences"] + item["columns"])


def spelled(sentence):
    return "".join(map(str.__add__, sentence["gaps"], sentence["words"]))


@given(st.lists(st.floats(-50, 50), min_size=1, max_size=200))
def test_rounded_terms_keep_their_total(terms):
    rounded = rounded_to_add_up(terms)
    assert sum(rounded) == pytest.approx(sum(terms), abs=0.00501)
    assert rounded == pytest.approx(terms, abs=0.01001)


def test_the_queue_is_the_stored_scores_with_their_stored_evidence(store, model, tmp_path):
    fraudlang.score(NEW_FILE, model)
    # Evidence that was worked out anew would not show this.
    changed = "overlay(word_contributions placing float4send(7.5) from 1)"
    fraudlang.sql(f"update scores set word_contributions = {changed}", write=True)
    items = contents(model, tmp_path)["items"]
    stored = fraudlang.sql("select event_id, score, flagged from event_scores order by score desc")
    assert [(i["id"], i["score"], i["flagged"]) for i in items] == [(*r.values(),) for r in stored]
    sentences = fraudlang.sql("select * from sentence_scores order by sentence_number")
    for item in items:
        own = [row for row in sentences if row["event_id"] == item["id"]]
        assert list(map(spelled, item["sentences"])) == [row["sentence"] for row in own]
        amounts = [line["amount"] for line in item["sentences"]]
        assert amounts == pytest.approx([row["contribution"] for row in own], abs=0.01)
        assert total(item) == pytest.approx(log_odds(item["score"]), abs=0.0051)
        assert item["sentences"][0]["weights"][0] == 7.5


def test_a_padded_event_is_cut_short_and_still_adds_up(store, model, tmp_path):
    padded = f"{HONEST} " * 200 + f"{SCAM} " * 3 + f"{HONEST} " * 200
    fraudlang.score(write_csv(tmp_path / "a.csv", [("1", padded), ("2", "<p></p>")]), model)
    found = contents(model, tmp_path)
    (item,) = found["items"]
    assert (found["counts"]["unscored"], item["by_passage"]) == (1, True)
    assert total(item) == pytest.approx(log_odds(item["score"]), abs=0.0051)
    lines = sum(line.get("left_out", 1) for line in item["sentences"])
    assert [lines] == column("select count(*) from sentence_scores")
    assert any(None in line.get("weights", ()) for line in item["sentences"])
    assert len(json.dumps(item)) < 50_000


def test_one_enormous_word_does_not_bloat_the_page(store, model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "a.csv", [("1", f"{SCAM} {'Zm9v' * 50_000}")]), model)
    assert len(json.dumps(contents(model, tmp_path)["items"])) < 100_000


def test_feature_columns_are_part_of_the_sum(store, tmp_path):
    model = fraudlang.train(PAST_FILE, tmp_path / "m", text="description", feature="title")
    fraudlang.score(NEW_FILE, model)
    stored = {row["event_id"]: row for row in fraudlang.sql("select * from column_scores")}
    for item in contents(model, tmp_path)["items"]:
        ((name, value, amount),) = (line.values() for line in item["columns"])
        assert (name, value) == ("title", stored[item["id"]]["value"])
        assert amount == pytest.approx(stored[item["id"]]["contribution"], abs=0.01)
        assert total(item) == pytest.approx(log_odds(item["score"]), abs=0.0051)


def test_table_rows_add_up_and_show_what_drives_them(store, payment_folder, tmp_path):
    transactions.score(saved(payments(400, seed=1), tmp_path / "new.csv"), payment_folder)
    found = contents(payment_folder, tmp_path, top=30)
    best = column("select row_id from row_scores order by score desc, row_id limit 30")
    assert ([item["id"] for item in found["items"]], found["counts"]["scored"]) == (best, 400)
    for item in found["items"]:
        assert total(item) == pytest.approx(log_odds(item["score"]), abs=0.0051)
    assert "channel is web" in found["items"][0]["headline"]
    assert not found["threshold_moved"]
    assert {own["name"] for own in found["patterns"]["raising"][:2]} == {"amount", "channel"}


def test_a_table_model_with_a_new_threshold_says_so(store, payment_folder, tmp_path):
    folder = shutil.copytree(payment_folder, tmp_path / "m")
    transactions.score(saved(payments(50, seed=1), tmp_path / "a.csv"), folder, source="may")
    fraudlang.set_threshold(folder, recall=0.99)
    found = contents(folder, tmp_path)
    assert found["threshold_moved"]
    assert (len(found["items"]), found["notices"]) == (50, [])


def test_judged_events_make_room_even_after_another_column_changes(store, model, tmp_path):
    def score(views):
        rows = [(f"s{n}", SCAM, views) for n in range(9)] + [("h", HONEST, views)]
        fraudlang.score(write_csv(tmp_path / "a.csv", rows, ("id", "text", "views")), model)

    score(1)
    verdicts = [(f"s{n}", "fraud") for n in range(8)]
    fraudlang.label(write_csv(tmp_path / "v.csv", verdicts, ("id", "label")))
    score(2)
    found = contents(model, tmp_path, top=3)
    assert {i["id"]: i["label"] for i in found["items"]} == {"s0": True, "s8": None, "h": None}
    assert (found["counts"]["flagged"], found["counts"]["waiting"]) == (9, 1)


def test_one_source_can_be_chosen(store, model, tmp_path):
    for name in "ab":
        fraudlang.score(write_csv(tmp_path / "a.csv", [("1", SCAM)]), model, source=name)
    assert [item["source"] for item in contents(model, tmp_path, source="b")["items"]] == ["b"]
    with pytest.raises(FraudlangError, match="no source 'c'. The sources are: 'a', 'b'"):
        contents(model, tmp_path, source="c")


def test_a_model_that_scored_nothing_is_still_described(store, tmp_path):
    model = fraudlang.train(PAST_FILE, tmp_path / "m")
    found = contents(tmp_path / "m", tmp_path)
    assert found["notices"][0]["commands"] == [f"fraudlang score FILE --model {tmp_path / 'm'}"]
    assert found["performance"]["confusion"]["true_positives"] == model.validation["true_positives"]
    assert any("your" in pattern["name"] for pattern in found["patterns"]["raising"])
    bins = found["performance"]["calibration"]
    frauds = sum(own["fraud"] * own["rows"] for own in bins)
    assert frauds == pytest.approx(model.training["fraudulent"])
    assert np.all(np.diff([own["score"] for own in bins]) > 0)


def test_a_changed_threshold_flags_the_stored_scores_anew(store, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "my model")
    fraudlang.score(NEW_FILE, folder)
    fraudlang.set_threshold(folder, threshold=0.01)
    found = contents(folder, tmp_path)
    assert found["threshold_moved"] and found["performance"]["curve"]["current"][0] == 0.01
    assert (len(found["items"]), found["notices"]) == (16, [])
    assert all(item["flagged"] == (item["score"] > 0.01) for item in found["items"])


def test_the_demo_has_its_own_queue_and_no_accuracy(store, model_folder, tmp_path):
    fraudlang.score(NEW_FILE, model_folder, demo=True)
    found = contents(model_folder, tmp_path, demo=True)
    assert (len(found["items"]), found["performance"]) == (16, None)
    assert contents(model_folder, tmp_path)["items"] == []


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"models": {}}', '{"models": {"a": {}}}', '{"models": {"a": 1}}']
    + ['{"models": {"a": {"average_precision": "high"}}}'],
)
def test_a_file_that_is_no_comparison_is_refused(model, tmp_path, text):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(FraudlangError, match="holds no comparison"):
        contents(model, tmp_path, compare=tmp_path / "c.json")


@pytest.mark.parametrize(("key", "kind"), [("notes", "enron"), ("top", "transactions")])
def test_a_comparison_of_another_kind_is_refused(model, tmp_path, key, kind):
    saved = {"models": {"default": {"average_precision": 0.5}}, key: []}
    (tmp_path / "c.json").write_text(json.dumps(saved))
    with pytest.raises(FraudlangError, match=f"compares models of the kind '{kind}'"):
        contents(model, tmp_path, compare=tmp_path / "c.json")


def test_no_notice_names_the_files_of_an_unrelated_model(store, model, vote_model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "other.csv", [("1", SCAM)]), vote_model)
    fraudlang.score(NEW_FILE, model)
    assert contents(model, tmp_path)["notices"] == []


def test_a_block_threshold_does_not_outdate_the_test(store, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "m")
    fraudlang.set_threshold(folder, block=0.99)
    assert not contents(folder, tmp_path)["threshold_moved"]


def test_bad_options_leave_files_alone(store, model, tmp_path):
    page = tmp_path / "report.html"
    page.write_text("yesterday's")
    with pytest.raises(FraudlangError, match="ends in .html"):
        fraudlang.report(model, tmp_path / "data.csv")
    for options, message in (
        ({"top": 0}, "top= takes"),
        ({"compare": tmp_path / "none.json"}, "Cannot read"),
        ({"source": "none"}, "Nothing is stored"),
    ):
        with pytest.raises(FraudlangError, match=message):
            fraudlang.report(model, page, **options)
    assert (list(tmp_path.iterdir()), page.read_text()) == ([page], "yesterday's")


def test_the_command(store, model_folder, tmp_path):
    fraudlang.score(NEW_FILE, model_folder)
    done = run("report", "--model", model_folder, "--output", tmp_path / "a.html", "--top", 3)
    assert "3 of 16 scores. It holds your data" in done.stderr
    assert "new-01" in (tmp_path / "a.html").read_text("utf-8")
