"""Note the records whose labels have changed, for the next batch to index before it is decided."""

from collections.abc import Iterable

from sqlalchemy import Connection

from fraudlang.store.copying import uuid_array


def reindex(
    connection: Connection, subjects: Iterable[bytes], accounts: Iterable[str] = ()
) -> None:
    """Note these subjects, and all the records of these accounts."""
    connection.exec_driver_sql(
        """
        insert into unindexed
        select unnest(%(subjects)s::uuid[])
        union select subject from unnest(%(accounts)s::text[]) name, lateral (
            select subject from event_versions where account = name
            union all select subject from scores where account = name and contacts is not null
        ) own
        order by 1 on conflict do nothing
        """,
        {"subjects": uuid_array(subjects), "accounts": list(accounts)},
    )


def reindex_banned(connection: Connection, accounts: Iterable[str]) -> None:
    """Note the records of those accounts that are banned."""
    query = "select name from unnest(%s::text[]) name where account_standing(name)"
    reindex(connection, (), connection.exec_driver_sql(query, (list(accounts),)).scalars().all())
