"""Run a query, and export its rows or use them as input."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.tables import Records
from fraudlang.io.writing.tables import open_output
from fraudlang.store.connection import Store
from fraudlang.store.queries import run_query


def export_sql(
    store: Store, query: str, output: str | Path, settings: Mapping[str, object], write: bool
) -> None:
    with run_query(store, query, settings, write=write) as found:
        if found.columns:
            with open_output(output, found.columns) as written:
                written.write(found.rows)


@contextmanager
def records_or_query(
    store: Store, records: Records | None, query: str | None, source: str | None
) -> Iterator[tuple[Records, str | None]]:
    """Give the records to read, and their source. A query's rows wait in a private file."""
    if records is not None and query is None:
        yield records, source
        return
    if records is not None or query is None:
        raise FraudlangError("Give either records to read or --query SQL.")
    with tempfile.TemporaryDirectory(prefix="fraudlang-") as folder:
        export_sql(store, query, rows := Path(folder, "query.jsonl"), {}, write=False)
        if not rows.is_file() or not rows.stat().st_size:
            raise FraudlangError("The query gave no rows.")
        yield rows, source or f"query-{sha256(query.encode(errors='replace')).hexdigest()[:8]}"
