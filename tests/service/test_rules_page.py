import pytest
from playwright.sync_api import expect

from fraudlang.store import samples
from tests.listings import HONEST, NEW, column
from tests.payments import payments

WAVE = [
    {"id": f"w{n}", "description": f"{own} Pay the crate deposit to <b>pets</b>@example.com now."}
    for n, own in enumerate(("Two puppies.", "A grey parrot.", "Kittens for free.", "A pony."))
]


@pytest.fixture
def site(serve, workspace, model_folder):
    others = [{"id": row["id"], "description": row["description"]} for row in NEW]
    honest = {"id": "h", "description": f"{HONEST} We pay the crate deposit for you."}
    workspace.score([*WAVE, honest, *others], model_folder, source="site")
    workspace.label([{"id": "w0", "label": "fraud"}, {"id": "h", "label": "legitimate"}])
    return serve(model_folder)


def wave_keys():
    return column("select event_key::text from events where event_id like 'w_'")


@pytest.mark.parametrize("width", [1280, 390])
def test_a_lead_turns_a_wave_into_a_rule(site, visit, workspace, model_folder, width):
    page = visit(site, "lead", "lena", at=f"#rules?keys={','.join(wave_keys())}", width=width)
    add = page.get_by_role("button", name="Add the rule")
    page.locator("#suggestions").get_by_role("button", name="email pets@example.com").click()
    expect(page.locator("#trial")).to_contain_text("hit 4 of 21 records")

    page.get_by_label("Kind").select_option("phrase")
    page.get_by_label("Condition").fill("crate deposit")
    expect(add).to_have_count(0)  # the test was of another rule
    page.keyboard.press("Enter")
    expect(page.locator("#trial tbody tr").first).to_contain_text("h sitelegitimate")
    page.get_by_label("Action").select_option("block")
    expect(page.get_by_role("alert")).to_contain_text("blocked 1 record known to be legitimate")
    assert page.locator(".view").evaluate("view => view.scrollWidth <= view.clientWidth")

    page.get_by_label("Name").fill("<i>crates</i>")
    page.get_by_label("Last day").fill("2099-01-31")
    add.click()
    expect(page.locator("#rule-list")).to_contain_text("<i>crates</i>")
    (rule,) = workspace.list_rules()
    assert (rule["author"], rule["until"], rule["action"]) == ("lena", "2099-01-31", "block")
    new = [{"id": "n", "description": "Hello. The crate deposit is due."}]
    assert workspace.score(new, model_folder, source="site")[0]["action"] == "block"

    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Yes, remove").click()
    expect(page.get_by_text("There are none yet.")).to_be_visible()
    assert workspace.list_rules() == []


def test_a_reviewer_tests_rules_and_changes_none(site, visit, workspace):
    workspace.add_rule("crates", "review", phrase="crate deposit", author="lena")
    page = visit(site, "reviewer", at="#rules?phrase=grey+parrot")
    expect(page.locator("#trial")).to_contain_text("hit 1 of 21")
    expect(page.get_by_role("button", name="Add the rule")).to_have_count(0)
    expect(page.get_by_role("button", name="Remove")).to_have_count(0)
    rule = {"name": "crates", "action": "allow", "conditions": {"phrase": ["a"]}}
    for path in ("add", "remove"):
        assert site.client("reviewer").post(f"/site/rules/{path}", json=rule).status_code == 403
    assert site.client("app").get("/site/rules").status_code == 403


def test_a_campaign_has_suggestions(site):
    (campaign,) = column("select campaign::text from event_campaigns where event_id = 'w1'")
    found = site.client("lead").post("/site/rules/suggest", json={"campaign": campaign}).json()
    assert {own["kind"] for own in found["conditions"]} == {"contact", "triple", "phrase"}
    assert [*found["conditions"][0].values()] == ["contact", "email pets@example.com", 4, 1, 0, 3]


def test_a_large_store_is_sampled_with_its_verdicts(site, workspace, payment_folder, monkeypatch):
    workspace.score(payments(40, seed=1).drop(columns="is_fraud"), payment_folder, source="pay")
    monkeypatch.setattr(samples, "LATEST", 10)

    def tried(**conditions):
        return site.client("lead").post("/site/rules/test", json={"conditions": conditions}).json()

    found = tried(phrase=["crate deposit"])
    assert (found["is_sample"], [hit["id"] for hit in found["hits"]]) == (True, ["h", "w0"])
    found = tried(where=["channel=web", "channel=shop", "channel=phone"])
    assert (found["records"], found["unjudged"]) == (12, 10)


def test_bad_rules_are_refused_with_a_reason(site):
    lead, rule = site.client("lead"), {"name": "a", "action": "block"}
    for path, body, reason in (
        ("test", {"conditions": {"triple": ["pay"]}}, "triple"),
        ("test", {"conditions": {"campaign": ["9" * 900]}}, "no campaign"),
        ("test", {"conditions": {"colour": ["red"]}}, "colour"),
        ("add", rule | {"conditions": {}}, "needs a condition"),
        ("add", rule | {"conditions": {"phrase": ["a"]}, "until": "2001-01-01"}, "has passed"),
        ("remove", {"name": "\0"}, "printable"),
        ("suggest", {"campaign": "\0"}, "no campaign"),
        ("suggest", {}, "either"),
    ):
        answer = lead.post(f"/site/rules/{path}", json=body)
        assert answer.status_code == 422 and reason in answer.json()["detail"]
    assert lead.post("/site/rules/suggest", json={"keys": []}).json()["conditions"] == []
    odd = {"conditions": {"account": ["a\0"], "where": ["b\0=%s"]}}
    assert lead.post("/site/rules/test", json=odd).json()["hits"] == []
