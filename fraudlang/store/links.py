"""What stored events are tied to: other events, writers and campaigns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection


def linked_versions(connection: Connection, keys: Sequence[str]) -> dict[str, str]:
    """Find for each event the version of its text that `link` saw last, which holds its ties."""
    rows = connection.exec_driver_sql(
        """
        select e.event_key::text, coalesce((
            select event_key from event_versions own
            where own.subject = e.subject and own.source = e.source and (
                exists (select from campaign_members where event_key = own.event_key)
                or exists (select from attributions where event_key = own.event_key)
            ) and own.event_id = e.event_id
            order by last_run desc limit 1
        ), e.event_key)::text
        from event_versions e where event_key = any(%s::uuid[])
        """,
        (list(keys),),
    )
    return dict(map(tuple, rows))


def links_of(connection: Connection, keys: Sequence[str], most: int) -> dict[str, list[Any]]:
    """Up to `most` linked events of each kind, confirmed frauds first, and how many there are."""
    return _by_key(
        connection,
        """
        with tied as (
            select event_key, kind, other_key, other_source, other_id, other_label,
                string_agg(distinct detail, ', ') as detail
            from linked_events where event_key = any(%(keys)s::uuid[])
            group by 1, 2, 3, 4, 5, 6
        ), ranked as (
            select *, count(*) over own as of_kind, row_number() over (
                own order by other_label is true desc, other_source, other_id, other_key
            ) as place
            from tied window own as (partition by event_key, kind)
        )
        select r.event_key::text as owner, kind, other_key::text as key, other_source as source,
            other_id as id, other_label as label, left(detail, 300) as detail, of_kind,
            substr(cleaned_text(e), 1, 160) as opening
        from ranked r join event_versions e on e.event_key = r.other_key
        where place <= %(most)s order by place
        """,
        keys=list(keys),
        most=most,
    )


def writers_of(connection: Connection, keys: Sequence[str]) -> dict[str, list[Any]]:
    """Only where the evidence was enough: a mere likeliest name would accuse someone."""
    return _by_key(
        connection,
        "select event_key::text as owner, left(author, 200) as author, likelihood_ratio as ratio "
        "from author_links where event_key = any(%(keys)s::uuid[]) and verdict = 'linked' "
        "order by likelihood_ratio desc",
        keys=list(keys),
    )


def campaigns_of(connection: Connection, keys: Sequence[str]) -> dict[str, list[Any]]:
    """An event is tied to only a few others of its campaign, so the whole is counted here."""
    return _by_key(
        connection,
        """
        with own as (select * from event_campaigns where event_key = any(%(keys)s::uuid[]))
        select event_key::text as owner, campaign::text, events, frauds from own join (
            select campaign, count(*) as events, count(*) filter (where label) as frauds
            from event_campaigns where campaign in (select campaign from own) group by 1
        ) whole using (campaign)
        """,
        keys=list(keys),
    )


def _by_key(connection: Connection, query: str, **values: object) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for row in map(dict, connection.exec_driver_sql(query, values).mappings()):
        found[row.pop("owner")].append(row)
    return found
