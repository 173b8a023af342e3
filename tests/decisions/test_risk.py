"""Whole stories of what the store remembers: known fraud, accounts and actions."""

import random
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import fraudlang
from tests.listings import PAST, SCAM, TEXTS, column, parse_csv, run, write_csv
from tests.payments import payments

# The model finds nothing wrong with any of these.
CHOIR = (
    "Our choir rehearses in the old library on Thursday evenings, and new voices are welcome. "
    "Tea and music are provided, and the summer concert is in the park by the river."
)
WALK = "Join our guided walk along the canal, with a picnic lunch and a visit to the lock museum."
CHESS = "The chess club meets upstairs at the town hall, with boards and coaching for children."
PHONE = " Ring (202) 555-0143."


@pytest.fixture
def post(workspace, model):
    def score(id, text, seller="new", *, by=model, **more):
        record = {"id": id, "text": text, "seller": seller, **more}
        options = {"time": "at"} if "at" in more else {}
        return workspace.score([record], by, source="site", account="seller", **options)[0]

    return score


@pytest.fixture
def judge(workspace):
    return lambda label, **whom: workspace.label([{**whom, "label": label}], source="site")


@pytest.fixture
def confirmed(post, judge):
    assert post("F", CHOIR + PHONE, "crook")["action"] == "pass"
    judge("fraud", id="F")


@pytest.fixture
def blocking(workspace, model_folder, tmp_path):
    shutil.copytree(model_folder, folder := tmp_path / "model")
    return workspace.set_threshold(folder, block=0.7)


COMEBACKS = {
    "reposted": (CHOIR, "It copies"),
    "edited": (CHOIR.replace("Thursday", "Monday").replace("old", "new town"), "It copies"),
    "disguised": (CHOIR.replace("o", "\N{CYRILLIC SMALL LETTER O}").upper(), "It copies"),
    "spaced out": ("   ".join(map(" ".join, CHOIR.split())), "It copies"),
    "buried": (f"{WALK} {CHESS} {WALK}\n\n{CHOIR}\n\n{CHESS} {TEXTS[-1]}", "The passage “"),
    "same phone": (f"{WALK} Call +1 202-555-0143", "It shares the phone 2025550143"),
}


@pytest.mark.parametrize(("text", "reason"), COMEBACKS.values(), ids=COMEBACKS)
def test_a_confirmed_fraud_is_caught_when_it_returns(confirmed, post, workspace, text, reason):
    back = post("B", text)
    assert back["action"] == "review" and back["flagged"] and back["risk"] > back["score"]
    assert back["reasons"].startswith(reason) and "confirmed fraud 'F'" in back["reasons"]
    assert [(row["id"], row["reasons"]) for row in workspace.queue()] == [("B", back["reasons"])]


def test_other_records_keep_their_scores(confirmed, post):
    other = post("O", f"{WALK} Ring (702) 555-0143.")
    assert (other["risk"], other["action"], other["reasons"]) == (other["score"], "pass", None)


@pytest.mark.parametrize("undo", ["withdrawn", "legitimate", "forgotten"])
def test_a_verdict_that_is_undone_stops_counting(confirmed, post, judge, workspace, undo):
    assert post("B", CHOIR + PHONE, "second")["action"] == "review"
    workspace.forget(id="F") if undo == "forgotten" else judge(undo, id="F")
    assert post("C", CHOIR + PHONE, "third")["action"] == "pass"
    assert column("select action from decisions where id = 'B'") == ["review"]


def test_a_cleared_text_passes_for_its_own_account_alone(post, judge):
    assert post("A", SCAM, "bank")["action"] == "review"
    judge("legitimate", id="A")
    assert post("B", SCAM, "bank")["action"] == "pass"
    assert post("C", SCAM, "stranger")["action"] == "review"


def test_pasting_a_sellers_text_and_number_does_not_harm_them(post, judge, blocking):
    post("H", CHOIR + PHONE, "honest", by=blocking)
    post("F", CHOIR + PHONE, "crook", by=blocking)
    judge("fraud", id="F")
    assert post("H2", CHOIR + PHONE, "honest", by=blocking)["action"] == "pass"
    judge("banned", account="crook")
    assert post("H3", WALK + PHONE, "honest", by=blocking)["action"] == "pass"
    stranger = post("S", CHOIR + PHONE, "stranger", by=blocking)
    assert stranger["risk"] > 0.7 and stranger["action"] == "review"
    assert post("F2", CHOIR, "crook", by=blocking)["action"] == "block"


