"""Find the events that belong to a person though no index says so, for `forget`."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from fraudlang.linking.contacts import emails_in
from fraudlang.store.copying import storable_json

# For a file that was scored without --account. The first that an event has is its account.
_USUAL_ACCOUNT_COLUMNS = (
    *("account", "account_id", "seller", "seller_id", "author", "author_id"),
    *("user", "user_id", "username"),
)
_ACCOUNT_COLUMNS = """
    select distinct lower(columns ->> 'account') from distinct_runs
    where columns ->> 'account' is not null order by 1
"""
_WITH_VALUE = """
    select event_key::text, fields from event_versions
    where account is null and source = any(%s::text[])
        and jsonb_path_exists(fields, '$.* ? (@ == $accounts[*])', %s::jsonb)
"""
# In a column of its own, or among the headers of a raw mail in the text.
_ADDRESSED = r"""
    select event_key::text, value from event_versions, jsonb_each_text(fields) cell
    where source = any(%(sources)s::text[]) and strpos(value, '@') > 0
        and lower(cell.key) in ('sender', 'from', 'to', 'cc', 'bcc', 'reply_to', 'return_path')
    union all
    select event_key::text, header[1] from event_versions, regexp_matches(
        description, '^(?:sender|from|to|cc|bcc|reply-to|return-path):.*(?:\n[ \t].*)*', 'gin'
    ) header
    where source = any(%(sources)s::text[]) and strpos(description, '@') > 0
"""


def events_of_accounts(
    connection: Connection, accounts: Sequence[str], sources: list[str]
) -> list[str]:
    """List the keys of events that were stored with no account, but have one of these in a cell."""
    named = connection.exec_driver_sql(_ACCOUNT_COLUMNS).scalars().all()
    values = sources, storable_json({"accounts": list(accounts)})
    keys = []
    for key, fields in connection.exec_driver_sql(_WITH_VALUE, values):
        cells = {name.lower(): cell for name, cell in fields.items()}
        columns = (name for name in (*named, *_USUAL_ACCOUNT_COLUMNS) if name in cells)
        if cells.get(next(columns, None)) in accounts:
            keys.append(key)
    return keys


def mail_addressed(
    connection: Connection, emails: Collection[str], sources: list[str]
) -> list[str]:
    """List the keys of mail from or to these addresses, which tie no mail and so are not marked."""
    found = connection.exec_driver_sql(_ADDRESSED, {"sources": sources}, {"stream_results": True})
    return [key for key, header in found if not emails_in(header).isdisjoint(emails)]
