"""After `forget`, a person is in no table, view, page or model, however the team worked on them."""

import re

import pytest

from tests.faults.traces import relations_with
from tests.listings import SCAM
from tests.writers import KNOWN, text_by, texts

HERS = "quokka|wombat|7946.?0958"  # her account, address, pet word and phone
SIGNED = "Wombat! Write to quokka@example.com or call 020 7946 0958, my wombat."


def listings(account, writer, first, count, ending=""):
    return [
        {"id": row["id"], "description": row["text"] + ending, "seller": account}
        for row in texts(account, writer, first, count)
    ]


def every_page(lead, workspace, model, tmp_path):
    """Give what the site's pages are sent, and the exported report."""
    asked = [("queue", {}), ("queue/missed", {}), ("accounts", {}), ("rules", {}), ("team", {})]
    asked += [("model", {}), ("model/versions", {}), ("waves", {})]
    for row in workspace.sql("select source, event_id as id from events where account !~ 'known'"):
        asked += [(page, row) for page in ("record", "case", "similar")]
    asked += [("account", {"name": name}) for name in ("twin", "back", "again")]
    campaigns = workspace.sql("select distinct campaign as number from event_campaigns")
    asked += [("campaign", row) for row in campaigns if row["number"] is not None]
    answers = [lead.get(f"/site/{page}", params=query) for page, query in asked]
    answers += [lead.post("/site/search", json={"q": word}) for word in ("wire", "Honestly")]
    answers += [lead.post("/site/queue/next", json={}), lead.get("/v1/decisions")]
    assert [own.request.url.path for own in answers if own.status_code not in (200, 404)] == []
    pages = {str(own.request.url.path): "" for own in answers}
    for own in answers:
        pages[own.request.url.path] += own.text
    return pages | {"report": workspace.report(model, tmp_path / "report.html").read_text("utf-8")}


def pages_with(pages, pattern):
    return {name for name, page in pages.items() if re.search(pattern, page, re.IGNORECASE)}


@pytest.mark.parametrize("choice", [{"account": "quokka"}, {"contact": "quokka@example.com"}])
def test_nothing_of_a_banned_writer_is_left(serve, workspace, model_folder, tmp_path, choice):
    site = serve(model_folder, account="seller")
    lead = site.client("lead")

    def post(records):
        answer = lead.post("/v1/score?source=site", json={"records": records})
        return " ".join(own["reasons"] or "" for own in answer.raise_for_status().json()["records"])

    hers = listings("quokka", "ann", 0, 6, f" {SIGNED}")
    others = [row for name in KNOWN[1:] for row in listings(f"known-{name}", name, 0, 6)]
    post(hers + others)
    post([hers[0] | {"description": f"{text_by('ann', 0)} {SCAM} {SIGNED}"}])  # an edit
    note = {"source": "site", "id": hers[0]["id"], "note": "She says wombat."}
    lead.post("/site/queue/escalate", json=note).raise_for_status()
    lead.post("/v1/verdicts", json=note | {"label": "fraud"}).raise_for_status()
    workspace.label([{"account": f"known-{name}", "label": "banned"} for name in KNOWN[1:]])
    if "account" in choice:  # by contact, a verdict or a rule on her account would rightly stay
        workspace.label([{"account": "quokka", "label": "banned"}])
    else:
        workspace.label([{"id": row["id"], "label": "fraud"} for row in hers[1:]], source="site")
    workspace.add_rule("her", "review", **choice)
    # One account copies her, and one only writes like her.
    copy = {"id": "twin.1", "description": f"{text_by('ann', 0)} {SCAM}", "seller": "twin"}
    assert "quokka" in post([copy])
    back = listings("back", "ann", 100, 3)
    reasons = [row["reasons"] for row in workspace.score(back, model_folder, account="seller")]
    assert "written like the account 'quokka'" in reasons[-1]
    workspace.hands()
    held = pages_with(every_page(lead, workspace, model_folder, tmp_path), HERS)
    assert {"/site/record", "/site/case", "/site/campaign", "/v1/decisions", "report"} <= held
    held = relations_with(workspace, HERS)
    assert {"events", "decisions", "risk_terms", "account_links", "learned_pieces"} <= held

    assert workspace.forget(**choice) == len(hers)
    assert "quokka" not in post(listings("again", "ann", 200, 3))  # from what it had in memory
    assert pages_with(every_page(lead, workspace, model_folder, tmp_path), HERS) == set()
    assert relations_with(workspace, HERS) == set()