def test_only_rules_block_until_there_is_a_threshold(post, workspace, model_folder, blocking):
    assert post("A", SCAM, "a", by=model_folder)["action"] == "review"
    assert post("B", SCAM, "b", by=blocking)["action"] == "block"
    workspace.add_rule("walks", "block", phrase="guided walk")
    workspace.add_rule("bank", "allow", account="bank")
    blocked = post("C", WALK, "c", by=model_folder)
    assert blocked["action"] == "block" and "Rule 'walks'" in blocked["reasons"]
    assert post("D", SCAM, "bank", by=blocking)["action"] == "pass"
    assert sorted(row["id"] for row in workspace.queue()) == ["A", "B", "C"]


def test_the_terms_add_up_to_the_risk(confirmed, post):
    post("A", SCAM, "crook")
    back = post("B", CHOIR + PHONE, "crook")
    terms = fraudlang.sql("select kind, contribution from risk_terms where id = 'B'")
    assert {"copy", "contact", "account: confirmed frauds"} <= {term["kind"] for term in terms}
    total = logit(back["score"]) + sum(term["contribution"] for term in terms)
    assert total == pytest.approx(logit(back["risk"]), abs=1e-5)


def test_nothing_later_than_a_record_counts(post, judge):
    post("F", CHOIR + PHONE, "crook", at="2024-05-02")
    judge("fraud", id="F")
    before = post("A", CHOIR + PHONE, "crook", at="2024-05-01")
    assert before["risk"] == before["score"]
    after = post("B", WALK, "crook", at="2024-05-03")
    assert after["risk"] > after["score"]


def test_risks_do_not_depend_on_order_or_on_how_a_file_is_cut(workspace, model):
    draw = random.Random(0)
    days = pd.date_range("2024-01-01", periods=40).astype(str)
    sellers = [draw.choice("abcd") for _ in days]
    table = pd.DataFrame({"id": range(40), "text": TEXTS[:40], "seller": sellers, "at": days})

    def risks(*parts):
        options = {"source": "site", "account": "seller", "time": "at"}
        scored = pd.concat([workspace.score(part, model, **options) for part in parts]).sort_index()
        workspace.forget("site")
        assert (scored.risk != scored.score).sum() >= 36
        return scored.risk

    whole = risks(table)
    np.testing.assert_allclose(risks(table.sample(frac=1, random_state=0)), whole, atol=1e-6)
    np.testing.assert_allclose(risks(table[:15], table[15:]), whole, atol=1e-6)
    overlapping = risks(table[:15], table)
    np.testing.assert_allclose(overlapping, whole[overlapping.index], atol=1e-6)


def test_an_account_can_be_banned_or_trusted(confirmed, post, judge):
    judge("banned", account="bad")
    judge("trusted", account="good")
    assert post("A", WALK, "bad")["reasons"].startswith("The account is banned.")
    assert "banned account 'bad'" in post("B", WALK, "alias")["reasons"]
    assert post("C", CHOIR + PHONE, "good")["action"] == "pass"
    ranked = [row["account"] for row in parse_csv(run("accounts").stdout)]
    assert set(ranked[:2]) == {"bad", "crook"} and ranked[2:] == ["alias", "good"]
    judge("withdrawn", account="bad")
    assert post("D", CHESS, "bad")["action"] == post("E", WALK, "other")["action"] == "pass"


def test_the_weights_of_accounts_are_learned(workspace, tmp_path):
    table = (
        pd.DataFrame(PAST)
        .dropna(subset="label")
        .query("label != ''")
        .sample(frac=1, random_state=0)
    )
    table["at"] = pd.date_range("2024-01-01", periods=len(table), freq="2D")

    def weight_of_frauds(sellers):
        options = {"account": "seller", "time": "at", "without": "word2vec"}
        trained = workspace.train(
            table.assign(seller=sellers), tmp_path / str(sellers[0]), **options
        )
        return trained.training["account_weights"][0]

    assert weight_of_frauds(table.label.to_numpy()) > weight_of_frauds(np.arange(len(table)) % 2)


def test_a_fraudulent_listing_counts_against_payments(confirmed, workspace, tmp_path):
    cards = workspace.train(payments(), tmp_path / "cards", kind="transactions")
    rows = payments(3, seed=1).drop(columns="is_fraud").assign(amount=5, terminal_id=9)
    rows = rows.assign(buyer=["crook", "b", "c"], phone=["", "+1 202 555 0143", ""])
    scored = workspace.score(rows, cards, source="bank", account="buyer")
    assert list(scored.risk > scored.score) == [True, True, False]
    assert scored.action[1] == "review" and "confirmed fraud 'F'" in scored.reasons[1]
    workspace.add_rule("c", "block", account="c")
    assert workspace.score(rows, cards, source="bank", account="buyer").action[2] == "block"
    assert {row["account"]: row["records"] for row in workspace.accounts()}["crook"] == 2


