"""What the store knew and what rules said, on the page in headless Chromium."""

import shutil

import numpy as np
import pytest

import fraudlang
from fraudlang.evaluation.calibration import log_odds
from tests.listings import HONEST, NEW_FILE, SCAM, column
from tests.pages import contents
from tests.payments import payments
from tests.web.test_browser import MARKUP, listed, press, texts

# The model sees no harm in it.
QUIET = (
    "Our garden club meets in the library on Saturday morning to swap seeds and cuttings. "
    "Bring a pot and stay for tea with the neighbours in the reading room afterwards."
)


def post(workspace, model, *records):
    rows = [dict(zip(("id", "text", "seller"), record, strict=True)) for record in records]
    return workspace.score(rows, model, source="site", account="seller")


def confirm(workspace, id):
    workspace.label([{"id": id, "label": "fraud"}], source="site")


def choose(page, id):
    page.locator("#list li").nth(listed(page).index(id)).click()


def amounts(page, selector):
    return [float(text.replace("−", "-")) for text in texts(page, f"{selector} .amount")]


def assert_adds_up_to(page, risk):
    *evidence, subtotal = amounts(page, ".ledger tbody:not(.known)")
    *terms, total = amounts(page, ".ledger .known")
    assert sum(evidence) == pytest.approx(subtotal)
    assert subtotal + sum(terms) == pytest.approx(total)
    assert total == pytest.approx(log_odds(risk), abs=0.0051)


def test_a_repost_of_a_confirmed_fraud_rises_by_its_risk(workspace, model, open_report):
    post(workspace, model, ("first", QUIET, "ann"))
    confirm(workspace, "first")
    repost, _ = post(workspace, model, ("repost", QUIET, "bob"), ("picnic", HONEST, "cy"))
    assert repost["score"] < model.threshold < repost["risk"]

    page = open_report(model, top=5)
    risk, score = f"{repost['risk']:.3f}", f"{repost['score']:.3f}".replace("0.000", "<0.001")
    assert listed(page) == ["repost", "picnic"]
    assert texts(page, "#list li:first-child .score > *") == [risk, "review", f"score {score}"]
    assert texts(page, "#list li:last-child .score > *")[1:] == ["pass"]
    assert page.inner_text(".title .note").startswith(f"Risk {risk} (score {score}), above")
    assert texts(page, ".reasons p") == [repost["reasons"]]
    assert_adds_up_to(page, repost["risk"])
    assert texts(page, ".tied > *") == ["first", "site"]
    page.click(".tied button")
    assert page.inner_text(".title h2") == "first"


def test_the_top_is_chosen_by_risk(workspace, model, tmp_path):
    post(workspace, model, ("first", QUIET, "ann"))
    confirm(workspace, "first")
    workspace.score(NEW_FILE, model)
    post(workspace, model, ("repost", QUIET, "bob"))
    waiting = [row["id"] for row in workspace.queue()]
    top = waiting[: waiting.index("repost") + 1]
    items = contents(model, tmp_path, top=len(top))["items"]
    assert [item["id"] for item in items if item["label"] is None] == top


def test_an_accounts_past_a_ban_and_a_verdict_are_terms(workspace, model, open_report):
    post(workspace, model, ("first", QUIET, "ann"), ("cleared", SCAM, "cy"))
    confirm(workspace, "first")
    workspace.label([{"id": "cleared", "label": "legitimate"}], source="site")
    workspace.label([{"account": "bob", "label": "fraud"}])
    records = ("next", HONEST, "ann"), ("banned", "Chess at noon.", "bob"), ("cleared", SCAM, "cy")
    terms = "The account's confirmed frauds", "The account is banned.", "A reviewer cleared"
    decided = post(workspace, model, *records)
    page = open_report(model)
    page.select_option("#filter", "All")
    for record, term in zip(decided, terms, strict=True):
        choose(page, record["id"])
        assert term in page.inner_text(".known")
        assert texts(page, ".title .action") == [record["action"]]
        assert_adds_up_to(page, record["risk"])


