"""Store a file of verdicts."""

import re
import uuid
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Engine

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.io.reading.columns import match_column
from fraudlang.io.reading.events import as_names, required_column
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.reading.tables import open_table
from fraudlang.progress import log
from fraudlang.store.connection import open_store
from fraudlang.store.runs import all_sources
from fraudlang.store.verdicts import Stored, Verdict, save_verdicts


def label(
    file: str | Path,
    *,
    source: str | None = None,
    id: str | None = None,
    label: str | None = None,
    fraud: str | Sequence[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    demo: bool = False,
) -> Stored:
    """Store verdicts on stored events and table rows. Earlier ones are kept as history.

    The arguments are the options of `fraudlang label`.
    """
    with open_table(file, encoding=encoding, sheet=sheet) as table:
        ids, labels = required_column(table, "id", id), required_column(table, "label", label)
        sources = match_column(table.columns, "source")
        keys = match_column(table.columns, "key") or match_column(table.columns, "event_key")
        rows = []
        for cells, problem in table.rows():
            if problem:
                raise FraudlangError(f"Cannot read {table.name}: {problem}. Nothing was stored.")
            rows.append({name: cells[name] for name in (ids, labels, sources, keys) if name})
    meanings = read_labels([row[labels] for row in rows], as_names(fraud), column=labels)
    verdicts = [
        Verdict(
            source or row.get(sources or "") or None, row[ids], *_keys(row.get(keys or "", "")), own
        )
        for row, own in zip(rows, meanings, strict=True)
        if own is not None
    ]
    if not verdicts:
        raise FraudlangError(f"Column {labels!r} of {table.name} holds no verdict.")
    with open_store(demo=demo) as store:
        if source and sources:
            _refuse_other_sources(store, {row[sources] for row in rows} - {source})
        stored = save_verdicts(store, verdicts, replace_surrogates(table.name))
    if stored.unknown:
        shown = ", ".join(repr(own[:40]) for own in stored.unknown[:5])
        message = f"Ids or keys that name nothing stored: {len(stored.unknown):,}, as for {shown}."
        if len(stored.unknown) == len(verdicts):
            raise FraudlangError(f"{message} Score the events first, or check their source.")
        log.warning("Warning: %s", message)
    log.info("Verdicts: {:,} new, {:,} changed, {:,} as they were.".format(*stored))
    return stored


def _refuse_other_sources(store: Engine, named: set[str]) -> None:
    """A column `source` that names no stored source is the user's own, and means something else."""
    with store.connect() as connection:
        if others := sorted(named & set(all_sources(connection))):
            raise FraudlangError(
                f"The file has verdicts on the source {others[0]!r}. Leave out --source, or the "
                "column `source`. Nothing was stored."
            )


def _keys(cell: str) -> tuple[str | None, int | None]:
    """Of a text event, or of a table row. A column of that name may also be the user's own."""
    if (row := re.fullmatch(r"row:(-?\d{1,19})", cell)) and abs(int(row[1])) < 2**63:
        return None, int(row[1])
    try:
        return str(uuid.UUID(cell)), None
    except ValueError:
        return None, None
