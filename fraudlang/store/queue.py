"""Keep the review queue's index as short as the queue, however many events have been through it."""

from collections.abc import Iterable

from sqlalchemy import Connection

from fraudlang.store.parses import hash_list

# `offset 0` keeps each step to an index probe, whatever the statistics of a growing table say.
# The query review_queue tests the same conditions, so a locked row can be passed over.
_TRIM = """
    update scores set may_be_queued = false where ctid = any (array(
        select ctid from scores where ctid = any (array(
            select s.ctid from unnest(%s::uuid[]) given (lineage), lateral (
                select ctid, event_key, may_be_queued, last_run, max(last_run) over () as latest
                from scores where lineage = given.lineage offset 0
            ) s
            where may_be_queued and (last_run < latest or exists (
                select from event_versions judged
                where judged.lineage = given.lineage and label is not null and description = (
                    select description from event_versions where event_key = s.event_key
                )
                offset 0
            ))
        ))
        for no key update skip locked
    ))
"""


def trim_queue(connection: Connection, lineages: Iterable[bytes]) -> None:
    """Drop these events' scores from the index if they have a verdict or a later score."""
    if listed := set(lineages):
        connection.exec_driver_sql(_TRIM, (hash_list(listed),))