def test_rules_flag_records_with_a_low_score_or_none(workspace, model, open_report):
    workspace.add_rule("picnics", "review", phrase="picnic")
    workspace.add_rule("bob", "block", account="bob")
    workspace.add_rule("staff", "allow", account="cy")
    records = ("low", HONEST, "ann"), ("blank", "<p></p>", "bob"), ("allowed", SCAM, "cy")
    low, blank, *_ = post(workspace, model, *records, ("ignored", "<br>", "di"))
    page = open_report(model)
    assert listed(page) == ["blank", "low", "allowed"]
    assert texts(page, "#list .action") == ["block", "review", "pass"]
    assert "holds all 3" in page.inner_text("#extent")
    assert page.inner_text(".title .note") == f"No score ({blank['status']})."
    assert texts(page, ".reasons p, .raw, .ledger") == [blank["reasons"], "<p></p>"]
    press(page, "j")
    assert "Held for review, whatever the threshold" in page.inner_text(".title .note")
    assert texts(page, ".reasons p") == [low["reasons"]]
    page.select_option("#filter", "Blocked")
    assert listed(page) == ["blank"]
    assert "top 1 of 3" in open_report(model, top=1).inner_text("#extent")


def test_table_rows_go_on_to_their_risk(workspace, payment_folder, open_report):
    table = payments(60, seed=1).drop(columns="is_fraud").assign(payer=[*range(30)] * 2)
    options = {"source": "site", "account": "payer"}
    workspace.score(table[:30], payment_folder, **options)
    confirm(workspace, "00003")
    workspace.add_rule("seven", "block", account="7")
    later = table[30:].astype({"amount": object})
    later.loc[37, "amount"] = "plenty"
    decided = workspace.score(later, payment_folder, **options).set_index("id")
    assert np.isnan(decided.score["00037"])
    page = open_report(payment_folder)
    assert (listed(page)[0], texts(page, ".title .action")) == ("00037", ["block"])
    choose(page, "00033")
    assert "The account's confirmed frauds" in page.inner_text(".known")
    assert texts(page, ".reasons p") == [decided.reasons["00033"]]
    assert_adds_up_to(page, decided.risk["00033"])


def test_votes_become_log_odds_before_the_store_adds_to_them(workspace, vote_model, open_report):
    post(workspace, vote_model, ("first", QUIET, "ann"))
    confirm(workspace, "first")
    (repost,) = post(workspace, vote_model, ("repost", QUIET, "bob"))
    *terms, total = amounts(open_report(vote_model), ".known")
    assert terms[0] == pytest.approx(log_odds(repost["score"]), abs=0.01)
    assert sum(terms) == pytest.approx(total)
    assert total == pytest.approx(log_odds(repost["risk"]), abs=0.0051)


def test_a_score_of_one_still_adds_up_to_its_risk(workspace, model, open_report):
    post(workspace, model, ("sure", SCAM, "ann"))
    risk = 1 / (1 + np.exp(40 - log_odds(1.0)))
    workspace.sql(
        f"update scores set bias = 60, score = 1, store_risk = {risk}, "
        """terms = '[{"kind": "cleared", "contribution": -40, "detail": "Cleared."}]'""",
        write=True,
    )
    assert_adds_up_to(open_report(model), risk)


def test_the_action_follows_a_new_threshold(workspace, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "m")
    post(workspace, folder, ("picnic", HONEST, "ann"))
    workspace.set_threshold(folder, threshold=column("select score from event_scores")[0] / 2)
    assert [item["action"] for item in contents(folder, tmp_path)["items"]] == ["review"]


def test_ids_in_reasons_and_ties_stay_text(workspace, model, open_report):
    post(workspace, model, (MARKUP, QUIET, "ann"))
    confirm(workspace, MARKUP)
    post(workspace, model, ("repost", QUIET, "bob"))
    page = open_report(model)
    assert texts(page, ".tied button") == [MARKUP]
    assert MARKUP[:60] in page.inner_text(".reasons")
    assert (page.locator("img, [onload]").count(), page.locator("script").count()) == (0, 2)
    page.set_viewport_size({"width": 380, "height": 700})
    choose(page, "repost")
    assert page.eval_on_selector("#detail", "detail => detail.scrollWidth") <= 380


def test_a_store_that_knows_nothing_shows_scores_alone(store, model, open_report):
    fraudlang.score(NEW_FILE, model)
    page = open_report(model)
    assert page.inner_text(".title .note").startswith("Score ")
    assert set(texts(page, "#list .score small")) == {"flagged", "passed"}
    assert page.locator(".action, .reasons, .known").count() == 0
