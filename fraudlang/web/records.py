"""Lay out any stored record for the live site."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fraudlang.store.evidence import stored_features
from fraudlang.store.records import Version, stored_records
from fraudlang.web.items import Json, record_line, shown_fields
from fraudlang.web.row_items import row_item
from fraudlang.web.text_items import text_items

LONGEST_TEXT, _OPENING = 200_000, 1000  # characters
_MOST_FIELDS, _LONGEST_CELL = 1000, 20_000  # an export must hold thousands of records, and this one


def record_items(connection: Connection, versions: Sequence[Version]) -> list[Json]:
    """Give what `itemDetails` draws, for those of the versions that are stored, in order."""
    rows = stored_records(connection, versions, LONGEST_TEXT + 1, evidence=True)
    features = stored_features(connection, {row.model for row in rows if row.kind != "text"})
    texts = text_items(connection, [row for row in rows if row.kind == "text"])
    by_key = {item["key"]: item for item in texts}
    return [
        (by_key[row.key] if row.kind == "text" else row_item(row, features[row.model]))
        | {
            "verdict": row.verdict,
            "fields": shown_fields(row, _MOST_FIELDS, _LONGEST_CELL),
            "text": row.text and row.text[:LONGEST_TEXT],
            "is_cut": len(row.text or "") > LONGEST_TEXT,
        }
        for row in rows
    ]


def record_lines(connection: Connection, versions: Sequence[Version]) -> list[Json]:
    """Give what a list shows, for those of the versions that are stored, in order."""
    rows = stored_records(connection, versions, _OPENING)
    return [
        record_line(row) | {"verdict": row.verdict, "is_edited_since": row.is_edited_since}
        for row in rows
    ]
