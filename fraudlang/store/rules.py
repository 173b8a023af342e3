"""The stored rules, those in force, and the stored records that a rule is tried on."""

import json
from collections.abc import Generator, Sequence
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection, Row

from fraudlang.decisions.rules import Rule, RuleSet
from fraudlang.errors import FraudlangError
from fraudlang.linking.contacts import find_contacts

_IN_FORCE = "coalesce(until > statement_timestamp(), true)"
# xmin changes with any write to a row, even one in plain SQL, so no long list has to be read.
_FINGERPRINT = f"""
    select md5(string_agg(concat_ws(' ', name, xmin, ctid, added_at), ' ' order by ctid))
    from rules where {_IN_FORCE}
"""
_EVENTS = """
    select e.source, e.event_id as id, e.event_key::text as key,
        e.label, v.account, v.fields, campaign, v.parser, cleaned_text(v) as text,
        false as is_person,
        case when is_filed then string_to_array(v.contacts, E'\\n') end as contacts,
        (
            select score from scores_of_event(e.source, e.event_id, e.event_key)
            order by last_run desc limit 1
        ) as score
    from linkable_events e join event_versions v using (event_key)
    left join campaign_members using (event_key)
    where (%(source)s::text is null or e.source = %(source)s)
        and (%(campaign)s::bigint is null or campaign = %(campaign)s)
        and (e.label or not %(only_fraud)s)
        and (%(keys)s::uuid[] is null or e.event_key = any(%(keys)s::uuid[]))
"""
_ROWS = """
    select source, id, key::text, label, account, fields, contacts, score,
        content_of(key) as content,
        model in (select model from models where settings ->> 'kind' = 'enron') as is_person
    from latest_record_scores where source = %(source)s and not is_text
        and (%(ids)s::text[] is null or id = any(%(ids)s::text[]))
"""
_EVENTS_PER_FETCH, _ROWS_PER_FETCH = 500, 20_000


def active_rules(connection: Connection) -> RuleSet:
    """Give the rules in force. They are read and compiled again only once they have changed."""
    kept = _kept(connection.exec_driver_sql(_FINGERPRINT).scalar())
    if not kept:
        # One statement, so that rules are never kept under the fingerprint of others.
        fingerprint, rules = connection.exec_driver_sql(
            f"select ({_FINGERPRINT}), json_agg(json_build_array(name, action, conditions)) "
            f"from rules where {_IN_FORCE}"
        ).one()
        (kept := _kept(fingerprint))[:] = [RuleSet(map(Rule._make, rules or ()))]
    return kept[0]


@lru_cache(4)
def _kept(fingerprint: str | None) -> list[RuleSet]:
    """The place for the compiled rules with this fingerprint, empty at first."""
    return []


def save_rule(connection: Connection, rule: Rule, author: str, until: datetime | None) -> None:
    saved = connection.exec_driver_sql(
        "insert into rules (name, action, conditions, author, until) values (%s, %s, %s, %s, %s) "
        "on conflict do nothing",
        (rule.name, rule.action, json.dumps(rule.conditions), author, until),
    )
    if not saved.rowcount:
        raise FraudlangError(
            f"There is already a rule {rule.name!r}. Choose another name, or remove that one "
            "with `fraudlang rule remove`."
        )


def stored_rules(connection: Connection, name: str | None = None) -> list[Row]:
    """List all rules, the oldest first, or the one with this name, which must exist."""
    found = connection.exec_driver_sql(
        f"select *, {_IN_FORCE} as in_force from rules where coalesce(name = %s, true) "
        "order by added_at, name",
        (name,),
    ).all()
    if name is not None and not found:
        raise FraudlangError(f"There is no rule {name!r}. `fraudlang rule list` shows them all.")
    return list(found)


def delete_rule(connection: Connection, name: str) -> None:
    stored_rules(connection, name)
    connection.exec_driver_sql("delete from rules where name = %s", (name,))


def has_accounts(connection: Connection) -> bool:
    """Whether any event or scored row was stored with its account."""
    return connection.exec_driver_sql(
        "select exists (select from event_versions where account is not null) "
        "or exists (select from scores where account is not null)"
    ).scalar_one()


def id_columns(connection: Connection, source: str) -> list[str]:
    """List the names under which a source's ids were read. Numbered events have theirs as `id`."""
    return list(
        connection.exec_driver_sql(
            "select distinct coalesce(columns ->> 'id', settings #>> '{design,roles,id}', 'id') "
            "from distinct_runs left join models using (model) where source = %s",
            (source,),
        ).scalars()
    )


def check_campaign(connection: Connection, campaign: object) -> int:
    """Give the number of a campaign, which must have stored members."""
    number = str(campaign).strip()
    query = "select from campaign_members where campaign = %s::numeric limit 1"
    is_number = number.isascii() and number.isdigit()
    if not (is_number and connection.exec_driver_sql(query, (number,)).rowcount):
        raise FraudlangError(
            f"There is no campaign {number!r}. `fraudlang link` finds campaigns, and the view "
            "event_campaigns lists them."
        )
    return int(number)


def stream_events(
    connection: Connection,
    source: str | None,
    *,
    campaign: int | None = None,
    only_fraud: bool = False,
    keys: Sequence[str] | None = None,
) -> Generator[Sequence[Row]]:
    """Fetch current events, and frauds as they were before an edit, a batch at a time."""
    values = {"source": source, "campaign": campaign, "only_fraud": only_fraud, "keys": keys}
    # Sorted by text, a chosen few are looked up, and not sought along the whole index of keys.
    order = "e.event_key" if keys is None and campaign is None else "key"
    return _stream(connection, f"{_EVENTS} order by {order}", values, _EVENTS_PER_FETCH)


def stream_rows(
    connection: Connection, source: str, ids: Sequence[str] | None = None
) -> Generator[Sequence[Row]]:
    """Fetch the scored table rows of a source, or those with these ids, a batch at a time."""
    return _stream(connection, _ROWS, {"source": source, "ids": ids}, _ROWS_PER_FETCH)


def contacts_of(event: Row) -> Sequence[str]:
    """Give the contacts of an event of `stream_events`, which an old store may not have kept."""
    return find_contacts(event.text or "") if event.contacts is None else event.contacts


def _stream(
    connection: Connection, query: str, values: dict, size: int
) -> Generator[Sequence[Row]]:
    options = {"stream_results": True, "max_row_buffer": size}
    with connection.exec_driver_sql(query, values, options) as found:
        yield from found.partitions(size)
