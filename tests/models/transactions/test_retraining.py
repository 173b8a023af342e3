from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.verdict_bias import NOT_BY_TIME, Review, draw_missed
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.models.transactions.retraining import retrain
from fraudlang.models.transactions.training import Learned, train_here
from tests.payments import payments

CONCLUDE = partial(Learned.of, goal=Goal(), base_rate=None, seed=0)
ROWS = payments(3000, days=60).astype({"terminal_id": str})
ROWS["app"] = np.where(np.arange(3000) < 1700, "first", np.where(ROWS.index % 2, "first", "second"))
FRAUD = ROWS.is_fraud.to_numpy() == 1
KNOWN, LATER = np.arange(3000) < 1700, np.arange(3000) >= 2300


def table_of(rows):
    return pa.Table.from_pandas(rows, preserve_index=False)


def as_written(rows):
    """As a German export has them."""
    return rows.assign(
        amount=rows.amount.map("{:.2f}".format).str.replace(".", ","),
        when=rows.when.dt.strftime("%d/%m/%Y %H:%M"),
        is_fraud=rows.is_fraud.map({1: "chargeback", 0: "settled"}),
    )


def trained(**choices):
    table = table_of(as_written(ROWS[KNOWN]))
    return train_here(table, Choices(fraud="chargeback", **choices), CONCLUDE, 0)


@pytest.fixture(scope="module")
def old():
    return trained(entity="terminal_id")


def retrained(old, choose, flip=False, **choices):
    scored = old.score(as_written(ROWS[~LATER]))
    known, fraud = KNOWN[~LATER], FRAUD[~LATER]
    judged = choose(scored.flagged, fraud) & ~known
    labels = np.where(known | judged, fraud ^ (judged & flip), np.nan)
    said, unjudged = np.where(judged, scored.scores, np.nan), ~known & ~judged
    review = Review(
        said, scored.flagged & judged, scored.scores[unjudged], scored.flagged[unjudged]
    )
    table = table_of(ROWS[~LATER].assign(is_fraud=labels, noted_later=fraud * 1.0))
    return retrain(table, Choices(**choices), old, review, known, CONCLUDE, 0)


def test_a_retrained_model_reads_files_as_the_old_one_did(old, tmp_path):
    retrained(old, lambda _, fraud: fraud).save(tmp_path / "m")
    new = TransactionModel.load(tmp_path / "m")
    assert new.design.roles == old.design.roles
    assert set(new.design.formats) == set(old.design.formats)
    assert new.past.times.max() > old.past.times.max()
    assert new.training["frauds"] == FRAUD[~LATER].sum()
    assert new.training["rows"] == (KNOWN | FRAUD)[~LATER].sum()
    assert new.training["problems"] == [NOT_BY_TIME]
    assert new.training["comparison"]["worse"] is None
    assert new.training["comparison"]["old"]["rows"] == FRAUD[~KNOWN & ~LATER].sum()


def test_recording_only_frauds_does_not_make_what_is_new_a_sign_of_fraud():
    new = retrained(trained(keep="app"), lambda _, fraud: fraud)
    scores = new.score(as_written(ROWS[LATER])).scores
    assert scores[ROWS.app[LATER] == "second"].mean() == pytest.approx(
        FRAUD[LATER].mean(), abs=0.05
    )
    assert new.training["comparison"]["worse"] is None


def test_frauds_that_nobody_judged_still_count_in_later_generations(caplog):
    random, day = np.random.default_rng(0), np.arange(8000) // 2000
    chances = np.where(random.random(8000) < 0.05, 0.9, 0.05)
    fraud = random.random(8000) < chances
    amounts = np.where(chances > 0.5, 500, 50) + random.normal(0, 10, 8000).round(2)
    # The app tells scored rows from the file's, as a history with few verdicts does.
    apps = np.where((day == 0) & (random.random(8000) < 0.9), "first", "second")
    rows = pd.DataFrame({"amount": amounts, "app": apps, "is_fraud": fraud * 1.0})
    model = train_here(table_of(rows[day == 0]), Choices(), CONCLUDE, 0)
    scores, flagged = np.full(8000, np.nan), np.zeros(8000, bool)
    caplog.set_level("INFO", "fraudlang")
    for today in (1, 2):
        scored, so_far = model.score(rows[day == today]), day <= today
        known = (day == 0) | flagged
        scores[day == today], flagged[day == today] = scored.scores, scored.flagged
        passed = so_far & (day > 0) & ~flagged
        said = np.where(flagged, scores, np.nan)
        review = Review(said[so_far], flagged[so_far], scores[passed], flagged[passed])
        table = table_of(rows.assign(is_fraud=np.where(passed, np.nan, fraud))[so_far])
        model = retrain(table, Choices(), model, review, known[so_far], CONCLUDE, 0)
    assert model.score(rows[day == 3]).scores.sum() == pytest.approx(
        chances[day == 3].sum(), rel=0.15
    )
    assert f"{passed.sum():,} rows have no verdict. " in caplog.text
    assert "not learned from" not in caplog.text


@pytest.mark.parametrize(
    ("judged", "frauds", "rate", "missed"),
    [(0, 0, 0.1, 50), (0, 0, 0.02, 20), (20, 20, 0.1, 31), (80, 80, 0.1, 0), (800, 65, 0.1, 75)],
    ids=[
        "no verdicts",
        "scores too high",
        "complaints",
        "more complaints than foretold",
        "a fair sample",
    ],
)
def test_how_many_frauds_the_unjudged_rows_hide(judged, frauds, rate, missed):
    chances = np.repeat([0, 0.1], 500)
    review = Review(np.full(judged, 0.05), np.zeros(judged, bool), chances, np.zeros(1000, bool))
    drawn = draw_missed(-np.arange(1000.0), np.arange(judged) < frauds, review, rate, 0)
    assert drawn.sum() == drawn[:500].sum() == missed


def test_scored_rows_need_no_weight_beside_a_weighted_file():
    rows = ROWS[~LATER].drop(columns=["when", "app"])
    known, fraud = KNOWN[~LATER], FRAUD[~LATER]
    rows["stands_for"] = np.where(known, np.where(fraud, 1, 10), np.nan)
    old = train_here(table_of(rows[known]), Choices(weight="stands_for"), CONCLUDE, 0)
    scored = old.score(rows)
    judged, passed = scored.flagged & ~known, ~scored.flagged & ~known
    said = np.where(judged, scored.scores, np.nan)
    review = Review(said, judged, scored.scores[passed], scored.flagged[passed])
    table = table_of(rows.assign(is_fraud=np.where(passed, np.nan, fraud)))
    new = retrain(table, Choices(), old, review, known, CONCLUDE, 0)
    assert new.decision.fraud_share == pytest.approx(old.decision.fraud_share)


def test_flipped_verdicts_are_worse(old):
    new = retrained(old, lambda flagged, _: flagged, flip=True)
    assert "as wrong verdicts would" in new.training["comparison"]["worse"]


def test_a_much_poorer_model_is_worse(old):
    new = retrained(old, lambda flagged, _: flagged | True, ignore=["amount", "channel"])
    assert "never saw" in new.training["comparison"]["worse"]
