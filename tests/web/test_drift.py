import numpy as np
import pandas as pd
import pytest

import fraudlang
from fraudlang import transactions
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.store.last_day import Histogram
from fraudlang.web.drift import EDGES, score_drift
from tests.listings import LABELS, TEXTS, write_csv
from tests.pages import contents
from tests.payments import payments, saved

DAY = pd.Timedelta(days=1)


def stream(count, share, seed):
    random = np.random.default_rng(seed)
    fraud = random.random(count) < share
    return fraud, np.where(fraud, random.beta(8, 1, count), random.beta(1, 400, count))


@pytest.mark.parametrize(
    ("count", "share", "verdict"),
    [(20_000, 0.002, "steady"), (20_000, 0.01, "drifted"), (60, 0.002, "steady")]
    + [(20, 0.5, "too few")],
)
def test_rare_fraud_that_multiplies_is_drift_and_chance_is_not(count, share, verdict):
    fraud, scores = stream(50_000, 0.002, 0)
    decision = Decision(HeldOut.of(fraud, scores), fraud.mean())
    for seed in range(1, 6):
        new = stream(count, share, seed)[1]
        counts = np.bincount(np.searchsorted(EDGES, new), minlength=len(EDGES) + 1)
        latest = Histogram(counts, (new > decision.threshold).sum(), new.sum())
        assert score_drift(decision, len(fraud), latest)["verdict"] == verdict


def test_rows_go_by_their_own_time_whenever_they_are_scored(store, payment_folder, tmp_path):
    steady = payments(600, days=1, seed=2)
    wave = steady.assign(channel="web", amount=steady.amount + 100, when=steady.when - 2 * DAY)
    transactions.score(saved(wave, tmp_path / "wave.csv"), payment_folder)
    assert contents(payment_folder, tmp_path)["score_drift"]["verdict"] == "drifted"
    transactions.score(saved(steady, tmp_path / "steady.csv"), payment_folder)
    transactions.score(tmp_path / "wave.csv", payment_folder)
    shown = contents(payment_folder, tmp_path)
    assert (shown["score_drift"]["verdict"], shown["score_drift"]["events"]) == ("steady", 600)
    period, end = shown["drift_period"], steady.when.max().tz_localize("UTC")
    assert period["sources"] == [["steady.csv", 600]]
    assert (pd.Timestamp(period["start"]), pd.Timestamp(period["end"])) == (end - DAY, end)


def test_rows_with_no_time_go_by_their_first_arrival(store, tmp_path):
    folder, rows = tmp_path / "model", payments().drop(columns="when")
    transactions.train(saved(rows, tmp_path / "past.csv"), folder)
    transactions.score(saved(rows[:70], tmp_path / "old.csv"), folder)
    fraudlang.sql("update scores set scored_at = scored_at - interval '2 days'", write=True)
    transactions.score(tmp_path / "old.csv", folder)
    transactions.score(saved(rows[:100], tmp_path / "all.csv"), folder)
    assert contents(folder, tmp_path)["drift_period"]["sources"] == [["all.csv", 30]]


def test_events_exported_again_stay_old_and_the_page_names_the_sources(
    store, model_folder, tmp_path, open_report
):
    rows = list(enumerate(TEXTS))
    fraudlang.score(write_csv(tmp_path / "old.csv", rows[:60]), model_folder)
    fraudlang.sql("update event_versions set stored_at = now() - interval '2 days'", write=True)
    fraudlang.score(write_csv(tmp_path / "all.csv", rows[:65]), model_folder)
    assert contents(model_folder, tmp_path)["word_drift"]["events"] == 5
    page = open_report(model_folder)
    page.keyboard.press("3")
    assert "From all.csv (5)." in page.get_by_text("The 24 hours from").inner_text()


def test_unseen_texts_of_the_same_kind_are_no_drift_and_new_words_are(store, tmp_path, open_report):
    rows = [(n, *pair) for n, pair in enumerate(zip(TEXTS, LABELS, strict=True))]
    past, new = rows[::3], [row[:2] for row in rows[1::3] + rows[2::3]]
    file = write_csv(tmp_path / "past.csv", past, ("id", "text", "label"))
    model = fraudlang.train(file, tmp_path / "m")
    fraudlang.score(write_csv(tmp_path / "new.csv", new), model)
    drift = contents(model, tmp_path)["word_drift"]
    assert drift["verdict"] == "steady"
    assert drift["unfamiliar"][1] == pytest.approx(drift["unfamiliar"][0], abs=0.05)

    jargon = "Airdrop staking validator memecoin ledger presale whitelist tokenomics."
    changed = [(id, f"{text[:60]} {jargon}") for id, text in new]
    fraudlang.score(write_csv(tmp_path / "new.csv", changed), model)
    drift = contents(model, tmp_path)["word_drift"]
    assert (drift["verdict"], drift["new_words"][0][0]) == ("drifted", "airdrop")
    assert "drifted" in open_report(model).inner_text("#tab-drift")
