"""The page itself, in headless Chromium."""

import json

import pytest

import fraudlang
from fraudlang import enron, transactions
from fraudlang.evaluation.goals import Goal
from tests.listings import HONEST, NEW_FILE, SCAM, column, write_csv
from tests.pages import attribute, link
from tests.payments import payments, people, saved

MARKUP = "</script><!--<img src=x onerror=alert(1)><svg onload=alert(2)>$data"


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed(page):
    return texts(page, "#list .id")


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def assert_adds_up(page):
    *terms, total = (float(text.replace("−", "-")) for text in texts(page, ".ledger .amount"))
    assert len(terms) > 1
    assert sum(terms) == pytest.approx(total)


def test_search_filter_and_keys(store, model, open_report):
    fraudlang.score(NEW_FILE, model)
    page = open_report(model, top=10)
    ranked = column("select event_id from event_scores order by score desc limit 10")
    assert listed(page) == ranked
    assert "top 10 of 16" in page.inner_text("#extent")
    press(page, ["j", "ArrowDown", "k"])
    assert page.inner_text(".title h2") == ranked[1]
    assert_adds_up(page)
    assert "obj" in texts(page, ".arcs .relation")

    press(page, "/")
    page.keyboard.type("FEE gift")
    assert (listed(page), page.inner_text(".title h2")) == (["new-11"], "new-11")
    page.fill("#search", "")
    page.select_option("#filter", "Flagged, to do")
    assert listed(page) == ranked[: len(column("select 1 from event_scores where flagged"))]


def test_a_record_has_its_own_address_and_an_exact_id_comes_first(workspace, model, open_report):
    rows = [("1329", f"{SCAM} Call 552."), ("5520", SCAM), ("552", HONEST)]
    workspace.score([{"id": id, "text": text} for id, text in rows], model, source="a&b")
    page = open_report(model)
    first, second, _ = listed(page)
    page.click("#list li >> nth=1")
    page.click("#list li >> nth=2")
    page.reload()
    assert page.inner_text(".title h2") == "552"
    for id in (second, first):
        page.go_back()
        page.wait_for_selector(f".title h2 :text-is('{id}')")
    press(page, ["/", *"552", "Enter", *"flus"])
    assert (listed(page)[0], len(listed(page))) == ("552", 3)
    assert page.inner_text(".title h2") == "552"
    assert (page.locator(".mark").count(), page.evaluate("localStorage.length")) == (0, 0)
    page.evaluate("location.hash = '#queue?id=7'")
    page.wait_for_selector("text=This file does not hold the record 7.")


def test_label_reads_the_files_that_old_reports_saved(workspace, model, payment_folder, tmp_path):
    workspace.score([{"id": "=1+1", "text": SCAM}], model, source="=s")
    workspace.score(payments(300, seed=1), payment_folder, source="bank")
    (text,) = column("select event_key::text from event_scores")
    query = "select record_id, content_of(key) from scores where not is_text limit 1"
    id, content = workspace.sql(query)[0].values()
    (tmp_path / "verdicts.csv").write_text(
        "source,id,label,key,time\n"
        f"'=s,'=1+1,fraud,{text},2025-03-04T09:30:00.000Z\n"
        f"bank,{id},legitimate,row:{content},\n"
    )
    assert workspace.label(tmp_path / "verdicts.csv").new == 2
    stored = workspace.sql("select event_id, label from current_verdicts")
    assert dict(row.values() for row in stored) == {"=1+1": True, id: False}


def test_hostile_text_stays_text(store, model, open_report, tmp_path):
    text = f"😀 𝐏𝐚𝐲 the\0 fee\u202e now. {MARKUP.replace('<', '&lt;')} W\u200bire it."
    file = write_csv(tmp_path / "a.csv", [(MARKUP, text, MARKUP)], ("id", "text", MARKUP))
    fraudlang.score(file, model, source=MARKUP)
    page = open_report(model)
    assert listed(page) == texts(page, ".fields dd")[:1] == [MARKUP]
    assert (page.locator("img, [onload]").count(), page.locator("script").count()) == (0, 2)
    assert {"𝐏𝐚𝐲", "W[U+200B]ire"} <= set(texts(page, ".ledger .word"))
    assert "\u202e" not in page.inner_text("main")
    page.fill("#search", "pay wire")
    assert len(listed(page)) == 1


