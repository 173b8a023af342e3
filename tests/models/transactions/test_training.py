from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.paysim_rows import paysim_batches
from fraudlang import FraudlangError, enron, transactions
from fraudlang.evaluation.calibration import log_odds
from fraudlang.evaluation.goals import Goal
from fraudlang.transactions import TransactionModel
from tests.payments import payments, saved


def names(model):
    return [feature.name for feature in model.design.features]


def test_reasons_are_the_planted_ones_and_add_up_to_the_score(payment_model):
    new = payments(seed=1)
    found = payment_model.score(pa.table(new))
    odds = found.bias + found.contributions.sum(axis=1)
    np.testing.assert_allclose(odds, payment_model.scorer.margins(found.values), atol=1e-9)
    np.testing.assert_allclose(odds, log_odds(found.scores), atol=1e-9)
    planted = ((new.amount > 80) & (new.channel == "web")).to_numpy()
    assert found.flagged[planted].mean() > 0.9 > 0.1 > found.flagged[~planted].mean()
    row = np.argmax(found.scores)
    said = found.table(pa.array(new.id.tolist()))["reasons"][row].as_py()
    assert f"amount is {new.amount[row]:g} ({found.contributions[row, 0]:+.2f})" in said
    assert "channel is web (+" in said


def test_the_same_data_and_seed_give_the_same_model_after_saving(payment_model, train, tmp_path):
    train(payments())
    assert TransactionModel.load(tmp_path / "m").version == payment_model.version
    assert payment_model.version in (tmp_path / "m" / "model-card.md").read_text()
    with pytest.raises(FraudlangError, match="fraudlang transactions score"):
        enron.EnronModel.load(tmp_path / "m")


def test_a_new_base_rate_is_a_new_version_of_the_same_fit(payment_model, tmp_path):
    decision = payment_model.decision.aimed(Goal(threshold=0.9), 0.01)
    replace(payment_model, decision=decision).save(tmp_path)
    aimed, batch = TransactionModel.load(tmp_path), pa.table(payments(50))
    assert aimed.version != payment_model.version
    assert aimed.history_name == payment_model.history_name
    moved = log_odds(aimed.score(batch).scores) - log_odds(payment_model.score(batch).scores)
    np.testing.assert_allclose(moved, decision.shift)


def test_ids_and_giveaways_are_left_out_and_named(train, caplog):
    table = payments(600)
    shuffled = np.random.default_rng(0).permutation(600)
    table = table.assign(
        scenario=table.is_fraud * (1 + shuffled % 3),
        outcome=np.where(table.is_fraud, "refunded", "settled"),
        disputed_on=table.when.where(table.is_fraud == 1),
        line=np.arange(600),
        receipt=shuffled,
        email=[f"{n}@example.com" for n in shuffled],
        fold=shuffled % 5,
    )
    with caplog.at_level("INFO", "fraudlang"):
        model = train(table)
    suspects = {"scenario", "outcome", "disputed_on", "line", "receipt", "email", "fold"}
    assert set(model.training["left_out"]) == suspects | {"terminal_id"}
    assert all(repr(name) in caplog.text for name in suspects)
    assert "terminal_id" in names(train(table, keep="terminal_id", ignore="age"))


def test_paysim_is_recognised_and_its_balances_are_opt_in(train):
    table = next(paysim_batches(40_000)).to_pandas()
    table = table[(table.isFraud == 1) | (table.index % 40 == 0)]
    assert names(train(table)) == ["type", "amount", "amount round", "hour of step"]
    assert "oldbalanceOrg" in names(train(table, balances=True))


def test_the_card_file_as_published_is_read(tmp_path):
    random = np.random.default_rng(0)
    lines = ['"Time","V1","V14","V28","Amount","Class"']
    for second in range(99_800, 100_200):
        first, *others = random.normal(size=4).round(3)
        time = "1e+05" if second == 100_000 else second
        lines.append(f'{time},{first},{",".join(map(str, others))},"{int(first + others[0] > 1)}"')
    (tmp_path / "card.csv").write_text("\n".join(lines))
    model = transactions.train(tmp_path / "card.csv", tmp_path / "m")
    assert (model.training["rows"], model.design.roles.time) == (400, "Time")


@pytest.mark.parametrize("weight", [1, 20])
def test_scores_on_new_rows_average_the_true_rate(train, weight):
    past, new = (
        payments(3000, seed=seed)
        .query("terminal_id >= 2")  # whose rate of fraud is steady
        .assign(stands_for=lambda rows: np.where(rows.is_fraud, 1, weight))
        for seed in (0, 1)
    )
    scores = train(past, weight="stands_for").score(pa.table(new)).scores
    true_rate = np.average(new.is_fraud, weights=new.stands_for)
    # With weights, the rate rests on a dozen legitimate rows among the frauds.
    doubt = 0.25 if weight == 1 else 0.6
    assert np.average(scores, weights=new.stands_for) == pytest.approx(true_rate, rel=doubt)


def test_blank_labels_are_not_legitimate(train):
    table = payments(400)
    table["is_fraud"] = table.is_fraud.map({0: "premium", 1: "Fraudster_event "})
    table.loc[:99, "is_fraud"] = ""
    with pytest.raises(FraudlangError, match=r"'premium' \(2\d\d\).*fraud='fraudster\*'"):
        train(table)
    assert train(table, fraud="fraudster*").training["rows"] == 300


def test_unclear_dates_are_refused_until_settled(train):
    table = payments(400, days=10)
    table["when"] = table.when.dt.strftime("%d/%m/%Y %H:%M")
    with pytest.raises(FraudlangError, match="'when'.*dates='day-first'"):
        train(table)
    assert "hour of when" in names(train(table, dates="day-first"))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(is_fraud=0), {}, "0 fraudulent and 300 legitimate"),
        (lambda t: t[:3], {}, "at least 5 of each"),
        (lambda t: t[:0], {}, "no rows"),
        (lambda t: t.drop(columns="is_fraud"), {}, "label="),
        (lambda t: t[["id", "is_fraud"]], {}, "No column is left"),
        (lambda t: t.drop(columns="when"), {"entity": "terminal_id"}, "time="),
        (lambda t: t.assign(when=range(300)), {"entity": "terminal_id"}, "time_unit="),
        (lambda t: t, {"time": "channel"}, "neither dates nor numbers"),
        (lambda t: t, {"entity": "termnal_id"}, "Did you mean 'terminal_id'"),
        (lambda t: t, {"entity": "is_fraud"}, "both label= and entity="),
        (lambda t: t, {"weight": "age"}, "no weight above 0"),
        (lambda t: t, {"train_from": "soon"}, "train_from= takes"),
        (lambda t: t, {"label_delay": -1}, "label_delay="),
    ],
)
def test_what_cannot_be_learned_from_is_explained(train, tmp_path, change, options, message):
    with pytest.raises(FraudlangError, match=message):
        train(change(payments(300)), **options)
    assert not (tmp_path / "m").exists()


def test_a_table_of_a_dozen_rows_still_trains(tmp_path):
    table = pd.DataFrame({"size": [3, 9, 1, 8, 2, 7, 4, 9, 2, 8, 1, 3], "label": [0, 1] * 6})
    model = transactions.train(saved(table, tmp_path / "few.csv"), tmp_path / "m")
    low, high = model.score(pa.table({"size": [1, 9]})).scores
    assert low < high
