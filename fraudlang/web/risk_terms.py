"""Lay out the steps from a record's score to its risk."""

from sqlalchemy import Row

from fraudlang.evaluation.calibration import log_odds
from fraudlang.web.items import Json, cut, rounded_to_add_up

_ACCOUNT_TERMS = {
    "account: confirmed frauds": "The account's confirmed frauds",
    "account: cleared records": "The account's cleared records",
    "account: earlier scores": "The account's earlier scores",
    "account: other kind": "The account's flagged records of another kind",
    "account: ties": "The account's contacts that a fraud has too",
    "account: trusted": "The account is trusted",
}
_LONGEST_DETAIL = 600


def risk_terms(row: Row, total: float | None) -> list[Json]:
    """List the log-odds that lead from the evidence's rounded `total` to the risk.

    Votes have no total, so their list begins with the score's own log-odds.
    """
    terms = [
        {"text": _ACCOUNT_TERMS.get(kind, kind), "amount": amount}
        for kind, amount in row.account_terms or ()
    ]
    terms += map(_finding, row.terms or ())
    if row.score is None or not terms:
        return []
    start = float(log_odds(row.score))
    if total is None:
        terms.insert(0, {"text": "The score as log-odds", "amount": start})
        start = total = 0
    elif abs(start - total) > 0.006:
        # Risk starts from the stored probability, which cannot hold log-odds over about 36.
        terms.insert(0, {"text": "Lost as the score nears certainty", "amount": start - total})
        start = total
    exact = [term["amount"] for term in terms]
    amounts = rounded_to_add_up(exact, start + sum(exact) - total)
    return [term | {"amount": amount} for term, amount in zip(terms, amounts, strict=True)]


def _finding(term: Json) -> Json:
    tied = {name: term.get(name) for name in ("source", "id", "key")}
    return {
        "text": cut(term.get("detail") or term["kind"], _LONGEST_DETAIL),
        "amount": term["contribution"],
        "tied": tied if tied["id"] is not None else None,
    }
