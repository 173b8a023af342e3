import json

import numpy as np
import pytest

import fraudlang
from fraudlang import FraudlangError
from tests.corpora import labelled_file, messages
from tests.listings import column, parse_csv, run, write_csv


@pytest.fixture(scope="module")
def folder(shared_server, tmp_path_factory):
    """The text says nothing, while the price and the country each say something."""
    place, random = tmp_path_factory.mktemp("features"), np.random.default_rng(0)
    texts, fraud = messages(400, lures=0.03)
    prices = [f"${price:,.2f}" for price in np.exp(random.normal(6 + 1.5 * fraud))]
    countries = np.where(random.random(400) < 0.1 + 0.6 * fraud, "", "GB")
    file = labelled_file(place / "a.csv", texts, fraud, price=prices, country=countries)
    fraudlang.train(file, place / "m", feature=["Price", "country"])
    return place / "m"


def test_columns_enter_the_score_and_the_explanation(folder):
    assert fraudlang.TextModel.load(folder).validation["roc_auc"] > 0.85
    arguments = ("explain", "Hello.", "--model", folder, "--set", "price=9000")
    found = json.loads(run(*arguments, "--json").stdout)
    price, country = found["features"]
    assert price["contribution"] > 1
    assert (country["value"], country["contribution"]) == (None, 0)
    total = found["bias"] + price["contribution"] + found["sentences"][0]["contribution"]
    assert 1 / (1 + np.exp(-total)) == pytest.approx(found["score"])
    assert "column price: '9000'" in run(*arguments).stdout


def test_scoring_reads_columns_in_any_order_and_stores_their_evidence(store, folder, tmp_path):
    rows = [("GB", "$10", "Hi."), ("", "$9,000", "Hi."), ("Mars", "", "Hi."), ("GB", "ask", "Hi.")]
    file = write_csv(tmp_path / "a.csv", rows, ("COUNTRY", "price", "text"))
    cheap, dear, novel, odd = parse_csv(run("score", file, "--model", folder).stdout)
    assert float(cheap["score"]) < 0.2 < 0.8 < float(dear["score"])
    assert novel["status"] == "ok"
    assert (odd["score"], odd["status"]) == ("", "unreadable: column 'price' is not a number")
    gaps = column(
        "select ln(score / (1 - score)) - bias"
        " - (select sum(contribution) from sentence_scores s where s.event_key = e.event_key)"
        " - (select sum(contribution) from column_scores c where c.event_key = e.event_key)"
        " from event_scores e where score is not null"
    )
    assert gaps == pytest.approx([0, 0, 0], abs=1e-9)
    (stored,) = fraudlang.explain_stored(fraudlang.load_model(folder), "2")
    assert stored.score == pytest.approx(float(dear["score"]), abs=1e-5)


def test_a_missing_column_is_named(folder, tmp_path):
    with pytest.raises(FraudlangError, match="lacks columns .*'country'"):
        fraudlang.score(write_csv(tmp_path / "a.csv", [("Hi.", 1)], ("text", "price")), folder)


def test_problems_in_the_data_are_named_and_recorded(store, tmp_path):
    texts, fraud = messages(200)
    texts = [f"{text} REMOVED" if own else text for text, own in zip(texts, fraud, strict=True)]
    texts[fraud.argmin()] = texts[fraud.argmax()]
    file = labelled_file(tmp_path / "a.csv", texts, fraud, refund=np.where(fraud, "yes", ""))
    shown = run("train", file, "--model", tmp_path / "m", "--feature", "refund").stderr
    card = (tmp_path / "m/model-card.md").read_text()
    assert "'REMOVED' gives the label away" in shown and "both labels, such as" in shown
    assert "One word gives the label away" in card and "both labels. Check" in card
    for report in (shown, card):
        assert "Column 'refund' gives the label away" in report
        assert "2 events have the same text under both labels" in report
        assert "95% interval" in report


def test_a_split_by_time_never_learns_from_the_future(store, tmp_path):
    """Each day's frauds use words of their own, so only a split that mixes days can find them."""
    texts, fraud = messages(360, lures=0.03)
    days = np.arange(360) // 36
    marks = [messages(1, seed=day + 9)[0][0][:34] for day in days]
    texts = [
        f"{m} {t}" if own else f"{t} {t[:34]}"
        for t, m, own in zip(texts, marks, fraud, strict=True)
    ]
    file = labelled_file(tmp_path / "a.csv", texts, fraud, day=[f"2024-03-1{day}" for day in days])
    assert fraudlang.train(file, tmp_path / "m").validation["roc_auc"] > 0.95
    assert fraudlang.train(file, tmp_path / "m", time="day").validation["roc_auc"] < 0.75


def test_text_columns_may_mix_plain_text_and_html(model, store, tmp_path):
    rows = [("Jazz night", "<p>Doors open at <b>nine</b></p>", "Bring a friend")]
    file = write_csv(tmp_path / "a.csv", rows, ("title", "body", "note"))
    fraudlang.score(file, model, text=["title", "body", "note"])
    sentences = column("select sentence from sentence_scores order by sentence_number")
    assert sentences == ["Jazz night", "Doors open at nine", "Bring a friend"]
