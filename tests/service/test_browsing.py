import random
import re

import pytest
from playwright.sync_api import expect

from fraudlang.jobs import searching
from fraudlang.store import groups, search
from fraudlang.web.edits import text_changes
from tests.jobs.test_waves import PARCELS
from tests.listings import HONEST, NEW, SCAM, column

COPY = f"{SCAM} Write to <b>pets</b>@example.com and I will ship the puppy in a crate on"
DAYS = ("Monday", "Tuesday", "Friday", "Sunday")


def listing(id, description, seller="other"):
    return {"id": id, "description": description, "seller": seller}


@pytest.fixture
def score(workspace, model_folder):
    return lambda *rows: workspace.score(list(rows), model_folder, source="site", account="seller")


@pytest.fixture
def site(serve, workspace, model_folder, score):
    copies = [listing(f"c{n}", f"{COPY} {day}.", "a&b #1") for n, day in enumerate(DAYS)]
    score(listing("c0", f"{HONEST} On Monday.", "a&b #1"))
    score(*copies, *(listing(own["id"], own["description"]) for own in NEW))
    workspace.link(copies, source="site")
    workspace.label([{"id": "c1", "label": "legitimate"}], reviewer="ann")
    return serve(model_folder)


def verdicts():
    query = "select event_id || ' ' || label || ' ' || reviewer from current_verdicts"
    return sorted(column(f"{query} where account is null"))


def press(page, name):
    page.get_by_role("button", name=name).click()


def fits(page):
    return page.locator(".view").evaluate("view => view.scrollWidth <= view.clientWidth")


@pytest.mark.parametrize("width", [1280, 390])
def test_from_a_search_to_a_record_and_all_around_it(site, visit, width):
    page = visit(site, "reviewer", at="#search", width=width)
    page.get_by_role("searchbox").fill("CRATE on monday")
    page.keyboard.press("Enter")
    expect(page.locator("#results mark")).to_have_text("crate on Monday")
    expect(page.locator("#results")).to_contain_text("1 result in the whole store")
    page.get_by_role("link", name="c0").click()
    expect(page.locator(".edit .raw")).to_contain_text("<b>pets</b>")
    press(page, "Similar records")
    expect(page.locator(".related li").first).to_contain_text("similarity 0.9")
    assert fits(page)

    for link, shown in (
        ("a&b #1", "5 records"),
        ("Campaign 1 (", "judged legitimateby ann"),
        ("the earlier version", "This version has been replaced"),
        ("Case", "Version 2 of 2"),
    ):
        page.locator(".related, .edit").get_by_role("link", name=link).first.click()
        expect(page.locator(".view")).to_contain_text(shown)
        page.reload()
        expect(page.locator(".view")).to_contain_text(shown)
        assert fits(page)
        page.go_back()
    page.locator("button.mark.fraud").click()
    expect(page.locator(".standing")).to_contain_text("You judged it fraud")
    page.get_by_role("link", name="Accounts").click()
    expect(page.locator(".record-entry").first).to_contain_text("a&b #1")


def test_an_unfinished_search_says_how_far_it_got(site, visit, monkeypatch):
    monkeypatch.setattr(searching, "SECONDS", 0)
    monkeypatch.setattr(search, "STEP", 2)
    page = visit(site, "reviewer", at="#search?q=nowhere")
    expect(page.locator("#results")).to_contain_text("0 results so far, in 20 records: events back")
    while "whole store" not in page.locator("#results").inner_text():
        press(page, "Search further")
        expect(page.locator("#results")).to_contain_text(re.compile("further|whole store"))


def test_a_group_is_judged_as_it_was_shown(site, visit, workspace, score):
    page = visit(site, "reviewer", "bea", at="#campaign?number=1")
    status = page.locator("#status")
    press(page, "Judge as fraud")
    workspace.label([{"id": "c2", "label": "legitimate"}], reviewer="cem")
    press(page, "Judge 3")
    expect(status).to_contain_text("Nothing was stored: cem decided first")
    before = ["c1 false ann", "c2 false cem"]
    assert verdicts() == before

    page.get_by_role("link", name="a&b #1").first.click()
    expect(page.locator("#standing")).to_be_visible()
    expect(page.locator("li", has_text="edited since").get_by_role("checkbox")).not_to_be_checked()
    page.get_by_label("Include c1").check()
    press(page, "Judge as fraud")
    expect(page.locator(".members .question")).to_contain_text("It overturns 1 verdict (ann)")
    score(listing("late", f"{COPY} Saturday.", "a&b #1"))
    press(page, "Judge 3")
    expect(status).to_contain_text("3 records as fraud")
    assert verdicts() == ["c0 true bea", "c1 true bea", "c2 false cem", "c3 true bea"]
    expect(page.locator(".members")).to_contain_text("3 fraud")
    press(page, "Undo")
    expect(page.locator(".members")).to_contain_text("0 fraud, 2 legitimate")
    assert verdicts() == before

    press(page, "Ban…")
    expect(page.locator(".question").first).to_contain_text("at least 0.99")
    press(page, "Yes, ban")
    expect(page.locator("#standing")).to_contain_text("Banned by bea")
    assert score(listing("next", HONEST, "a&b #1"))[0]["risk"] >= 0.99
    press(page, "Undo")
    expect(page.locator("#standing")).to_contain_text("neither banned nor trusted")


