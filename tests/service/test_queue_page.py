"""The live queue in Chromium, against the real server."""

import pytest
from playwright.sync_api import expect

from fraudlang.jobs.users import revoke_user
from tests.listings import SCAM, column
from tests.web.test_browser import MARKUP


@pytest.fixture
def site(serve, workspace, model):
    texts = (f"{SCAM} {'Pay now. ' * number}" for number in range(6))
    rows = [{"id": f"ad-{number}", "text": text} for number, text in enumerate(texts)]
    workspace.score(rows, model, source="fleamarket")
    return serve()


def opened(page, other_than=None):
    """Wait for a record that can be judged, and give its id."""
    if other_than:
        expect(page.locator(".title h2")).not_to_have_text(other_than)
    page.wait_for_selector(".mark:enabled")
    return page.inner_text(".title h2")


def judge(page, key):
    id = opened(page)
    page.keyboard.press(key)
    opened(page, id)
    return id


def standing(workspace):
    rows = workspace.sql("select event_id, label, reviewer from current_verdicts")
    return {row["event_id"]: (row["label"], row["reviewer"]) for row in rows}


def test_two_reviewers_work_the_queue_by_keyboard(site, visit, workspace):
    ranked = [row["id"] for row in workspace.queue()]
    ann = visit(site, "reviewer", "ann")
    first = opened(ann)
    bob = visit(site, "reviewer", "bob")
    second = opened(bob)
    assert [first, second] == ranked[:2]
    expect(bob.locator("#list .holder")).to_have_text("with ann")

    ann.keyboard.type("rfalse sale\nnfull of lies\n")
    ann.focus("#source")
    ann.keyboard.type("flu")
    ann.keyboard.press("Escape")
    expect(ann.locator("#source")).to_have_value("fleamarket")
    assert (opened(ann), standing(workspace)) == (first, {})
    ann.keyboard.down("f")
    third = opened(ann, first)
    ann.keyboard.down("f")  # still held
    ann.keyboard.up("f")
    expect(ann.locator("#status")).to_contain_text(f"Stored: {first} is fraud.")
    assert workspace.sql("select event_id, reason, note from verdict_history") == [
        {"event_id": first, "reason": "false sale", "note": "full of lies"}
    ]
    ann.keyboard.press("u")
    assert (opened(ann, third), standing(workspace)) == (first, {})

    box = ann.locator(".mark.legitimate").bounding_box()
    ann.mouse.click(box["x"] + 9, box["y"] + 9)
    opened(ann, first)
    ann.mouse.down(click_count=2)  # the second half of a slow double click
    ann.mouse.up(click_count=2)
    assert judge(ann, "s") == third
    assert standing(workspace) == {first: (False, "ann")}

    bob.fill("[name=note]", MARKUP)
    bob.keyboard.press("Enter")
    assert (judge(bob, "e"), opened(bob)) == (second, third)
    lead = visit(site, "lead", width=390)
    assert opened(lead) == second
    assert MARKUP in lead.inner_text(".escalation")
    assert lead.eval_on_selector("#detail", "own => own.scrollWidth") <= 390
    ann.goto(f"{site.url}/#record?source=fleamarket&id={second}")
    expect(ann.locator(".escalation")).to_contain_text(MARKUP)
    lead.click(".mark.fraud")
    opened(lead, second)
    lead.click(".back")
    expect(lead.locator("#counts b")).to_have_text(["4", "0", "0"])
    expect(lead.locator(".missed")).to_contain_text("not enough spot checks yet")


def test_no_forgotten_record_and_no_revoked_user_holds_up_the_queue(site, visit, workspace):
    ann = visit(site, "reviewer", "ann")
    ann.clock.install()
    ann.reload()
    workspace.forget(id=(first := opened(ann)))
    assert judge(ann, "f") == first
    expect(ann.locator("#status")).to_have_text(
        f"Not stored: {first} has been forgotten meanwhile."
    )
    workspace.forget(id=(second := opened(ann)))
    ann.clock.fast_forward(16_000)
    expect(ann.locator("#detail")).to_contain_text(f"{second} has been forgotten")
    ann.keyboard.type("fg")
    third = opened(ann)
    assert standing(workspace) == {}

    revoke_user(workspace.store, "ann")
    lead = visit(site, "lead", width=390)
    assert opened(lead) == third
    expect(lead.locator("#tab-team")).to_be_in_viewport(ratio=1)


def test_a_lapsed_claim_and_a_colleague_who_decided_first(site, visit, workspace):
    ann = visit(site, "reviewer", "ann")
    ann.clock.install()
    ann.reload()
    id = opened(ann)
    workspace.sql("update claims set until = now() + interval '1 minute'", write=True)
    with ann.expect_response("**/renew"):
        ann.clock.fast_forward(61_000)
    assert column("select until > now() + interval '4 minutes' from claims") == [True]
    workspace.sql("update claims set until = now()", write=True)
    bob = visit(site, "reviewer", "bob")
    assert opened(bob) == id
    ann.clock.fast_forward(61_000)
    expect(ann.locator("#taken")).to_contain_text("bob has this record open")
    judge(bob, "l")
    for _ in range(2):
        ann.keyboard.press("f")
        expect(ann.locator(".trouble")).to_contain_text("bob judged it legitimate")
        assert standing(workspace) == {id: (False, "bob")}
    judge(ann, "o")
    bob.keyboard.press("u")
    expect(bob.locator("#status")).to_contain_text("judged since by ann")
    assert standing(workspace) == {id: (True, "ann")}
    ann.keyboard.press("u")
    expect(ann.locator(".standing")).to_contain_text("bob judged it legitimate")
    assert standing(workspace) == {id: (False, "bob")}


def test_the_page_says_when_a_verdict_is_not_stored(site, visit, workspace):
    page = visit(site, "reviewer", "ann")
    id = opened(page)

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    # One route for both, since a route that is added as another expires may be dropped with it.
    faults = []
    page.route("**/site/verdicts", lambda own: faults.pop()(own) if faults else own.continue_())
    for fault in (lambda route: route.abort(), lose_the_answer):
        faults.append(fault)
        page.keyboard.press("f")
        expect(page.locator(".trouble")).to_contain_text("Not stored")
        assert (opened(page), page.inner_text("#status")) == (id, "")
    judge(page, "f")
    second = judge(page, "l")
    assert column("select event_id from verdict_history order by verdict_id") == [id, second]

    page.route("**/undo", lose_the_answer, times=1)
    for said in ("Undo: Not stored", "taken back already"):
        page.keyboard.press("u")
        expect(page.locator("#status")).to_contain_text(said)
    opened(page)
    page.context.clear_cookies()
    page.keyboard.press("f")
    expect(page.locator(".trouble")).to_contain_text("Your session has ended")
    assert standing(workspace) == {id: (True, "ann")}