def test_a_case_shows_each_decision_as_it_was_made(post, judge):
    post("B", CHOIR, "alias")
    post("F", WALK + PHONE, "alias")
    judge("fraud", id="F")
    judge("banned", account="alias")
    post("B", CHOIR, "alias")
    (version,) = fraudlang.case("B")
    assert [made["action"] for made in version["decisions"]] == ["pass", "review"]
    for made in version["decisions"]:
        total = sum(own["contribution"] for own in (*made["evidence"], *made["terms"]))
        assert total == pytest.approx(logit(made["risk"]), abs=1e-3)
    shown = run("case", "B").stdout
    assert "The account is banned." in shown and "account banned" in shown
    assert "nobody" in run("case", "nobody", status=1).stderr


def test_scoring_keeps_campaigns_current(post):
    for id, text in (("A", CHOIR), ("B", CHOIR + PHONE), ("C", WALK + PHONE), ("D", CHESS)):
        post(id, text, id)
    campaigns = fraudlang.sql("select event_id, campaign from event_campaigns order by 1")
    assert [row["event_id"] for row in campaigns] == ["A", "B", "C"]
    assert len({row["campaign"] for row in campaigns}) == 1


def test_an_ignored_contact_is_remembered(confirmed, post, workspace, tmp_path):
    file = write_csv(tmp_path / "other.csv", [(1, CHESS)])
    workspace.link(file, ignore=["202 555 0143"])
    assert post("A", WALK + PHONE, "a")["action"] == "pass"
    workspace.link(file, keep=["202 555 0143"])
    assert post("B", WALK + PHONE, "b")["action"] == "review"


def test_no_ids_forget_nothing(confirmed, workspace):
    with pytest.raises(fraudlang.FraudlangError):
        workspace.forget("site", id=[])
    assert column("select count(*) from events") == [1]


FOOTER = (
    " This advert is published on the community board under our terms of use, and the board "
    "takes no part in any dealings between its members, who should meet in a public place and "
    "report anything odd to the help desk on +44 20 7946 0111."
)


def test_the_sites_footer_and_help_number_tie_nothing(workspace, model, post, judge):
    honest = [row["description"] for row in PAST if row["label"] == "legitimate"]
    workspace.score([{"text": text + FOOTER} for text in honest[:40]], model, source="site")
    for number, text in enumerate([WALK, CHESS, CHOIR]):
        post(f"F{number}", text + FOOTER, f"crook {number}")
        judge("fraud", id=f"F{number}")
    later = workspace.score([{"text": text + FOOTER} for text in honest[40:]], model, source="site")
    assert later and [row["risk"] for row in later] == [row["score"] for row in later]
    assert "confirmed fraud 'F0'" in post("B", WALK + FOOTER)["reasons"]


def test_many_copies_of_a_scam_are_no_boilerplate(workspace, model, post, judge):
    copies = [{"id": n, "text": f"{CHOIR}{PHONE} Ask for {'x' * n}."} for n in range(1, 61)]
    assert not any(row["flagged"] for row in workspace.score(copies, model, source="site"))
    judge("fraud", id=1)
    assert post("B", CHOIR)["action"] == "review"


def test_a_picture_with_a_frauds_number_is_reviewed(confirmed, post, workspace):
    picture = post("P", "<img src=x>", phone="202 555 0143")
    assert (picture["score"], picture["action"]) == (None, "review")
    assert [row["id"] for row in workspace.queue()] == ["P"]


def test_a_tie_does_not_reach_a_block_through_the_other_kind(confirmed, post, workspace, tmp_path):
    cards = workspace.train(payments(), tmp_path / "cards", kind="transactions")
    assert post("V", WALK + PHONE, "victim")["action"] == "review"
    row = payments(1).drop(columns="is_fraud").assign(buyer="victim")
    workspace.score(row, cards, source="bank", account="buyer")
    assert column("select kind from risk_terms where source = 'bank'") == ["account: ties"]


def test_a_fraud_ends_an_earlier_trust(post, judge):
    judge("trusted", account="shop")
    post("A", CHOIR, "shop")
    judge("fraud", id="A")
    assert post("B", CHOIR, "shop")["action"] == "review"
    judge("trusted", account="shop")
    assert post("C", WALK, "shop")["action"] == "pass"


def test_a_ban_outlasts_an_allow_rule_but_not_its_withdrawal(post, judge, workspace):
    workspace.add_rule("walks", "allow", phrase="guided walk")
    judge("banned", account="bad")
    assert (posted := post("A", WALK, "bad"))["action"] == "review"
    judge("withdrawn", account="bad")
    assert [row["risk"] for row in workspace.accounts()] == [posted["score"]]
