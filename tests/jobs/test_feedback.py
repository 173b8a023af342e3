import pytest

import fraudlang
from fraudlang import FraudlangError
from tests.corpora import labelled_file, messages
from tests.listings import SCAM, column, parse_csv, run, write_csv
from tests.payments import payments, saved


def verdicts(tmp_path, *rows, header=("id", "label")):
    return write_csv(tmp_path / "verdicts.csv", rows, header)


def test_a_verdict_clears_the_queue_and_a_new_one_keeps_the_old(store, model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "a.csv", [("007", SCAM), ("=1", f"{SCAM} Now.")]), model)
    shown = run("label", verdicts(tmp_path, ("007", "Fraud"), ("'=1", ""), ("9", "fine"))).stderr
    assert "1 new" in shown
    assert "'9'" in shown
    assert [row["event_id"] for row in fraudlang.sql("review_queue")] == ["=1"]
    again = verdicts(tmp_path, ("007", "fine"), ("'=1", "fraud"))
    assert fraudlang.label(again) == (1, 1, 0, [])
    assert fraudlang.label(again) == (0, 0, 2, [])
    history = "select label from verdict_history where event_id = '007' order by verdict_id"
    assert column(history) == [True, False]
    assert column('select label from event_scores order by event_id collate "C"') == [False, True]
    fraudlang.forget("a.csv", "007")
    assert column("select event_id from current_verdicts") == ["=1"]


def test_a_verdict_stays_with_the_text_that_was_judged(store, model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, "A picnic.")]), model)
    (key,) = column("select event_key from events")
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, SCAM)]), model)
    fraudlang.label(verdicts(tmp_path, (1, "fine", key), header=("id", "label", "key")))
    assert column("select description from labelled_events") == ["A picnic."]
    assert len(fraudlang.sql("review_queue")) == 1


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(2, 1), (1, 1)], {}, "several sources"),
        ([(1, 1), (1, 0)], {"source": "a.csv"}, "both verdicts"),
        ([(7, 1)], {}, "name nothing"),
    ],
)
def test_doubtful_verdicts_store_nothing(store, model, tmp_path, rows, options, message):
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, SCAM), (2, "Hello.")]), model)
    fraudlang.score(write_csv(tmp_path / "b.csv", [(1, "Goodbye.")]), model)
    with pytest.raises(FraudlangError, match=message):
        fraudlang.label(verdicts(tmp_path, *rows), **options)
    assert column("select count(*) from verdict_history") == [0]


def test_retraining_from_the_store_parses_nothing_and_is_set_beside_the_old_model(store, tmp_path):
    folder, (texts, fraud) = tmp_path / "m", messages(60, lures=0.03)
    past = labelled_file(tmp_path / "past.csv", texts, fraud, id=[f"p{n}" for n in range(60)])
    fraudlang.train(past, folder)
    texts, later = messages(300, lures=0.4, seed=1)
    fraudlang.score(write_csv(tmp_path / "new.csv", enumerate(texts)), folder)
    fraudlang.label(verdicts(tmp_path, *enumerate(later), ("p0", not fraud[0])))

    shown = run("train", "--from-store", "--model", folder).stderr
    assert "Texts newly parsed: 0." in shown
    assert "on 300 records" in shown
    compared = fraudlang.load_model(folder).training["comparison"]
    assert compared["new"]["roc_auc"] > 0.9 > compared["old"]["roc_auc"]
    assert column("select count(*) from events") == [360]

    fraudlang.train(past, folder)
    assert column("select label from events where event_id = 'p0'") == [not fraud[0]]
    assert column(
        "select origin from verdict_history where event_id = 'p0' order by verdict_id"
    ) == [
        "training file",
        "verdicts.csv",
    ]


def test_train_and_score_read_a_query(store, tmp_path):
    texts, fraud = messages(60, lures=0.5)
    rows = ", ".join(
        f"('0{n}', '={text}', {own})"
        for n, (text, own) in enumerate(zip(texts, fraud, strict=True))
    )
    query = f"select * from (values {rows}) listings (id, body, is_fraud)"
    assert fraudlang.train(None, tmp_path, query=query).training["fraudulent"] == fraud.sum()
    scored = parse_csv(run("score", "--query", query, "--model", tmp_path).stdout)
    assert [row["id"] for row in scored] == [f"0{n}" for n in range(60)]
    assert column("select count(*) from events where description like '=%'") == [60]
    for refused, message in (
        ("delete from sources", "changes data"),
        ("select 1 limit 0", "no rows"),
    ):
        assert message in run("score", "--query", refused, "--model", tmp_path, status=1).stderr


def test_a_verdict_on_a_table_row_leaves_tomorrows_row_of_that_number_queued(store, tmp_path):
    table = payments().drop(columns="id")
    fraudlang.transactions.train(saved(table, tmp_path / "past.csv"), tmp_path / "m", threshold=0)
    for day in (0, 1):
        file = saved(table[day : day + 1], tmp_path / "today.csv")
        fraudlang.transactions.score(file, tmp_path / "m")
    with pytest.raises(FraudlangError, match="row number"):
        fraudlang.label(verdicts(tmp_path, (1, "fine")))
    first, _ = column("select content from row_scores order by last_run")
    fraudlang.label(verdicts(tmp_path, (1, "fine", f"row:{first}"), header=("id", "label", "key")))
    (queued,) = fraudlang.sql("row_queue")
    assert float(queued["fields"]["amount"]) == table["amount"][1]
    fraudlang.forget("today.csv", "1")
    assert column("select count(*) from verdict_history") == [0]


def test_a_file_read_with_other_text_columns_is_still_one_set_of_events(store, tmp_path):
    file = labelled_file(tmp_path / "a.csv", *messages(20), id=range(20), title=["Sale"] * 20)
    for text in (["text"], ["title", "text"]):
        fraudlang.train(file, tmp_path / "m", text=text)
    assert column("select left(description, 4) from labelled_events") == ["Sale"] * 20
