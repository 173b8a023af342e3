"""The live queue in a cold start."""

from playwright.sync_api import expect

from tests.listings import SPANISH, column, write_csv
from tests.pool import HEADER, KNOWN, POOL, QUICK


def test_suggested_records_follow_the_flagged_ones(serve, visit, workspace, tmp_path):
    file = write_csv(tmp_path / "pool.csv", [*KNOWN, *POOL], HEADER)
    model = workspace.train(file, tmp_path / "model", **QUICK)
    workspace.score([{"id": "flagged", "text": SPANISH}], model, source="site")
    first, second, third = column("select record_id from suggestions order by place limit 3")
    site = serve(model.folder)
    page = visit(site, "reviewer")
    expect(page.locator("#detail")).to_contain_text("another language")
    expect(page.locator("#counts")).to_contain_text("suggested")
    for key, id in (("l", first), ("f", second), ("e", third)):
        page.keyboard.press(key)
        expect(page.locator("#detail").get_by_text(id, exact=True).first).to_be_visible()
        expect(page.locator(".notice.suggested")).to_be_visible()
    assert column("select event_id from current_verdicts where label") == [first]

    lead = visit(site, "lead")
    expect(lead.locator("#list")).to_contain_text(second)
    expect(lead.locator("#detail").get_by_text(second, exact=True).first).to_be_visible()
    workspace.train(None, model.folder, from_store=True)
    assert first not in column("select record_id from suggestions where place is not null")
