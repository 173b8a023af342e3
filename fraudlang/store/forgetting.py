"""Delete events and table rows, with all that was stored about them."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError
from fraudlang.models.transactions.kept_rows import ID
from fraudlang.store.connection import Store
from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.row_batches import drop_rows, ids_among, load_batches
from fraudlang.store.sources import check_source, choose_source

_HOLDERS = """
    select id, source from unnest(%(ids)s::text[]) id, versions_of(id, null)
    union select row_id, source from row_history where row_id = any(%(ids)s)
"""
_COUNT = """
    select (select count(distinct lineage) from event_versions where source = any(%(sources)s))
        + (select count(*) from (
            select source, record_id from scores join sources using (source_id)
            where source = any(%(sources)s) and not is_text
            union select source, row_id from row_history where source = any(%(sources)s)
        ) table_rows)
"""
_DELETE = """
    delete from scores where record_id = any(%(ids)s)
        and source_id = (select source_id from sources where source = %(source)s);
    delete from row_history where source = %(source)s and row_id = any(%(ids)s);
    delete from event_versions where source = %(source)s and event_id = any(%(ids)s)
"""
_HOLDING_DATA = ("parses", "event_versions", "scores", "row_history", "row_batches", "verdicts")


def forget(store: Store, sources: Sequence[str], ids: Sequence[str]) -> int:
    """Delete whole sources, or the records with these ids in them, and count the records."""
    if not sources and not ids:
        raise FraudlangError("Say what to forget: --source NAME, --id ID, or both.")
    with store.begin() as connection:
        connection.exec_driver_sql("select lock_records()")
        # `link` holds this table while it groups the events into campaigns.
        connection.exec_driver_sql("lock table event_versions in share row exclusive mode")
        for source in sources:
            check_source(connection, source)
        if ids:
            count = _forget_ids(connection, sources, [storable(id[:LONGEST_ID]) for id in ids])
        else:
            values = {"sources": list(sources)}
            count = connection.exec_driver_sql(_COUNT, values).scalar_one()
            connection.exec_driver_sql(
                "delete from sources where source = any(%(sources)s)", values
            )
    store.maintain("vacuum (skip_locked, index_cleanup on)", *_HOLDING_DATA)
    return count


def _forget_ids(connection: Connection, sources: Sequence[str], ids: list[str]) -> int:
    holders, batches = defaultdict(set), []
    for id, source in connection.exec_driver_sql(_HOLDERS, {"ids": ids}):
        holders[id].add(source)
    for batch in load_batches(connection, list(sources) or None):
        if found := batch.rows[ID].filter(ids_among(batch, ids)).to_pylist():
            batches.append(batch)
            for id in found:
                holders[id].add(batch.source)
    doomed = defaultdict(list)
    for id in dict.fromkeys(ids):
        asked = holders[id] & set(sources)
        for source in asked or [choose_source(id, holders[id], min(sources, default=None))]:
            doomed[source].append(id)
    for source, own in doomed.items():
        connection.exec_driver_sql(_DELETE, {"source": source, "ids": own})
    for batch in batches:
        drop_rows(connection, batch, doomed.get(batch.source, []))
    connection.exec_driver_sql("select sweep()")
    return sum(map(len, doomed.values()))
