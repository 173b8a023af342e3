import numpy as np
import pytest

import fraudlang
from fraudlang import transactions
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.store.ranking import Histogram
from fraudlang.web.drift import EDGES, score_drift
from tests.listings import LABELS, TEXTS, write_csv
from tests.pages import contents
from tests.payments import payments, saved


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


def test_only_the_last_day_counts(store, payment_folder, tmp_path):
    steady = payments(600, seed=2)
    wave = steady.assign(channel="web", amount=steady.amount + 100)
    transactions.score(saved(wave, tmp_path / "wave.csv"), payment_folder)
    assert contents(payment_folder, tmp_path)["score_drift"]["verdict"] == "drifted"
    fraudlang.sql("update runs set started_at = started_at - interval '2 days'", write=True)
    transactions.score(saved(steady, tmp_path / "steady.csv"), payment_folder)
    drift = contents(payment_folder, tmp_path)["score_drift"]
    assert (drift["verdict"], drift["events"]) == ("steady", 600)


def test_unseen_texts_of_the_same_kind_are_no_drift_and_new_words_are(store, tmp_path):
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
