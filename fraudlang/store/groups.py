"""The members of accounts, campaigns and waves, and how accounts rank."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection

from fraudlang.store.identity import account_subject
from fraudlang.store.records import STANDING_VERDICT, Version

PAGE = 500  # members
MOST_RANKED = 5000  # records with an account, past which only the suspect accounts are ranked
WAVE_KEPT_DAYS = 30  # since it was last listed
_SUSPECTS = 200  # of each sort

_EVENTS = """
    select source, event_id as id, event_key as key, subject, last_run,
        coalesce(as_time(moment), stored_at) as time
    from event_versions
"""
_MEMBERS = {
    "account": f"""
        {_EVENTS} where account = %(name)s
        union all
        select source, record_id, key, subject, last_run, coalesce(as_time(moment), scored_at)
        from scores join sources using (source_id) where account = %(name)s and not is_text
    """,
    "campaign": f"""
        {_EVENTS}
        where event_key in (select event_key from event_campaigns where campaign = %(name)s)
    """,
    "wave": f"""
        {_EVENTS} where event_key = any((
            select event_keys from listed_waves where wave = %(name)s
        )::uuid[])
    """,
}
# A verdict is about a subject, so each stands once however many exports hold it.
_PAGE = """
    select source, id, key::text, count(*) over () from (
        select distinct on (subject) * from ({members}) held order by subject, last_run desc, key
    ) members
    order by time desc, length(id), id, key limit %(most)s offset %(skipped)s
"""
_ACCOUNTS = """
    select account, risk, records, confirmed_fraud, flagged, cleared, ties, reasons, is_banned
    from accounts where {chosen}
    order by risk desc nulls last, confirmed_fraud desc, ties desc, flagged desc, account limit 100
"""
_FEW = """
    select count(*) <= %(most)s from (
        select from event_versions where account is not null
        union all select from scores where account is not null and not is_text
        limit %(most)s + 1
    ) held
"""
_SUSPECT_ACCOUNTS = f"""
    (
        select account from verdicts join standing_verdicts s using (verdict_id)
        where account is not null and s.label order by verdict_id desc limit {_SUSPECTS}
    ) union (
        select account from judged_records where account is not null and is_fraud
        order by stored_at desc limit {_SUSPECTS}
    ) union (
        select account from waiting where is_text order by risk desc limit {_SUSPECTS}
    ) union (
        select account from waiting where not is_text order by risk desc limit {_SUSPECTS}
    )
"""


class Members(NamedTuple):
    versions: list[Version]  # one page of them, the newest first
    total: int


def members_of(connection: Connection, kind: str, name: str | int, page: int) -> Members:
    """`kind` is account, campaign or wave. Pages count from 1."""
    values = {"name": name, "most": PAGE, "skipped": (page - 1) * PAGE}
    rows = connection.exec_driver_sql(_PAGE.format(members=_MEMBERS[kind]), values).all()
    return Members([Version(*row[:3]) for row in rows], rows[0][3] if rows else 0)


def known_accounts(connection: Connection, names: Sequence[str]) -> list[str]:
    rows = connection.exec_driver_sql(
        """
        select name from unnest(%s::text[]) name
        where exists (select from event_versions where account = name offset 0)
            or exists (select from scores where account = name offset 0)
            or exists (select from verdicts where account = name offset 0)
        """,
        (list(names),),
    )
    return list(rows.scalars())


def account_rows(connection: Connection, names: Sequence[str] | None) -> list[dict[str, Any]]:
    """Rank these accounts, or all, the riskiest first."""
    query = _ACCOUNTS.format(chosen="true" if names is None else "account = any(%(names)s::text[])")
    return list(map(dict, connection.exec_driver_sql(query, {"names": names}).mappings()))


def suspect_accounts(connection: Connection) -> list[str] | None:
    """Choose the accounts to rank in a large store. None if there is time to rank all."""
    if connection.exec_driver_sql(_FEW, {"most": MOST_RANKED}).scalar():
        return None
    return list(filter(None, connection.exec_driver_sql(_SUSPECT_ACCOUNTS).scalars()))


def account_verdict(connection: Connection, name: str) -> dict[str, Any] | None:
    query = STANDING_VERDICT.format(subject="%s::uuid")
    return connection.exec_driver_sql(query, (account_subject(name).hex(),)).scalar()


def save_waves(connection: Connection, waves: Sequence[Sequence[str]]) -> list[str]:
    """Keep each wave's members, and give the names that they always have. Old waves go."""
    connection.exec_driver_sql(
        "select pg_advisory_xact_lock(hashtext('fraudlang waves')); "
        "delete from listed_waves where found_at < now() - make_interval(days => %s)",
        (WAVE_KEPT_DAYS,),
    )
    names = [sha256("".join(sorted(keys)).encode()).hexdigest()[:32] for keys in waves]
    for name, keys in zip(names, waves, strict=True):
        connection.exec_driver_sql(
            "insert into listed_waves values (%s, %s::uuid[]) "
            "on conflict (wave) do update set found_at = now()",
            (name, list(keys)),
        )
    return names


def wave_found_at(connection: Connection, wave: UUID) -> datetime | None:
    query = "select found_at from listed_waves where wave = %s"
    return connection.exec_driver_sql(query, (str(wave),)).scalar()
