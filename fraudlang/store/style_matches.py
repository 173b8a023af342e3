"""Stored links by style: from an account to a known writer, and between accounts."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection

from fraudlang.linking.habits import Habit
from fraudlang.store.copying import storable_json
from fraudlang.store.known_texts import StoredText

# A text may have been forgotten since it was read.
_INSERT = """
    insert into style_matches ({names}) select {names}
    from jsonb_populate_recordset(null::style_matches, %s::jsonb)
    where not any_is_gone(other_keys || event_key)
"""
_RETIRE = """
    update style_matches set is_current = false where match_id in (
        select match_id from style_matches
        where account = any(%s::text[]) and is_current and hand is null order by 1 for update
    )
"""
_LINK = """
    select known_account, known_source, known_id, known_key::text, likelihood_ratio, writers, texts,
        is_current, linked_at, habits
    from account_links where {chosen} order by is_current desc, match_id desc limit 1
"""
_MOST_ALIKE = 20


class Match(NamedTuple):
    account: str
    key: bytes  # of the last event that was compared
    hashes: Sequence[bytes]  # of all the texts that were
    nearest: StoredText
    others: Sequence[StoredText]  # all that were known of the other writer
    ratio: float | None
    writers: int
    habits: Sequence[Habit]
    is_current: bool = True
    hand: int | None = None


def save_links(connection: Connection, compared: Collection[str], links: Sequence[Match]) -> None:
    """Store links to known writers. The `compared` accounts' earlier links give way."""
    if compared:
        connection.exec_driver_sql(_RETIRE, (list(compared),))
    if links:
        connection.exec_driver_sql(
            "delete from style_matches where hand is null and event_key = any(%s::uuid[])",
            ([own.key.hex() for own in links],),
        )
        _insert(connection, links)


def linked_texts(
    connection: Connection, accounts: Collection[str]
) -> dict[str, tuple[float, tuple[bytes, ...]]]:
    """Fetch the time and the texts' hashes of each account's current link."""
    rows = connection.exec_driver_sql(
        """
        select m.account, coalesce(moment, '-infinity'), text_hashes::text[]
        from style_matches m join event_versions using (event_key)
        where m.account = any(%s::text[]) and is_current and hand is null order by match_id
        """,
        (list(accounts),),
    )
    return {name: (time, tuple(UUID(own).bytes for own in hashes)) for name, time, hashes in rows}


def save_hands(connection: Connection, pairs: Sequence[Match]) -> None:
    """Replace the pairs of accounts that seem to be one hand."""
    connection.exec_driver_sql(
        "select lock_records(); delete from style_matches where hand is not null"
    )
    if pairs:
        _insert(connection, pairs)
        connection.exec_driver_sql("select drop_loose_matches()")


def hand_members(connection: Connection) -> list[dict[str, Any]]:
    """List the accounts of each hand, each with its strongest pair."""
    rows = connection.exec_driver_sql(
        """
        select hand, account, count(*) over (partition by hand) as size,
            account_standing(account) is true as is_banned, other_account as closest,
            likelihood_ratio, habits
        from (
            select distinct on (account) * from hands
            order by account, likelihood_ratio desc nulls last, other_account
        ) strongest order by hand, account
        """
    )
    return list(map(dict, rows.mappings()))


def link_of(connection: Connection, column: str, value: str) -> dict[str, Any] | None:
    """Fetch the link of an `account` or of an `event_key`: the current one, or else the last."""
    found = connection.exec_driver_sql(_LINK.format(chosen=f"{column} = %s"), (value,))
    return next(map(dict, found.mappings()), None)


def alike_of(connection: Connection, account: str) -> list[dict[str, Any]]:
    """Fetch the accounts of the same hand, first those that were paired with this one."""
    rows = connection.exec_driver_sql(
        f"""
        select *, count(*) over () as others from (
            select distinct on (other_account) hand, other_account, other_is_banned, linked_at,
                case when account = %(name)s then likelihood_ratio end as likelihood_ratio,
                case when account = %(name)s then habits end as habits
            from hands where other_account <> %(name)s and hand = (
                select min(hand) from style_matches where %(name)s in (account, other_account)
            ) and account_standing(%(name)s) is not false
            order by other_account, account <> %(name)s
        ) members
        order by habits is null, likelihood_ratio desc nulls last, other_account limit {_MOST_ALIKE}
        """,
        {"name": account},
    )
    return list(map(dict, rows.mappings()))


def _insert(connection: Connection, matches: Sequence[Match]) -> None:
    rows = [
        {
            "account": own.account,
            "event_key": own.key.hex(),
            "other_account": own.nearest.account,
            "other_key": own.nearest.key.hex(),
            "hand": own.hand,
            "is_current": own.is_current,
            "likelihood_ratio": own.ratio,
            "writers": own.writers,
            "text_hashes": [hash.hex() for hash in own.hashes],
            "other_keys": [other.key.hex() for other in own.others],
            "habits": [
                {"kind": h.kind, "habit": h.habit, "example": h.example}
                | {"other_example": h.known_example, "others_share": h.others_share}
                for h in own.habits
            ],
        }
        for own in matches
    ]
    connection.exec_driver_sql(_INSERT.format(names=", ".join(rows[0])), (storable_json(rows),))
