import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fraudlang
from fraudlang import transactions
from tests.payments import payments, saved, stored_count

TABLE = payments(2500, days=60, seed=3)
DAY = (TABLE.when - TABLE.when.min().normalize()).dt.days
LATER = TABLE[DAY >= 48]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    file = saved(TABLE[DAY < 48], folder / "past.csv")
    transactions.train(file, folder / "model", entity="terminal_id", label_delay=3)
    return transactions.TransactionModel.load(folder / "model")


def test_whole_shuffled_and_day_by_day_agree(model, score, store):
    whole = score(LATER, model, store=False)
    days = [score(day, model) for _, day in LATER.groupby(DAY)]
    pd.testing.assert_frame_equal(pd.concat(days, ignore_index=True), whole, check_exact=True)
    again = score(LATER.sample(frac=1, random_state=0), model, "again.csv")
    assert again.sort_values("id").score.tolist() == whole.score.tolist()
    with_training_rows = score(TABLE, model, store=False)
    assert with_training_rows.score.tolist()[-len(whole) :] == whole.score.tolist()
    assert whole.flagged[(LATER.terminal_id < 2).to_numpy()].all()


def test_only_verdicts_older_than_the_delay_count(model):
    def scores(flipped):
        table = LATER.assign(is_fraud=LATER.is_fraud ^ flipped)
        return model.score(pa.table(table)).scores

    age = (LATER.when.max() - LATER.when).dt.total_seconds() / 86_400
    assert (scores(age <= 3) == scores(False)).all()
    assert (scores(age <= 5) != scores(False)).any()


def test_late_verdicts_and_corrections_reach_the_history(model, score, store, tmp_path):
    early, last = LATER[DAY[LATER.index] < 59], TABLE[DAY == 59]
    expected = score(LATER, model, store=False).score.tolist()[-len(last) :]
    score(early.drop(columns="is_fraud").assign(amount=1), model, "early.csv")
    assert score(last, model).score.tolist() != expected
    score(last, model, history=saved(early, tmp_path / "early.csv"))
    assert score(last, model).score.tolist() == expected


def test_a_gap_is_announced_and_a_timeless_row_has_a_status(model, score, caplog):
    table = TABLE[DAY == 59].reset_index(drop=True)
    table.loc[0, "when"] = None
    found = score(table, model, store=False)
    assert "--history FILE" in caplog.text
    assert np.isnan(found.score[0]) and "when is missing" in found.status[0]


def test_forgetting_takes_scores_and_history(model, score, store):
    score(LATER, model)
    assert fraudlang.forget(id=LATER.id.iloc[0]) == 1
    assert stored_count("row_score_history") == stored_count("row_history") == len(LATER) - 1
    assert fraudlang.forget("new.csv") == len(LATER) - 1
    assert stored_count("row_score_history") == stored_count("row_history") == 0
