import time

from playwright.sync_api import expect

from tests.service.test_browsing import fits
from tests.writers import KNOWN, texts


def test_a_ban_reaches_the_service_and_the_accounts_page(serve, visit, workspace, model_folder):
    site, names = serve(model_folder, account="seller"), {own: f"<i>{own}" for own in KNOWN}
    app = site.client("app")

    def post(rows):
        return app.post("/v1/score", json={"records": rows}).json()["records"][-1]["reasons"] or ""

    post([row for own, name in names.items() for row in texts(name, own, 0, 6)])
    bans = [{"account": name, "label": "banned"} for name in names.values()]
    app.post("/v1/verdicts", json={"verdicts": bans}).raise_for_status()
    deadline = time.monotonic() + 30
    while "written like the account '<i>ann'" not in post(texts("new", "ann", count=5)):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    workspace.hands()

    page = visit(site, "reviewer", at="#account?name=new", width=390)
    expect(page.locator(".style-link")).to_contain_text("By 5 texts, it writes like <i>ann")
    [link] = workspace.sql("select habits from account_links where is_current")
    phrases = [link["habits"][0][side] for side in ("example", "other_example")]
    expect(page.locator(".style-link tbody tr").first.locator("td")).to_have_text(phrases)
    expect(page.locator(".same-hand")).to_contain_text("<i>ann (banned)")
    expect(page.locator(".style-link")).to_contain_text("in under 1% of others' texts")
    assert fits(page)
    page.locator(".same-hand").get_by_role("link", name="<i>ann").click()
    expect(page.locator(".same-hand").get_by_role("link")).to_have_text("new")
    page.goto(f"{site.url}/#case?id=new.104")
    expect(page.locator(".case .habits")).to_contain_text(phrases[1])
    workspace.sql("update style_matches set is_current = false where hand is null", write=True)
    page.goto(f"{site.url}/#account?name=new")
    expect(page.locator(".style-link")).to_contain_text("Once seemed to write like")