def test_a_wave_keeps_its_address_and_leads_to_a_rule(serve, model_folder, visit, score):
    site = serve(model_folder)
    score(*(listing(own["id"], own["description"]) for own in NEW))
    score(*(listing(f"p{n}", text) for n, text in enumerate(PARCELS)))
    page = visit(site, "lead", at="#waves", width=390)
    page.get_by_role("link", name="parcel").click()
    expect(page.locator(".members h2")).to_have_text("6 records")
    press(page, "Judge as fraud")
    press(page, "Judge 6")
    expect(page.locator(".members")).to_contain_text("6 fraud")
    score(listing("p9", f"{PARCELS[0]} Hurry."))
    page.reload()
    expect(page.locator(".members")).to_contain_text("6 fraud, 0 legitimate, 0 with no verdict")
    page.get_by_role("link", name="Make a rule").click()
    expect(page.locator("#suggestions")).to_contain_text("customs")


def test_a_wave_goes_a_month_after_it_was_last_listed(serve, workspace, score):
    client = serve().client("reviewer")
    score(*(listing(own["id"], own["description"]) for own in NEW))
    score(*(listing(f"p{n}", text) for n, text in enumerate(PARCELS)))

    def listed_after(days):
        workspace.sql(
            f"update listed_waves set found_at = found_at - interval '{days}d'", write=True
        )
        return client.get("/site/waves").json()["waves"][0]["id"]

    first = listed_after(0)
    assert listed_after(20) == first
    score(listing("p9", f"{PARCELS[0]} Hurry."))
    grown = listed_after(20)
    assert client.get(f"/site/wave?id={first}").json()["total"] == 6
    assert listed_after(20) == grown
    assert "30 days" in client.get(f"/site/wave?id={first}").json()["detail"]
    assert column("select count(*) from listed_waves") == [1]


def test_large_groups_come_in_pages_and_large_stores_rank_suspects(site, workspace, monkeypatch):
    client = site.client("reviewer")
    everyone = client.get("/site/accounts").json()["accounts"]
    assert [own["account"] for own in everyone] == [own["account"] for own in workspace.accounts()]
    monkeypatch.setattr(groups, "PAGE", 3)
    monkeypatch.setattr(groups, "MOST_RANKED", 3)
    ranked = client.get("/site/accounts").json()
    assert (ranked["is_whole"], ranked["accounts"][0]) == (False, everyone[0])
    pages = [client.get(f"/site/campaign?number=1&page={n}").json()["members"] for n in (1, 2, 3)]
    assert sorted(own["id"] for page in pages for own in page) == ["c0", "c1", "c2", "c3"]
    gone = ("account?name=%00", "campaign?number=9", f"wave?id={'0' * 32}", "case?source=a&id=b")
    assert {client.get(f"/site/{path}").status_code for path in gone} == {404}
    wrong = ("campaign?number=1e99", "waves?since=soon", "waves?source=%00", "account?page=0")
    assert {client.get(f"/site/{path}").status_code for path in wrong} == {422}


def test_the_queue_leads_on_from_its_record(site, visit):
    page = visit(site, "reviewer", at="#queue")
    page.locator(".related").get_by_role("link", name="Case").click()
    expect(page.locator(".case")).to_contain_text("The risk, in log-odds")


def test_words_that_are_added_at_either_end_change_no_other():
    assert text_changes("pay me", "Do pay me now") == [
        ("added", "Do "),
        ("kept", "pay me"),
        ("added", " now"),
    ]


def test_changes_add_up_to_both_texts():
    draw = random.Random(0)
    for _ in range(300):
        old, new = ("".join(draw.choices("ab \n", k=draw.randrange(20))) for _ in range(2))
        passages = text_changes(old, new)
        assert "".join(words for fate, words in passages if fate != "added") == old
        assert "".join(words for fate, words in passages if fate != "removed") == new


def test_a_printed_case_names_no_other_record_or_account(serve, visit, workspace, model):
    def post(id, seller):
        record = {"id": id, "text": "Old piano, ring (202) 555-0143.", "seller": seller}
        workspace.score([record], model, source="site", account="seller")

    post("earlier", "o'brien")
    workspace.label([{"account": "o'brien", "label": "banned"}])
    post("mine", "sam")
    page = visit(serve(), "reviewer", at="#case?source=site&id=mine")
    expect(page.locator(".case")).to_contain_text("'earlier' of the banned account \"o'brien\"")
    page.emulate_media(media="print")
    printed = page.locator(".case").inner_text()
    assert "record of the banned account." in printed
    assert "earlier" not in printed.replace("earlier scores", "") and "brien" not in printed
