"""Whole stories of a banned writer who comes back under a new account."""

import pickle
import time

import numpy as np
import pytest
from scipy.special import logit

import fraudlang
from fraudlang.decisions.style import style_weight
from fraudlang.linking.fellows import find_fellows
from fraudlang.scoring import writer_keeper
from fraudlang.scoring.known_writers import StoredWriters
from fraudlang.scoring.writer_keeper import WriterKeeper
from fraudlang.store.learned_writers import load_learning, save_learning
from tests.hard_cases.running import run
from tests.listings import column, parse_csv, write_csv
from tests.store.test_forgetting import holders
from tests.writers import KNOWN, text_by, texts

OLD = [f"{name}-zq" for name in KNOWN]


@pytest.fixture
def score(workspace, model):
    def post(rows, by=model):
        timed = {"time": "at"} if "at" in rows[0] else {}
        return workspace.score(rows, by, source="site", account="seller", **timed)

    return post


@pytest.fixture
def judge(workspace):
    return lambda label, *names: workspace.label([{"account": n, "label": label} for n in names])


@pytest.fixture
def stored(score):
    score([row for name in KNOWN for row in texts(f"{name}-zq", name, 0, 6, at="2024-03-01")])


@pytest.fixture
def banned(stored, judge):
    judge("banned", *OLD)


def linked(answers):
    return ["written like" in (own["reasons"] or "") for own in answers]


def test_a_banned_writer_is_recognised_by_an_exact_term(banned, score, workspace):
    back, other = score(texts("new", "ann"))[-1], score(texts("other", "stranger"))
    assert "3 texts of the account are written like the account 'ann-zq'" in back["reasons"]
    assert not any(linked(other))
    terms = {
        own["kind"]: own["contribution"]
        for own in workspace.sql("select * from risk_terms where id = 'new.102'")
    }
    assert logit(back["score"]) + sum(terms.values()) == pytest.approx(logit(back["risk"]))
    [link] = workspace.sql("select * from account_links where is_current")
    assert (link["account"], link["known_account"], link["texts"]) == ("new", "ann-zq", 3)
    assert terms["style"] == style_weight(link["likelihood_ratio"], len(KNOWN)) > 1
    [row] = [own for own in parse_csv(run("accounts").stdout) if own["account"] == "new"]
    assert "writes like the account ann-zq" in row["reasons"]
    assert " ".join(link["habits"][0]["other_example"].split()) in run("case", "new.102").stdout


def test_more_writers_make_the_same_ratio_weigh_less():
    assert style_weight(100, 10) > style_weight(100, 10_000) > 0
    assert style_weight(1e9, 3) == style_weight(1e12, 3)


def test_style_alone_never_blocks(banned, score, workspace, model, model_folder, tmp_path):
    [first] = score(texts("new", "bob", count=1))
    folder = model_folder.copy(tmp_path / "model")
    between = (first["score"] + first["risk"]) / 2
    workspace.set_threshold(folder, block=between)
    [again] = score(texts("new", "bob", count=1), folder)
    assert again["risk"] > between > again["score"] and again["action"] != "block"


def test_nothing_later_counts_whatever_the_order_of_rows(banned, score, monkeypatch):
    assert not any(linked(score(texts("early", "ann", at="2024-02-01"))))
    rows = texts("new", "stranger", count=1, at="2024-04-01")
    rows += [texts("new", "cy", n, 1, at=f"2024-04-0{n - 198}")[0] for n in range(200, 204)]
    whole = score(rows)
    assert linked(whole)[0] is False and "5 texts of" in whole[-1]["reasons"]
    monkeypatch.setattr("fraudlang.batches._BATCH_ITEMS", 1)
    assert score(rows[::-1])[::-1] == whole
    assert score(rows[:1]) == whole[:1]
    assert column("select event_id from account_links where is_current") == ["new.203"]


def test_evidence_adds_up_over_days_and_copies_count_once(banned, score):
    score(first := texts("new", "dee", count=1))
    assert "This text is" in score([first[0] | {"id": "again"}])[0]["reasons"]
    assert "2 texts of" in score(texts("new", "dee", 200, 1))[0]["reasons"]


