"""What every entry of the queue has, whether it is a text event or a table row."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
from sqlalchemy import Row

Json = dict[str, Any]

_MOST_FIELDS, _LONGEST_CELL, _LONGEST_REASONS = 60, 300, 5000
LONGEST_HEADLINE = 200


def queue_item(row: Row, fields: Mapping[str, str] | None, version: object) -> Json:
    cells = [(name, value) for name, value in (fields or {}).items() if value.strip()]
    return {
        "source": row.source,
        "id": row.id,
        "key": row.key,
        # The browser keeps marks under this name, which tells nothing about the event.
        "mark": sha256(f"{row.source}\0{row.id}\0{version}".encode()).hexdigest()[:24],
        "score": row.score,
        "risk": row.risk,
        "flagged": row.flagged,
        "action": row.action,
        "is_ruled": row.is_ruled,
        "reasons": row.reasons and cut(row.reasons, _LONGEST_REASONS),
        "label": row.label,
        "fields": [[cut(name), cut(value)] for name, value in cells[:_MOST_FIELDS]],
    }


def no_evidence(row: Row, text: str | None = None) -> Json:
    """Stand in for the evidence of a record that was flagged without a score."""
    return {
        "headline": cut(" ".join((text or "").split()) or row.reasons or "", LONGEST_HEADLINE),
        "status": row.status,
        "text": text,
        "bias": None,
        "sentences": [],
        "columns": [],
        "terms": [],
    }


def cut(text: str, longest: int = _LONGEST_CELL) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def rounded_to_add_up(terms: Sequence[float], total: float | None = None) -> list[float]:
    """To hundredths, each less than one off, so that they sum to their rounded total.

    Terms that follow a rounded subtotal give the `total` that makes up for its rounding.
    """
    exact = np.array(terms) * 100
    hundredths = np.floor(exact)
    missing = max(0, round((exact.sum() if total is None else total * 100) - hundredths.sum()))
    hundredths[np.argsort(hundredths - exact, kind="stable")[:missing]] += 1
    return (hundredths / 100).tolist()
