import pytest
from playwright.sync_api import expect

from tests.listings import SCAM, column
from tests.payments import people


@pytest.fixture
def site(serve, workspace, model_folder):
    records = [{"id": id, "description": f"{SCAM} {id}"} for id in "abcde"]
    workspace.score(records, model_folder, source="site")
    return serve(model_folder)


def judge(site, name, id, label):
    (seen,) = column(f"select max(verdict_id) from verdicts where record_id = '{id}'")
    body = {"label": label, "records": [{"source": "site", "id": id, "seen": seen}]}
    site.client("reviewer", name).post("/site/verdicts", json=body).raise_for_status()


def undo(site, name):
    client = site.client("reviewer", name)
    act = client.get("/site/verdicts/last").json()
    client.post("/site/verdicts/undo", json=act).raise_for_status()


def test_only_a_verdict_that_somebody_else_reversed_is_overturned(site, visit, workspace):
    for id in "abcde":
        judge(site, "ann", id, True)
    undo(site, "ann")  # e
    judge(site, "ann", "d", False)  # her own correction
    judge(site, "bob", "a", False)
    judge(site, "bob", "b", False)
    undo(site, "bob")  # so hers stands again
    lead = site.client("lead")
    assert [tuple(own.values()) for own in lead.get("/site/team").json()["reviewers"]] == [
        ("ann", 4, 3, 1),
        ("bob", 1, 0, 0),
    ]
    assert site.client("reviewer", "ann").get("/site/team").status_code == 403
    assert lead.get("/site/team?days=0").status_code == 422

    workspace.sql("update verdicts set given_at = given_at - interval '2 days'", write=True)
    page = visit(site, "lead", at="#team", width=390)
    expect(page.locator(".worded tbody tr")).to_contain_text(["a siteann: fraudbob: legitimate"])
    expect(page.get_by_text("not enough spot checks")).to_be_visible()
    assert page.locator(".view").evaluate("view => view.scrollWidth <= view.clientWidth")
    page.get_by_label("In the last").select_option("1")
    expect(page.get_by_text("No verdict was given")).to_be_visible()
    page.get_by_label("Record's id").fill("a")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.url}/#case?id=a")


def test_a_case_needs_its_source_only_if_the_id_is_in_several(site, visit, workspace, model_folder):
    workspace.score([{"id": "b", "description": SCAM}], model_folder, source="shop")
    page = visit(site, "lead", at="#team")
    for id, said in (("a", "Case of a in site"), ("b", "'shop', 'site'"), ("z", "No such record")):
        page.get_by_label("Record's id").fill(id)
        page.keyboard.press("Enter")
        expect(page.locator("#view-case")).to_contain_text(said)
        page.go_back()


def test_neither_a_person_of_interest_nor_a_ban_is_called_fraud(serve, visit, workspace, tmp_path):
    table = people()
    workspace.train(table, tmp_path / "people", kind="enron")
    workspace.score(table.drop(columns="poi"), tmp_path / "people", source="site", account="name")
    site, name = serve(), table.name[0]
    judge(site, "ann", name, False)
    judge(site, "bob", name, True)
    for reviewer, label in (("ann", "banned"), ("bob", "trusted")):
        site.client("reviewer", reviewer).post(
            "/v1/verdicts", json={"account": name, "label": label}
        )
    page = visit(site, "lead", at="#team")
    for said in ("Fraud or of interest", "bob: a person of interest", "ann: banned"):
        expect(page.locator("#view-team")).to_contain_text(said)
    page.goto(f"{site.url}/#rules?account={name}")
    expect(page.locator("#trial .chip")).to_have_text("a person of interest")
    expect(page.locator("#trial .stats")).to_contain_text("1fraud or of interest")
