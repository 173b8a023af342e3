"""What a team leaves in a store, beyond scores, and how a later version must find it."""

from fraudlang.jobs.users import identify
from tests.listings import HONEST, SCAM
from tests.payments import payments
from tests.writers import KNOWN, texts

_QUERIES = {
    "verdicts": "select source, event_id, account, label, reviewer, reason, note "
    "from verdict_history order by verdict_id",
    "decisions": "select source, id, model, score, risk, action, reasons from decisions "
    "order by 1, 2, 3, decided_at",
    "ties": "select id, kind, contribution, detail, other_id from risk_terms "
    "where other_id is not null order by 1, 2, 3",
    "campaigns": "select source, event_id, campaign from event_campaigns order by 1, 2, 3",
    "style": "select account, known_account, known_id, likelihood_ratio from account_links "
    "order by match_id",
    "edits": "select description, account from event_history where event_id = 'edited' order by 1",
    "rows": "select row_id, score, label from row_scores where source = 'cards' order by 1",
    "receipts": "select chosen_by, records from receipts",
}


def _score(workspace, folder, rows):
    sized = [row | {"size": len(row["text"])} for row in rows]
    return workspace.score(sized, folder / "pooled", source="site", account="seller")


def work(workspace, folder):
    """Use all that is stored, with the models in `folder`, and give a reviewer's secret."""
    secret = workspace.add_user("ann", "reviewer")
    workspace.add_user("gone", "app")
    workspace.revoke_user("gone")
    workspace.add_rule("picnics", "block", phrase="picnic")
    _score(workspace, folder, [row for name in KNOWN for row in texts(name, name, 0, 6)])
    for text in (HONEST, f"{SCAM} Write to fees@example.com."):
        _score(workspace, folder, [{"id": "edited", "text": text, "seller": "mallory"}])
    verdict = {"id": "edited", "label": "fraud", "reason": "chargeback", "note": "Twice."}
    workspace.label([verdict], source="site", reviewer="ann")
    workspace.label([{"account": name, "label": "banned"} for name in KNOWN])
    tied = {"id": "tied", "text": "A lamp. Write to fees@example.com.", "seller": "trudy"}
    _score(workspace, folder, [tied, tied | {"id": "forgotten"}, *texts("back", "ann")])
    workspace.forget("site", "forgotten")

    rows = payments()[-300:]
    workspace.score(rows, folder / "transactions", source="cards")
    workspace.label([{"id": rows.id.iloc[0], "label": "fraud"}], source="cards")
    return secret


def work_now(workspace, folder, secret):
    """Describe that work by commands and documented views."""
    found = {name: workspace.sql(query) for name, query in _QUERIES.items()}
    rules = [(rule["name"], rule["action"]) for rule in workspace.list_rules()]
    user = identify(workspace.store, secret, "secret")
    return found | {
        "accounts": [[row["account"], row["risk"]] for row in workspace.accounts()],
        "rules": list(map(list, rules)),
        "users": [user.name, user.role],
        "versions": [
            [row["version"], row["live"]] for row in workspace.versions(folder / "pooled")
        ],
    }


def assert_work_goes_on(workspace, folder):
    """The rule, the verdict and the bans must act on new records."""
    returned = {"id": "new", "text": "A desk. Write to fees@example.com.", "seller": "oscar"}
    rows = [{"id": "ruled", "text": HONEST, "seller": "pat"}, returned, *texts("again", "bob")]
    ruled, tied, *_, alike = _score(workspace, folder, rows)
    assert ruled["action"] == "block"
    assert "edited" in tied["reasons"]
    assert "written like the account 'bob'" in alike["reasons"]
