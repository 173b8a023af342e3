"""Keep the review queue's index as short as the queue, however many events have been through it."""

from collections.abc import Iterable

from sqlalchemy import Connection

from fraudlang.store.parses import hash_list

# `offset 0` keeps each step to an index probe, whatever the statistics of a growing table say.
# The query review_queue tests the same conditions, so a locked row can be passed over.
_TRIM = """
    update scores set queued_in = null where ctid = any (array(
        select ctid from scores where ctid = any (array(
            select s.ctid from unnest(%s::uuid[]) given (lineage), lateral (
                select ctid, event_key, queued_in, last_run, max(last_run) over () as latest
                from scores where lineage = given.lineage offset 0
            ) s
            where queued_in is not null and (last_run < latest or exists (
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
