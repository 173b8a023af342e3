from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import fraudlang
from fraudlang import FraudlangError, transactions
from tests.payments import payments, saved, stored_count

NEW = payments(200, seed=2)


def test_a_file_written_another_way_gets_the_same_scores(payment_model, score, tmp_path):
    plain = score(NEW, payment_model, store=False)
    assert list(plain) == ["id", "score", "flagged", "status", "reasons", "risk", "action"]
    assert plain.id.tolist() == NEW.id.tolist()
    other = NEW[NEW.columns[::-1]].drop(columns="is_fraud").rename(columns=str.upper)
    other["CHANNEL"] = " " + other.CHANNEL.str.title()
    other["AMOUNT"] = other.AMOUNT.map("${:,.2f}".format)
    saved(other, tmp_path / "other.csv", sep=";", lineterminator="\r\n", encoding="utf-8-sig")
    NEW.to_parquet(tmp_path / "new.parquet")
    NEW.to_json(tmp_path / "new.json", date_format="iso", orient="records")
    for name in ("other.csv", "new.parquet", "new.json"):
        pd.testing.assert_frame_equal(score(tmp_path / name, payment_model, store=False), plain)


def test_every_odd_row_is_kept_with_a_score_or_a_cause(payment_model, score, store, tmp_path):
    (tmp_path / "odd.csv").write_text(
        "id,when,amount,channel,age\n"
        "007,2024-05-01,500,web,30\n"
        "1e5,2024-05-01,500,carrier pigeon,\n"
        "NA,2024-05-01,lots,web,30\n"
        "=1+1,,,,\n"
        "x,2024-05-01,1,200,web,30\n"
        ",2024-05-01,1e300,web\0,30\n"
        "'; drop table runs; --,2024-05-01,500,web,30\n"
    )
    found = score(tmp_path / "odd.csv", payment_model)
    assert found.id.tolist()[:6] == ["007", "1e5", "NA", "'=1+1", "x", "row-6"]
    assert found.score.isna().tolist() == [False, False, True, False, True, False, False]
    assert "'lots' in amount" in found.status[2] and "line 6" in found.status[4]
    assert (stored_count("row_scores"), stored_count("row_scores where score is null")) == (7, 2)


def test_a_missing_column_is_named_and_the_input_is_safe(payment_model, score, tmp_path):
    with pytest.raises(FraudlangError, match="lacks: 'amount'.*'sum'"):
        score(NEW.rename(columns={"amount": "sum"}), payment_model, store=False)
    with pytest.raises(FraudlangError, match="overwrite"):
        transactions.score(file := saved(NEW, tmp_path / "new.csv"), payment_model, file)
    assert score(NEW[:0], payment_model, store=False).empty


def test_the_views_hold_the_same_evidence_as_the_output(payment_model, score, store):
    found = score(NEW, payment_model).set_index("id")
    sums = fraudlang.sql(
        "select row_id, score, 1 / (1 + exp(-bias - sum(contribution))) as added "
        "from row_scores join row_reasons using (source, row_id, model) group by 1, 2, bias"
    )
    assert len(sums) == len(NEW)
    for row in sums:
        assert row["score"] == found.score[row["row_id"]] == pytest.approx(row["added"], abs=1e-6)
    queue = fraudlang.sql("row_queue")
    assert [row["score"] for row in queue] == sorted(found.score[found.flagged], reverse=True)
    first = queue[0]
    assert first["reasons"] == found.reasons[first["row_id"]]
    assert first["fields"]["channel"] == "web"
    evidence = fraudlang.sql("row_evidence", {"id": first["row_id"]})
    assert {row["feature"]: row["value"] for row in evidence}["channel"] == "web"
    assert sum(row["row_count"] for row in fraudlang.sql("row_score_distribution")) == len(NEW)
    assert fraudlang.sql("row_drivers")[0]["feature"] in ("amount", "channel")


def test_no_row_is_lost_doubled_or_stale(payment_model, score, store):
    twice = pd.concat([NEW[:10], NEW[:1].assign(terminal_id=99)])
    for _ in range(2):
        score(twice, payment_model)
        assert stored_count("row_scores") == stored_count("row_score_history") == 11
    score(NEW[:10], payment_model, "other.csv")
    edited = score(NEW[1:2].assign(amount=900, channel="web"), payment_model)
    assert (stored_count("latest_row_scores"), stored_count("row_score_history")) == (21, 22)
    (current,) = fraudlang.sql("select score from row_scores where row_id = '00001' and flagged")
    assert current["score"] == edited.score[0]


def test_tomorrows_row_numbers_do_not_replace_todays(payment_model, score, store):
    for part in (NEW[:10], NEW[10:20]):
        score(part.drop(columns="id"), payment_model)
    assert stored_count("latest_row_scores") == 20


def test_a_new_model_keeps_the_old_scores(payment_model, train, score, store):
    newer = train(payments(400))
    for model in (payment_model, newer):
        score(NEW, model)
    assert stored_count("row_scores") == 2 * len(NEW)
    assert fraudlang.sql("select distinct model from latest_row_scores") == [
        {"model": newer.version}
    ]


def test_overlapping_tasks_store_each_row_once(payment_model, store):
    with fraudlang.Workspace() as workspace, ThreadPoolExecutor(4) as pool:
        parts = [NEW, NEW[50:], NEW[:120], NEW]
        list(pool.map(lambda part: workspace.score(part, payment_model), parts))
    assert stored_count("row_score_history") == len(NEW)
