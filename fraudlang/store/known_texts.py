"""The stored texts that writers are compared by: those of known fraud, and of other accounts."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from fraudlang.store.copying import upsert, uuid_array
from fraudlang.store.identity import text_hash

TEXTS_OF_A_WRITER = 20
BACKGROUND = 2000  # texts
LONGEST_TEXT = 20_000  # characters
_TEXTS_BEFORE = 50
_TEXT = f"""lateral (
    select left(cleaned_text(own), {LONGEST_TEXT}) as text from event_versions own
    where event_key = e.event_key limit 1
) p"""
_COLUMNS = "uuid_send(event_key), uuid_send(text_hash), source, event_id, account, moment, text"
# A writer's confirmed frauds come first and then the earliest, so that a banned account which
# goes on posting soon changes nothing.
_KNOWN = f"""
    select {_COLUMNS} from (
        select *, row_number() over (
            partition by account, case when account is null then event_key end
            order by by_ban, moment, last_run, event_key
        ) as place
        from (
            select distinct on (e.account, text_hash) e.*, by_ban from judged_records j, lateral (
                select event_key, text_hash, source, event_id, account, moment, last_run
                from event_versions where subject = j.subject and text_hash is not null
                order by account is null, event_key <> j.key limit 1
            ) e
            where is_fraud and is_text and serial > %s and serial <= %s
                and not (by_ban and e.account is null)
            order by e.account, text_hash, by_ban, e.moment, event_key
        ) different
    ) e, {_TEXT}
    where place <= {TEXTS_OF_A_WRITER}
        and (account is null or account_standing(account) is not false)
    order by account, place, event_key
"""
# Keys are hashes, so the lowest are a random sample that changes little as the store grows.
_BACKGROUND = f"""
    select {_COLUMNS} from (
        select * from (
            select distinct on (coalesce(account, text_hash::text)) * from (
                select event_key, text_hash, source, event_id, account, moment, subject
                from event_versions order by event_key limit {5 * BACKGROUND}
            ) sample
            where text_hash is not null
                and coalesce(account not in (select unnest(%s::text[])), true)
                and not exists (
                    select from judged_records where subject = sample.subject and is_fraud offset 0
                )
            order by coalesce(account, text_hash::text), event_key
        ) each order by event_key limit {BACKGROUND}
    ) e, {_TEXT} order by event_key
"""
_LATEST = f"""
    select {_COLUMNS} from unnest(%(accounts)s::text[]) name, lateral (
        select * from (
            select distinct on (text_hash) * from (
                select event_key, text_hash, source, event_id, account, moment, last_run
                from event_versions where account = name and text_hash is not null
                order by moment desc, last_run desc limit 10 * %(most)s
            ) latest order by text_hash, moment desc, last_run desc
        ) different order by moment desc, last_run desc, event_key limit %(most)s
    ) e, {_TEXT} order by account, moment, last_run, event_key
"""
_OF_ACCOUNT = (
    "select event_id, moment, last_run, text_hash from event_versions "
    "where account = name and text_hash is not null and"
)
# Those in a file's period, the next after it, and the last few before, with a time or without.
_AROUND = f"""
    select name, event_id, moment, last_run, uuid_send(text_hash)
    from unnest(%(accounts)s::text[]) name, lateral (
        ({_OF_ACCOUNT} moment between %(first)s and %(last)s) union all
        ({_OF_ACCOUNT} moment > %(last)s order by moment limit 1) union all
        ({_OF_ACCOUNT} moment < %(first)s order by moment desc, last_run desc limit %(most)s)
        union all ({_OF_ACCOUNT} moment is null order by moment desc, last_run desc limit %(most)s)
    ) e
"""
# Those that may have been pasted: the last ones before each known text, and any exact copy.
_EARLIER = f"""
    select text, later from (
        select (array_agg(own.event_key))[1] as event_key,
            array_agg(uuid_send(k.event_key)) as later
        from event_versions k, lateral (
            (
                select text_hash, moment, last_run, event_key from event_versions
                where account = %(account)s and text_hash is not null
                    and coalesce(moment < k.moment, last_run < k.last_run)
                order by moment desc, last_run desc limit {_TEXTS_BEFORE}
            ) union (
                select text_hash, moment, last_run, event_key from event_versions
                where account = %(account)s and text_hash = k.text_hash
                    and coalesce(moment < k.moment, last_run < k.last_run) limit 1
            )
        ) own
        where k.event_key = any(%(keys)s::uuid[]) group by own.text_hash
    ) e, {_TEXT}
