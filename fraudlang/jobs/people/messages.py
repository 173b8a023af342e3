"""Score a mailbox, and keep each author's riskiest messages."""

from collections import defaultdict
from typing import Any

from fraudlang.io.reading.columns import first_column
from fraudlang.io.reading.correspondence.mailbox import Mailbox
from fraudlang.jobs.scoring import score
from fraudlang.models.model import Model
from fraudlang.store.connection import Store

COLUMNS = {"flagged": int, "highest_score": float, "riskiest": str}
UNSCORED = {"flagged": 0, "highest_score": None, "riskiest": ""}
_SHOWN = 3
_LONGEST_QUOTE = 120


def riskiest_messages(
    store: Store, mailbox: Mailbox, model: Model, text: Any
) -> dict[str, dict[str, Any]]:
    """Give `COLUMNS` for each author with a scored message. Nothing is stored."""
    batches = list[Any]()
    id = first_column(mailbox.table.column_names, ("id", "message_id"))
    score(store, mailbox.table, model, None, batches.append, False, store=False, text=text, id=id)
    scored = (row for batch in batches for row in batch.to_pylist())
    by_author = defaultdict(list)
    for envelope, count, row in zip(mailbox.envelopes, mailbox.counts, scored, strict=True):
        if count and row["score"] is not None:
            by_author[envelope.author(mailbox.lists)].append(row | {"count": count})
    return {author: _summed(rows) for author, rows in by_author.items()}


def _summed(rows: list[dict[str, Any]]) -> dict[str, Any]:
    rows.sort(key=lambda row: -row["score"])
    shown = (
        f"{row['id']} ({row['score']:.3f}): {(row['top_sentence'] or '')[:_LONGEST_QUOTE]}"
        for row in rows[:_SHOWN]
    )
    return {
        "flagged": sum(row["count"] for row in rows if row["flagged"]),
        "highest_score": rows[0]["score"],
        "riskiest": " | ".join(" ".join(each.split()) for each in shown),
    }