def test_an_older_account_keeps_its_link_and_is_compared_now_and_then(banned, score):
    assert all(linked(score(texts("new", "eve", count=12))))
    assert all(linked(score(texts("new", "eve", 200, 2))))
    taken_over = score(texts("old", "ann", count=6) + texts("old", "flo", 200, 40))
    assert "'ann-zq'" in taken_over[5]["reasons"] and "'flo-zq'" in taken_over[-1]["reasons"]


def test_verdicts_on_an_account_outrank_its_style(banned, score, judge, workspace):
    assert all(linked(score(texts("good", "ann", count=1) + texts("fine", "bob", count=1))))
    judge("trusted", "good")
    workspace.label([{"id": "fine.100", "label": "legitimate"}])
    rows = texts("good", "ann", 200) + texts("fine", "bob", 200) + texts("cy-zq", "cy", 200)
    assert not any(linked(score(rows)))
    assert workspace.sql("select * from account_links") == []


def test_a_ban_counts_at_once_and_only_while_it_stands(stored, score, judge):
    assert not any(linked(score(texts("a", "ann"))))
    assert column("select count(*) from learned_writers") == [0]
    judge("banned", *OLD[1:])
    assert "'bob-zq'" in score(texts("b", "bob"))[-1]["reasons"]
    judge("banned", "ann-zq")
    assert "'ann-zq'" in score(texts("c", "ann", 200))[-1]["reasons"]
    judge("withdrawn", "ann-zq")
    assert set(column("select account from account_links")) == {"b"}
    assert "ann-zq" not in str(score(texts("d", "ann", 300)))


def test_a_confirmed_fraud_with_no_account_is_a_writer(stored, judge, workspace, model, tmp_path):
    judge("banned", *OLD[1:])
    # Her account stays unbanned, so one of its texts is drawn for the background.
    workspace.score([{"id": "F", "text": text_by("ann", 50, 20)}], model, source="site")
    workspace.label([{"id": "F", "label": "fraud"}])
    workspace.link(texts("new", "ann"), output := tmp_path / "links.csv", account="seller")
    assert {own["author"] for own in parse_csv(output.read_text())} == {"fraud F"}
    [*_, back] = workspace.score(texts("new", "ann"), model, source="site", account="seller")
    assert "written like confirmed fraud 'F'" in back["reasons"]


@pytest.mark.parametrize("timed", [True, False])
def test_a_seller_is_not_linked_to_whoever_pasted_their_texts(
    stored, score, judge, workspace, tmp_path, timed
):
    def on(day):
        return {"at": f"2024-04-0{day}"} if timed else {}

    score(own := texts("honest", "stranger", count=6, **on(1)))
    edits = {"seller": "paster", **on(2)}
    score([r | edits | {"id": f"p{r['id']}", "text": r["text"] + " Pay now."} for r in own])
    judge("banned", "paster", *OLD)
    rows = texts("honest", "stranger", 200, 6, **on(3)) + texts("new", "stranger", 300, 1, **on(3))
    assert linked(score(rows)) == [False] * 6 + [True]
    workspace.link(rows, output := tmp_path / "links.csv", account="seller")
    assert [r["verdict"] for r in parse_csv(output.read_text())] == ["copied"] * 6 + ["linked"]
    assert set(column("select account from account_links")) == {"new"}


def test_forgetting_leaves_no_name_or_phrase(banned, score, workspace):
    assert any(linked(score(texts("new", "eve"))))
    workspace.hands()
    assert {"style_matches", "scores", "learned_pieces"} <= set(holders("eve-zq"))
    workspace.forget(account="eve-zq")
    assert holders("eve-zq") == []
    assert "since forgotten" in workspace.case("new.102")[0]["decisions"][0]["reasons"]
    assert "eve-zq" not in str(score(texts("next", "eve", 200)))
    assert all(linked(score(texts("third", "flo"))))
    workspace.forget(id="third.100")  # which the later links quote
    assert column("select count(*) from style_matches where account = 'third'") == [0]