def test_the_policy_stops_a_fetch_that_slipped_in(store, model, browser, tmp_path):
    page = browser.new_page()
    page.goto(fraudlang.report(model, tmp_path / "a.html").as_uri())
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    assert "scored nothing yet" in page.inner_text(".notice")
    assert page.is_visible("#view-model")


def test_kinds_of_link_are_kept_apart(store, model, open_report, tmp_path):
    rows = [("a", SCAM), *((id, f"{HONEST} {id}") for id in "bcde")]
    fraudlang.score(write_csv(tmp_path / "a.csv", rows), model)
    # Scoring has joined the near-duplicates. Only the links below are wanted.
    fraudlang.sql("delete from campaign_ties; delete from campaign_members", write=True)
    link("a", "b", "wording", "most of it")
    link("c", "a", "contact", "pay@desk.example")
    attribute("a", "d", "Robin", "linked")
    attribute("e", "d", "Innocent", "none of these")
    fraudlang.label(write_csv(tmp_path / "v.csv", [("c", "fraud")], ("id", "label")))
    members = "select event_key, 7, 0 from events where event_id < 'd'"
    fraudlang.sql(f"insert into campaign_members {members}", write=True)
    page = open_report(model)
    assert "One of 3 in campaign 7, 1 of them confirmed" in page.inner_text(".campaign")
    for kind, other in (("wording", "b"), ("contact", "c"), ("style", "d")):
        assert texts(page, f".links.{kind} button") == [other]
    assert "confirmed fraud" in page.inner_text(".links.contact")
    assert "Robin: this style is 1,200 times" in page.inner_text(".links.style")
    assert "a lead, and no proof" in page.inner_text("#detail")
    assert "Innocent" not in page.content()
    page.click(".links.contact button")
    assert page.inner_text(".title h2") == "c"


def test_votes_are_not_shown_as_a_sum_or_as_calibrated(store, vote_model, open_report):
    fraudlang.score(NEW_FILE, vote_model)
    page = open_report(vote_model)
    *shares, score = map(float, texts(page, ".ledger .amount"))
    (best,) = column("select max(score) from event_scores")
    assert max(shares) == score == pytest.approx(best, abs=0.001)
    assert "Calibration" not in texts(page, "h2")


def test_transactions_and_the_cost_of_thresholds(store, payment_folder, open_report, tmp_path):
    transactions.score(saved(payments(300, seed=1), tmp_path / "new.csv"), payment_folder)
    page = open_report(payment_folder)
    assert_adds_up(page)
    first = listed(page)[0]
    fraudlang.label([{"id": first, "label": "legitimate"}])
    page = open_report(payment_folder)
    assert first not in listed(page)

    press(page, "2")
    page.wait_for_selector(".confusion")
    model = fraudlang.load_model(payment_folder)
    assert texts(page, ".confusion b")[0] == f"{model.validation['true_positives']:.0f}"
    page.locator("[type=range]").fill("30")
    aimed = float(page.inner_text(".outcome .command").split()[-1])
    share = model.decision.aimed(Goal(threshold=aimed)).expectation()["review_share"]
    assert "per 1,000 transactions" in page.inner_text("#view-model")
    assert int(texts(page, ".outcome b")[1].split()[0]) == pytest.approx(1000 * share, abs=1.5)


def test_people_and_a_comparison_on_a_narrow_screen(store, open_report, tmp_path):
    file = saved(people(), tmp_path / "people.csv")
    model = enron.train(file, tmp_path / "m", leaky_mail=True)  # more features than are shown
    enron.score(file, model)
    comparison = enron.compare(file, splits=2, models=["naive_bayes"])
    (tmp_path / "c.json").write_text(json.dumps(comparison), "utf-16")
    page = open_report(model, compare=tmp_path / "c.json")
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.is_hidden("#detail")
    page.click("#list li >> nth=1")
    assert page.is_hidden("#list")
    assert_adds_up(page)
    page.click("text=/Show \\d+ more/")
    assert len(texts(page, ".ledger .column")) == len(model.design.features)
    assert_adds_up(page)
    for name in ("queue", "model", "drift", "compare"):
        page.click(f"#tab-{name}")
        page.wait_for_selector(f"#view-{name}")
        assert page.eval_on_selector(f"#view-{name}", "view => view.scrollWidth") <= 380
        if name == "model":
            assert "fraud" not in page.inner_text("#view-model").lower().replace("fraudlang", "")
    page.select_option("#view-compare select", "f1")
    scores = sorted((figures["f1"] for figures in comparison["models"].values()), reverse=True)
    assert texts(page, ".compared td b") == [f"{score:.3f}" for score in scores]
