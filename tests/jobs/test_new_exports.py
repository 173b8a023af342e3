"""Verdicts, ties and the report agree as listings are exported again, edited and scored anew."""

import pytest

import fraudlang
from fraudlang import FraudlangError
from tests.listings import SCAM, column, parse_csv, run, write_csv
from tests.payments import payments, saved

FRAUD, OTHER = f"{SCAM} Call 07700 900123.", "Puppies for sale, delivered. Ring 07700 900123."


@pytest.fixture
def export(store, model, tmp_path):
    def export(views, fraud=FRAUD):
        rows = [("A", fraud, views), ("B", OTHER, views)]
        file = write_csv(tmp_path / "day.csv", rows, ("id", "text", "views"))
        fraudlang.score(file, model, source="site")
        return parse_csv(run("link", file).stdout)

    return export


@pytest.fixture
def judge(tmp_path):
    def judge(*row, header=("id", "label"), **options):
        return fraudlang.label(write_csv(tmp_path / "verdicts.csv", [row], header), **options)

    return judge


def leads():
    return {(row["event_id"], row["fraud_id"]) for row in fraudlang.sql("tied_to_fraud")}


def test_a_verdict_outlasts_a_change_in_another_column(export, judge):
    export(views=1)
    judge("A", "fraud")
    assert [(row["campaign"], row["confirmed_fraud"]) for row in export(views=2)] == [
        ("1", "0"),
        ("1", "1"),
    ]
    assert column("select source from sources") == ["site"]
    assert leads() == {("B", "A")}
    assert column("select label from latest_scores order by event_id") == [True, None]
    assert judge("A", "fraud") == (0, 0, 1, [])
    assert judge("A", "fine") == (0, 1, 0, [])
    export(views=1)
    assert leads() == set()
    assert column("select label from verdict_history order by verdict_id") == [True, False]
    assert column("select label from current_verdicts") == [False]


def test_a_fraud_that_is_edited_stays_tied_until_the_edit_is_cleared(export, judge):
    export(views=1)
    judge("A", "fraud")
    export(views=1, fraud="A picnic in the park, with games for all the family.")
    assert leads() == {("B", "A")}
    judge("A", "fine")
    assert leads() == set()


def test_an_id_names_the_text_that_the_queue_shows(export, judge, tmp_path):
    export(views=1)
    fraudlang.link(write_csv(tmp_path / "edited.csv", [("A", "Unseen words.")]), source="site")
    judge("A", "fine")
    assert "A" not in [row["event_id"] for row in fraudlang.sql("review_queue")]
    assert column("select description from labelled_events") == [FRAUD]


def test_a_verdict_that_could_reach_the_wrong_event_is_refused(export, judge, model, tmp_path):
    export(views=1)
    fraudlang.score(write_csv(tmp_path / "twice.csv", [("C", FRAUD), ("C", OTHER)]), model)
    (key,) = column("select event_key from events where event_id = 'A'")
    with pytest.raises(FraudlangError, match="another event's id"):
        judge("B", "fine", key, header=("id", "label", "key"))
    with pytest.raises(FraudlangError, match="names several"):
        judge("C", "fine")
    with pytest.raises(FraudlangError, match="the source 'twice.csv'"):
        judge("A", "fine", "twice.csv", header=("id", "label", "source"), source="site")
    assert column("select count(*) from verdict_history") == [0]
    assert judge("spoilt", "fine", key, header=("id", "label", "key")).new == 1
    assert (
        judge("B", "fine", "newsletter", header=("id", "label", "source"), source="site").new == 1
    )


def test_the_report_counts_events_that_wait_under_another_model(
    store, model_folder, vote_model, tmp_path
):
    def notes():
        return run("report", "--model", model_folder, "-o", tmp_path / "page.html").stderr

    monday = write_csv(tmp_path / "monday.csv", [(1, SCAM), (2, f"{SCAM} Now.")])
    fraudlang.score(monday, vote_model, source="site")
    fraudlang.score(write_csv(tmp_path / "tuesday.csv", [(3, SCAM)]), model_folder, source="site")
    assert "Not in this report: 2 more" in notes()
    fraudlang.score(monday, model_folder, source="site")
    assert "Not in this report" not in notes()


def test_the_report_keeps_rows_that_an_earlier_version_scored(store, tmp_path):
    table, folder = payments(), tmp_path / "model"
    for seed, rows in enumerate((table[:3], table[2:5])):
        fraudlang.transactions.train(
            saved(table, tmp_path / "a.csv"), folder, threshold=0, seed=seed
        )
        fraudlang.transactions.score(saved(rows, tmp_path / "day.csv"), folder)
    notes = run("report", "--model", folder, "-o", tmp_path / "page.html").stderr
    assert "Other versions of this model gave 2" in notes and "5 of 5 scores" in notes
    assert {row["source"]: row["table_scores"] for row in fraudlang.sql("sources")}["day.csv"] == 6