def test_another_process_need_not_learn_again(banned, score, model, monkeypatch):
    first = score(rows := texts("new", "ann"))
    monkeypatch.delattr(StoredWriters, "learn")
    assert fraudlang.score(rows, model, source="site", account="seller") == first


def test_what_is_stored_cannot_name_code_to_run(workspace):
    number = save_learning(workspace.store, [print], [])
    with workspace.store.begin() as connection, pytest.raises(pickle.UnpicklingError):
        load_learning(connection, number)
    workspace.sql("delete from learned_writers", write=True)


@pytest.mark.parametrize("quick", [0, 1000], ids=["in a process", "in a thread"])
def test_requests_go_on_while_writers_are_learned(banned, workspace, model, monkeypatch, quick):
    monkeypatch.setattr(writer_keeper, "_QUICK", quick)
    keeper, deadline, number = workspace.store.keeping(WriterKeeper), time.monotonic() + 60, 0

    def ask(rows):
        [answers] = workspace.answer([rows], model, "site", account="seller")
        return answers

    with keeper._updating:  # as if that took for ever
        assert not any(linked(ask(texts("first", "ann"))))
    while not keeper.writers and time.monotonic() < deadline:
        assert ask(texts("other", "stranger", number := number + 1, 1))[0]["action"]
        time.sleep(0.2)
    assert "'ann-zq'" in ask(texts("first", "ann", 200, 1))[0]["reasons"]


def test_hands_groups_accounts_before_any_is_banned(stored, score, workspace, judge):
    score(texts("twin", "ann", count=6))
    rows = parse_csv(run("hands").stdout)
    assert [(own["hand"], own["account"], own["closest"]) for own in rows] == [
        ("1", "ann-zq", "twin"),
        ("1", "twin", "ann-zq"),
    ]
    this, that = column("select habits -> 0 from hands order by account")
    assert this["example"] == that["other_example"] != that["example"]
    assert column("select account from accounts where reasons ~ 'hand with twin'") == ["ann-zq"]
    judge("trusted", "twin")
    assert workspace.sql("select * from hands") == [] == workspace.hands()


def test_hands_says_what_it_needs(workspace, score):
    with pytest.raises(fraudlang.FraudlangError, match="No stored text has an account"):
        workspace.hands()
    score(texts("only", "ann"))
    assert workspace.hands() == []
    with pytest.raises(fraudlang.FraudlangError, match="between 0 and 1"):
        workspace.hands(false_links=2)


def test_link_asks_the_store_and_draws_on_stored_texts(stored, score, judge, workspace, tmp_path):
    rows = texts("new", "ann", 200, 1) + texts("bob-zq", "bob", 200, 1) + texts("", "cy", 200, 1)
    rows += [{"id": "blank", "text": "", "seller": "new"}]
    file = write_csv(tmp_path / "new.csv", [own.values() for own in rows], rows[0])
    with pytest.raises(fraudlang.FraudlangError, match="no text of a banned account"):
        workspace.link(file, account="seller")
    score(texts("new", "ann"))
    judge("banned", *OLD)
    new, old, alone, blank = parse_csv(run("link", file, "--account", "seller").stdout)
    assert (new["author"], new["verdict"], blank["verdict"]) == ("ann-zq", "linked", "no text")
    assert old["author"] != "bob-zq" and alone["author"] == "cy-zq"
    assert column("select texts from account_links where account = 'new'") == [4]
    assert workspace.link(file).verdicts.keys() <= {"alone", "no text"}


def test_many_true_pairs_do_not_raise_the_bar():
    scores, twins = np.random.default_rng(0).normal(size=(300, 300)), np.arange(200)
    scores[twins, twins ^ 1] += 7
    found = find_fellows(scores, np.ones(300, bool), 0.01)
    assert sum(found.get(own) == own ^ 1 for own in range(200)) > 180
    assert sum(own >= 200 for own in found) <= 2
