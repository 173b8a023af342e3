"""Take the rows of an SQL query where a file would do."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.jobs.querying import export_sql


@contextmanager
def file_or_query(
    file: str | Path | None, query: str | None, source: str | None, demo: bool
) -> Iterator[tuple[str | Path, str | None]]:
    """A file to read, and the source to store it under. A query's rows wait in a private file."""
    if (file is None) == (query is None):
        raise FraudlangError("Give either a FILE or --query SQL.")
    if file is not None:
        yield file, source
        return
    assert query is not None
    with tempfile.TemporaryDirectory(prefix="fraudlang-") as folder:
        export_sql(query, rows := Path(folder, "query.jsonl"), demo=demo)
        if not rows.is_file() or not rows.stat().st_size:
            raise FraudlangError("The query gave no rows.")
        yield rows, source or f"query-{sha256(query.encode(errors='replace')).hexdigest()[:8]}"
