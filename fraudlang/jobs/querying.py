"""Ask the store."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fraudlang.io.writing.tables import open_output
from fraudlang.store.connection import open_store
from fraudlang.store.queries import query_text, run_query


def sql(
    query: str,
    settings: Mapping[str, object] | None = None,
    *,
    write: bool = False,
    demo: bool = False,
) -> list[dict[str, Any]]:
    """The rows of some SQL, or of a shipped query by name. Read-only unless `write` is set."""
    text = query_text(query, settings or {})
    with open_store(demo=demo) as store, run_query(store, text, settings or {}, write=write) as got:
        return [dict(zip(got.columns, row, strict=True)) for row in got.rows]


def export_sql(
    query: str,
    output: str | Path,
    settings: Mapping[str, object] | None = None,
    *,
    write: bool = False,
    demo: bool = False,
) -> None:
    """Like `sql`, but streams the rows to `output` ("-" is stdout)."""
    text = query_text(query, settings or {})
    with open_store(demo=demo) as store, run_query(store, text, settings or {}, write=write) as got:
        if got.columns:
            with open_output(output, got.columns) as written:
                written.write(got.rows)
