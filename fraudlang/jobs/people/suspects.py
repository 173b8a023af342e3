"""Gather the persons under suspicion, each with the reason."""

from collections.abc import Collection, Iterator, Mapping

from fraudlang.io.reading.correspondence.addresses import sender_in
from fraudlang.io.reading.correspondence.envelopes import Envelope, mailing_lists
from fraudlang.io.reading.correspondence.mailbox import envelopes_of, header_columns
from fraudlang.linking.contacts import contact_columns
from fraudlang.store.connection import Store
from fraudlang.store.suspects import confirmed_frauds, judged_accounts


def stored_suspects(store: Store, lists: Collection[str]) -> dict[str, str]:
    """Name banned accounts and the authors of confirmed frauds. `lists` are mailing lists."""
    with store.begin() as connection:
        frauds, accounts = confirmed_frauds(connection), judged_accounts(connection)
    envelopes = [_envelope(fraud.fields) for fraud in frauds]
    lists = {*lists, *mailing_lists(filter(None, envelopes))}
    reasons: dict[str, str] = {}
    for fraud, envelope in zip(frauds, envelopes, strict=True):
        for author in _authors(fraud.account or "", fraud.fields, envelope, lists):
            reasons.setdefault(author, f"confirmed fraud {fraud.record_id}")
    for account in (account for account, is_banned in accounts.items() if not is_banned):
        reasons.pop(sender_in(account), None)
    banned = (account for account, is_banned in accounts.items() if is_banned)
    return reasons | dict.fromkeys(map(sender_in, banned), "banned")


def _envelope(fields: Mapping[str, str]) -> Envelope | None:
    """Read a record's mail headers, or give None if it is not mail.

    In other records, a column `source` or `from` is no sender.
    """
    cells = {role: [fields[name]] for role, name in header_columns(list(fields)).items()}
    if "sender" in cells and ("@" in cells["sender"][0] or "reply_to" in cells):
        return envelopes_of(cells)[0]
    return None


def _authors(
    account: str, fields: Mapping[str, str], envelope: Envelope | None, lists: Collection[str]
) -> Iterator[str]:
    if envelope:
        yield envelope.author(lists)
        if sender_in(account) != envelope.sender:  # which may be forged
            yield sender_in(account)
        return
    columns = [name for name, kind in contact_columns(fields).items() if kind == "email"]
    yield from map(sender_in, (account, *(fields[name] for name in columns)))