"""


class StoredText(NamedTuple):
    key: bytes
    hash: bytes
    source: str
    id: str
    account: str | None
    moment: float | None
    text: str

    @property
    def writer(self) -> str:
        return writer_of(self.account, self.key)

    def is_after(self, moment: float | None) -> bool:
        return moment is not None and self.moment is not None and self.moment > moment


def writer_of(account: str | None, key: bytes) -> str:
    """A text with no account is a writer of its own. No account's name has a NUL."""
    return account or f"\0{key.hex()}"


def known_texts(connection: Connection, after: int, until: int) -> list[StoredText]:
    """Fetch the texts of known fraud that were indexed between two serial numbers."""
    return _texts(connection, _KNOWN, (after, until))


def knows_more_than(connection: Connection, count: int) -> bool:
    query = "select 1 from judged_records where is_fraud and is_text offset %s limit 1"
    return bool(connection.exec_driver_sql(query, (count,)).all())


def background_texts(connection: Connection, left_out: Collection[str]) -> list[StoredText]:
    """Sample texts that are no known fraud: one for an account, and none of those `left_out`."""
    return _texts(connection, _BACKGROUND, (list(left_out),))


def latest_accounts(connection: Connection, most: int) -> tuple[list[str], int]:
    """List the last accounts to have posted a text, apart from trusted ones, and count them all."""
    rows = connection.exec_driver_sql(
        """
        select account, count(*) over () from event_versions
        where account is not null and text_hash is not null
        group by account having account_standing(account) is not false
        order by max(last_run) desc, max(moment) desc nulls last, account limit %s
        """,
        (most,),
    ).all()
    return [row[0] for row in rows], rows[0][1] if rows else 0


def latest_texts(
    connection: Connection, accounts: Iterable[str], most: int
) -> dict[str, list[StoredText]]:
    """Fetch each account's last different texts, the earliest first."""
    found = defaultdict(list)
    for own in _texts(connection, _LATEST, {"accounts": list(accounts), "most": most}):
        found[own.writer].append(own)
    return dict(found)


def texts_around(
    connection: Connection, accounts: Iterable[str], first: float, last: float, most: int
) -> list[tuple]:
    """List the account, id, time, run and hash of the texts that bear on a period."""
    values = {"accounts": list(accounts), "first": first, "last": last, "most": most}
    return [(*row[:4], bytes(row[4])) for row in connection.exec_driver_sql(_AROUND, values)]


def earlier_texts(
    connection: Connection, account: str, keys: Collection[bytes]
) -> dict[str, set[bytes]]:
    """Fetch texts that an account had before some of these events, each with those later keys."""
    rows = connection.exec_driver_sql(_EARLIER, {"account": account, "keys": uuid_array(keys)})
    return {text: set(map(bytes, later)) for text, later in rows}


def save_pending_texts(connection: Connection, run_id: int, texts: Collection[str]) -> None:
    """Keep texts for a run's other batches to compare, until the run finishes."""
    by_hash = {text_hash(text): text[:LONGEST_TEXT] for text in texts}
    columns = {"text_hash": list(by_hash), "run_id": run_id, "text": list(by_hash.values())}
    upsert(connection, "pending_texts", columns, "text_hash, run_id", mostly_new=True)


def texts_by_hash(
    connection: Connection, accounts: Collection[str], hashes: Collection[bytes]
) -> dict[bytes, str]:
    """Fetch texts of these accounts, whether they are pending or stored."""
    rows = connection.exec_driver_sql(
        f"""
        select uuid_send(text_hash), text from pending_texts
        where text_hash = any(%(hashes)s::uuid[])
        union all
        select uuid_send(text_hash), left(cleaned_text(e), {LONGEST_TEXT})
        from unnest(%(accounts)s::text[]) name,
            lateral (select * from event_versions where account = name offset 0) e
        where text_hash = any(%(hashes)s::uuid[])
        """,
        {"accounts": list(accounts), "hashes": uuid_array(hashes)},
    )
    return {bytes(hash): text for hash, text in rows}


def still_known(connection: Connection, keys: Collection[bytes]) -> set[bytes]:
    """Keep the events that are stored, and known as fraud, at this moment."""
    query = "select uuid_send(key) from unnest(%s::uuid[]) key where is_known_fraud(key)"
    return set(map(bytes, connection.exec_driver_sql(query, (uuid_array(keys),)).scalars()))


def _texts(connection: Connection, query: str, values: tuple | dict) -> list[StoredText]:
    rows = connection.exec_driver_sql(query, values)
    return [StoredText(bytes(key), bytes(hash), *rest) for key, hash, *rest in rows]
