"""Read who wrote to whom from a mailbox, or from a table of senders and recipients."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import compress, repeat
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import as_names, find_column, first_column, listed_columns
from fraudlang.io.reading.correspondence.addresses import addresses_in, sender_in
from fraudlang.io.reading.correspondence.envelopes import Envelope, mailing_lists
from fraudlang.io.reading.correspondence.raw_cells import header_cells, raw_mail_column
from fraudlang.io.reading.formats import account_name, texts_of
from fraudlang.io.reading.memory import check_room
from fraudlang.io.reading.numbers import read_numbers, without_lone_separators
from fraudlang.io.reading.records import Marked
from fraudlang.io.reading.tables import Records, Table, open_table
from fraudlang.io.reading.totals import totals_rows
from fraudlang.progress import advance, log

# For each header, its usual names, the best first.
_NAMES = {
    "sender": "from sender from_address from_email sender_address sender_email email_from "
    "from:(address) source",
    "to": "to recipients recipient to_address to_addresses to_email recipient_address "
    "recipient_email email_to receiver receivers to_recipients to:(address) target",
    "cc": "cc cc_address cc_addresses cc_recipients cc:(address)",
    "bcc": "bcc bcc_address bcc_addresses bcc_recipients bcc:(address)",
    "reply_to": "reply_to reply_to_address",
    "return_path": "return_path",
    "messages": "messages count",
    **{name: name for name in ("message_id", "id", "folder", "date", "subject")},
}
_RECIPIENTS = ("to", "cc", "bcc")
_IDS = ("id", "message_id")


class Mailbox(NamedTuple):
    """The messages of a mailbox. Its lists have an entry for each row that could be read."""

    envelopes: list[Envelope]
    counts: list[int]  # how many messages the row stands for; 0 for a copy of an earlier one
    lists: set[str]
    table: pa.Table

    @classmethod
    def read(
        cls,
        mail: Records,
        sender: str | None = None,
        recipients: str | Sequence[str] = (),
        *,
        whole: bool = False,
        **file_format: Any,
    ) -> Self:
        """Read the envelopes, and with `whole` the texts. `sender` and `recipients` are columns."""
        with open_table(mail, **file_format) as opened:
            columns = _columns(opened, sender, as_names(recipients))
            table = _sound_rows(opened, None if whole else list(dict.fromkeys(columns.values())))
        if "messages" in columns:
            table = table.take(np.delete(np.arange(len(table)), totals_rows(table)))
        cells = {role: texts_of(table[name]).to_pylist() for role, name in columns.items()}
        if "raw" in cells:
            cells = header_cells(cells["raw"])
        envelopes, counts = envelopes_of(cells), _counts(cells, columns)
        if not any(each.sender or each.reply_to for each in compress(envelopes, counts)):
            raise FraudlangError(f"{opened.name} has no senders. Give mail with its headers.")
        for row, first in _copies(cells, envelopes):
            everyone = envelopes[first].recipients | envelopes[row].recipients
            envelopes[first], counts[row] = envelopes[first]._replace(recipients=everyone), 0
        return cls(envelopes, counts, mailing_lists(set(envelopes)), table)


def header_columns(names: Sequence[str]) -> dict[str, str]:
    """Map each header that is among these columns to its column."""
    found = {role: first_column(names, usual.split()) for role, usual in _NAMES.items()}
    return {role: name for role, name in found.items() if name}


def envelopes_of(cells: Mapping[str, Sequence[str]]) -> list[Envelope]:
    """Read columns of cells, by the names that `header_columns` gives."""
    one = cache(sender_in)
    senders = set(map(one, cells["sender"]))

    @cache
    def read(sender: str, reply_to: str, path: str, *recipients: str) -> Envelope:
        everyone = frozenset(each for cell in recipients for each in addresses_in(cell, senders))
        replies = tuple(each for each in addresses_in(reply_to) if "@" in each) if reply_to else ()
        return Envelope(one(sender), everyone, replies, one(path))

    others = (cells.get(role, repeat("")) for role in ("reply_to", "return_path"))
    recipients = (column for role, column in cells.items() if role.startswith(_RECIPIENTS))
    return list(map(read, cells["sender"], *others, *recipients))


def _columns(table: Table, sender: str | None, recipients: Sequence[str]) -> dict[str, str]:
    found = header_columns(table.columns)
    if sender:
        found["sender"] = str(find_column(table.columns, "sender", sender))
    if recipients:
        found = {role: name for role, name in found.items() if role not in _RECIPIENTS}
        for place, name in enumerate(recipients):
            found[f"to{place}"] = str(find_column(table.columns, "recipients", name))
    if "sender" in found and any(role.startswith(_RECIPIENTS) for role in found):
        return found
    if not (sender or recipients) and (raw := raw_mail_column(table)):
        return {"raw": raw}
    if {"sent", "received", "suspect_share"} <= set(table.columns):
        raise FraudlangError(
            f"{table.name} holds sums for each correspondent, which cannot be counted anew. "
            "Give the mail itself, or the file that `fraudlang people --traffic FILE` writes."
        )
    raise FraudlangError(
        f"{table.name} needs a column of senders and one of recipients, such as 'from' and 'to'. "
        "Rename them, or name them as in `fraudlang people --sender COL --recipients COL`. "
        f"The columns are: {listed_columns(table.columns)}."
    )


def _sound_rows(table: Table, kept: list[str] | None) -> pa.Table:
    """Read the `kept` columns of the readable rows. None keeps all, and adds ids if needed."""
    batches, problems, held, done = [], list[str](), 0, 0
    needs_ids = kept is None and not first_column(table.columns, _IDS)
    for batch, faults in table.marked_batches():
        first, done = done + 1, done + len(batch)
        if needs_ids:
            batch = batch.append_column("id", pa.array(range(first, done + 1), pa.int64()))
        batch = batch.select(kept) if kept else batch
        batches.append(Marked(batch, faults).sound())
        problems += faults.values()
        held += batch.nbytes
        check_room(table.name, held, table.fraction_read())
        advance("Reading", table.fraction_read(), f"{done:,} messages")
    if problems:
        said = f"{len(problems):,} of {done:,}"
        log.warning("Warning: %s messages are unreadable (the first: %s).", said, problems[0])
    if done == len(problems):
        raise FraudlangError(f"{table.name} has no messages. Check the export.")
    return pa.Table.from_batches(batches)


def _counts(cells: Mapping[str, Sequence[str]], columns: Mapping[str, str]) -> list[int]:
    if "messages" not in cells:
        return [1] * len(cells["sender"])
    typed = [cell.strip() for cell in cells["messages"]]
    counts = read_numbers(without_lone_separators(pa.array(typed, pa.string())), ".").tolist()
    for cell, count in zip(typed, counts, strict=True):
        if not (count.is_integer() and 0 <= count < 1e9):
            raise FraudlangError(
                f"Column {columns['messages']!r} should say how many messages a row stands for, "
                f"but holds {cell[:40]!r}. Mend it, or rename the column."
            )
    return list(map(int, counts))


def _copies(
    cells: Mapping[str, Sequence[str]], envelopes: Sequence[Envelope]
) -> Iterator[tuple[int, int]]:
    """Pair each row that repeats a message with the first row of that message."""
    # An mbox gives the Message-ID as the id, but a folder of files gives their names.
    ids = cells.get("message_id") or [id * ("@" in id) for id in cells.get("id", ())]
    is_filed = cells.keys() >= {"folder", "date", "subject"}
    firsts: dict[Hashable, int] = {}
    for row, envelope in enumerate(envelopes if ids or is_filed else ()):
        if ids and account_name(ids[row]):
            if (first := firsts.setdefault((ids[row], envelope.sender), row)) != row:
                yield row, first
        elif is_filed and cells["date"][row]:
            sent = envelope.sender, envelope.recipients, cells["date"][row], cells["subject"][row]
            if cells["folder"][first := firsts.setdefault(sent, row)] != cells["folder"][row]:
                yield row, first
