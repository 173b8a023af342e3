"""The live queue in a cold start."""

from playwright.sync_api import expect

from tests.listings import SPANISH, column, write_csv
from tests.pool import HEADER, KNOWN, POOL, QUICK
from tests.service.test_queue_page import judge, opened


def test_suggested_records_follow_the_flagged_ones(serve, visit, workspace, tmp_path):
    file = write_csv(tmp_path / "pool.csv", [*KNOWN, *POOL], HEADER)
    model = workspace.train(file, tmp_path / "model", **QUICK)
    workspace.score([{"id": "flagged", "text": SPANISH}], model, source="site")
    first, second, third = column("select record_id from suggestions order by place limit 3")
    site = serve(model.folder)
    page = visit(site, "reviewer")
    expect(page.locator("#detail")).to_contain_text("another language")
    expect(page.locator("#counts")).to_contain_text("suggested")
    assert judge(page, "l") == "flagged"
    expect(page.locator(".notice.suggested")).to_be_visible()
    assert [judge(page, "f"), judge(page, "e"), opened(page)] == [first, second, third]
    assert column("select event_id from current_verdicts where label") == [first]

    lead = visit(site, "lead")
    expect(lead.locator("#list")).to_contain_text(second)
    assert opened(lead) == second
    workspace.train(None, model.folder, from_store=True)
    assert first not in column("select record_id from suggestions where place is not null")
