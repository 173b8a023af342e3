"""Scan the packed cells of passed transactions, which have no other copy in the store."""

import re
from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.models.transactions import kept_rows as kept
from fraudlang.store.records import Version
from fraudlang.store.row_batches import load_cells
from fraudlang.store.search import AROUND, Place, Step

# A batch that was left half read comes again. Dates are kept as numbers, which nobody typed.
_NEXT_BATCH = """
    select source, digest, settings #>> '{design,roles,time}' as time, jsonb_path_query_array(
        settings, '$.design.formats[*] ? (@.kind == "date").name'
    ) as dates
    from (
        select source, digest, run_id from row_batches
        where %(source)s is null or (source, digest) <= (%(source)s, %(digest)s::bigint)
            and (%(rows_read)s is not null or (source, digest) <> (%(source)s, %(digest)s::bigint))
        order by source desc, digest desc limit 1
    ) b join runs using (source, run_id) left join models using (model)
"""
_KEY = "select key::text from versions_of(%s, %s) where not is_text and content_of(key) = %s"


def scan_cells(connection: Connection, pattern: str, place: Place) -> Iterator[Step]:
    while batch := connection.exec_driver_sql(_NEXT_BATCH, place._asdict() | {"key": None}).first():
        is_resumed = (batch.source, str(batch.digest)) == (place.source, place.digest)
        first = (place.rows_read or 0) if is_resumed else 0
        place = Place("cells", source=batch.source, digest=str(batch.digest))
        rows = load_cells(connection, batch.source, batch.digest)
        if rows is not None and kept.CONTENT in rows.column_names:  # a training row is no record
            times = {batch.time, *(batch.dates or ())}
            for number, passage in _matches(rows, pattern, first, times):
                id, content = rows[kept.ID][number].as_py(), rows[kept.CONTENT][number].as_py()
                signed = (content + 2**63) % 2**64 - 2**63
                if key := connection.exec_driver_sql(_KEY, (id, batch.source, signed)).scalar():
                    version = Version(batch.source, id, key)
                    yield Step(place._replace(rows_read=number + 1), 0, version, passage)
        yield Step(place, 0)


def _matches(
    rows: pa.RecordBatch, pattern: str, first: int, skipped: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Find the passed rows from `first` on that match, each with its first such cell."""
    names = [name for name in rows.column_names if name[:1] != " " and name not in skipped]
    passed = pc.invert(rows[kept.FLAGGED])
    column_of: dict[int, str] = {}
    cells = {name: _as_text(rows[name]) for name in names}
    for name in reversed(names):
        found = pc.and_(passed, pc.match_substring_regex(cells[name], pattern))
        column_of |= dict.fromkeys(pc.indices_nonzero(found).to_pylist(), name)
    for number in sorted(own for own in column_of if own >= first):
        before, *rest = re.split(
            f"({pattern})", cells[column_of[number]][number].as_py(), maxsplit=1
        )
        passage = {"before": before[-AROUND:], "found": rest[0], "after": rest[1][:AROUND]}
        yield number, passage | {"name": column_of[number]}


def _as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(pa.string())
