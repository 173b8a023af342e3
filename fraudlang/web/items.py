"""What every entry of the queue has, whether it is a text event or a table row."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
from sqlalchemy import Row

Json = dict[str, Any]

_MOST_FIELDS, _LONGEST_CELL = 60, 300


def queue_item(row: Row, fields: Mapping[str, str] | None, version: object) -> Json:
    cells = [(name, value) for name, value in (fields or {}).items() if value.strip()]
    return {
        "source": row.source,
        "id": row.id,
        "key": row.key,
        # The browser keeps marks under this name, which tells nothing about the event.
        "mark": sha256(f"{row.source}\0{row.id}\0{version}".encode()).hexdigest()[:24],
        "score": row.score,
        "flagged": row.flagged,
        "label": row.label,
        "fields": [[cut(name), cut(value)] for name, value in cells[:_MOST_FIELDS]],
    }


def cut(text: str, longest: int = _LONGEST_CELL) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def rounded_to_add_up(terms: Sequence[float]) -> list[float]:
    """To hundredths, each less than one off, so that they sum to their rounded total."""
    exact = np.array(terms) * 100
    hundredths = np.floor(exact)
    missing = round(exact.sum() - hundredths.sum())
    hundredths[np.argsort(hundredths - exact, kind="stable")[:missing]] += 1
    return (hundredths / 100).tolist()
