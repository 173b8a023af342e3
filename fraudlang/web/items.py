"""Lay out what every record shows, whether it is a text event or a table row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row

Json = dict[str, Any]

_MOST_FIELDS, _LONGEST_CELL, _LONGEST_REASONS = 60, 300, 5000
LONGEST_HEADLINE = 200
_ABOUT = ("source", "id", "key", "kind", "account", "label")
_DECISION = ("score", "risk", "flagged", "action", "status", "is_vote")


def record_line(row: Row) -> Json:
    """Give what a list shows of a record."""
    return {name: getattr(row, name) for name in (*_ABOUT, *_DECISION)} | {
        "time": row.time and row.time.isoformat(),
        "headline": _opening(row),
    }


def queue_item(row: Row) -> Json:
    return record_line(row) | {
        "model": row.model,
        "threshold": row.threshold,
        "is_ruled": row.is_ruled,
        "reasons": row.reasons and cut(row.reasons, _LONGEST_REASONS),
        "fields": shown_fields(row, _MOST_FIELDS, _LONGEST_CELL),
    }


def shown_fields(row: Row, most: int, longest: int) -> list[list[str]]:
    """List the cells that are not blank, in the order of their file."""
    cells = in_order(row.fields, row.header).items()
    return [[cut(name), cut(value, longest)] for name, value in cells if value.strip()][:most]


def in_order(fields: Mapping[str, str] | None, header: Sequence[str] | None) -> dict[str, str]:
    """Put cells back in their file's order, which Postgres's JSON does not keep."""
    fields = fields or {}
    return {name: fields[name] for name in (*(header or ()), *fields) if name in fields}


def _opening(row: Row) -> str:
    why = f"No score: {row.status}" if row.score is None else ""
    return cut(" ".join((row.text or "").split()) or row.reasons or why, LONGEST_HEADLINE)


def no_evidence(row: Row) -> Json:
    """Stand in for the evidence of a record that has no score."""
    return {
        "text": row.text,
        "bias": None,
        "sentences": [],
        "columns": [],
        "terms": [],
    }


def cut(text: str, longest: int = _LONGEST_CELL) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def rounded_to_add_up(terms: Sequence[float], total: float | None = None) -> list[float]:
    """Round terms up or down to hundredths, so that they sum to their rounded total.

    Terms that follow a rounded subtotal give the `total` that makes up for its rounding.
    """
    exact = np.array(terms) * 100
    hundredths = np.floor(exact)
    missing = max(0, round((exact.sum() if total is None else total * 100) - hundredths.sum()))
    hundredths[np.argsort(hundredths - exact, kind="stable")[:missing]] += 1
    return (hundredths / 100).tolist()
