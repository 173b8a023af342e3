"""List a mailbox's correspondents, those most worth a look first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.correspondence import traffic as routes
from fraudlang.io.reading.correspondence.mailbox import Mailbox
from fraudlang.io.reading.correspondence.suspects import read_suspects
from fraudlang.io.reading.correspondence.traffic import Traffic
from fraudlang.io.reading.tables import Records
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.io.writing.tables import open_output
from fraudlang.jobs.people import messages
from fraudlang.jobs.people.suspects import stored_suspects
from fraudlang.models.model import Model
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store

COLUMNS = {
    "address": str,
    "suspect": str,
    "sent": int,
    "received": int,
    "correspondents": int,
    "mostly_with": str,
    "sent_to_suspects": int,
    "received_from_suspects": int,
    "suspect_share": float,
    "two_way_suspects": int,
    "which_suspects": str,
    "sent_as": str,
}
_NAMED = 5
# Ranking adds this many harmless messages, so that one out of one does not top the list.
_BENEFIT_OF_DOUBT = 10


def people(
    database: Store,
    mail: Records,
    model: Model | None,
    output: str | Path | None,
    *,
    suspects: Records | Sequence[str] = (),
    suspect: str | Sequence[str] = (),
    store: bool = True,
    traffic: str | Path | None = None,
    text: str | Sequence[str] = (),
    **reading: Any,
) -> list[dict[str, Any]]:
    """Count each correspondent's mail with suspects, and write and return the rows."""
    for given in (mail, suspects):
        for written in (output, traffic):
            refuse_overwriting(given, written)
    if model:
        model.require_kind("text")
    listed = [*read_suspects(suspects), *read_suspects(as_names(suspect))]
    mailbox = Mailbox.read(mail, whole=bool(model), **reading)
    counted, aliases = Traffic.of(mailbox), _aliases(mailbox)
    reasons = stored_suspects(database, mailbox.lists) if store else {}
    rows = list(_rows(counted, reasons | _listed_suspects(listed, counted, aliases), aliases))
    if model:
        riskiest = messages.riskiest_messages(database, mailbox, model, text)
        rows = [row | riskiest.get(row["address"], messages.UNSCORED) for row in rows]
    rows.sort(key=_interest, reverse=True)
    advance("")
    if traffic:
        with open_output(traffic, routes.COLUMNS, private=True) as table:
            table.write(counted.rows())
    if output:
        with open_output(output, COLUMNS | (messages.COLUMNS if model else {}), private=True) as to:
            to.write(list(row.values()) for row in rows)
    known = sum(bool(row["suspect"]) for row in rows)
    log.info(
        f"{counted.counts.sum():,} messages, {len(rows):,} correspondents, "
        f"{known:,} of them under suspicion."
    )
    return rows


def _aliases(mailbox: Mailbox) -> dict[str, list[str]]:
    """Map each address to the other senders whose replies it gets."""
    aliases = defaultdict(set)
    for envelope in set(mailbox.envelopes):
        if envelope.sender not in ("", author := envelope.author(mailbox.lists)):
            aliases[author].add(envelope.sender)
    return {author: sorted(senders) for author, senders in aliases.items()}


def _listed_suspects(
    listed: Sequence[str], traffic: Traffic, aliases: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    """Give the reason for each suspect that the user listed, by its own address or an alias."""
    wanted = set(listed)
    pairs = [(author, sender) for author, senders in aliases.items() for sender in senders]
    reasons = {author: f"sent as {sender}, listed" for author, sender in pairs if sender in wanted}
    seen = {*traffic.addresses, *(sender for _, sender in pairs)}
    if absent := [each for each in dict.fromkeys(listed) if each not in seen]:
        said = f"{len(absent):,} of {len(wanted):,}"
        log.warning("Warning: %s listed suspects have no mail here, such as %r.", said, absent[0])
    return reasons | dict.fromkeys(listed, "listed")


def _rows(
    traffic: Traffic, reasons: Mapping[str, str], aliases: Mapping[str, Sequence[str]]
) -> Iterator[dict[str, Any]]:
    names, suspects = traffic.addresses, traffic.marked(reasons)
    everyone = traffic.of_people([[name] for name in names])
    sent, received, both_ways = everyone.with_suspects(suspects)
    shares = (sent + received) / (everyone.sent + everyone.received)
    exchanged = sparse.csr_array(traffic.pairs + traffic.pairs.T)
    exchanged.sort_indices()
    ends = exchanged.indptr
    for place, name in enumerate(names):
        others, counts = (
            each[ends[place] : ends[place + 1]] for each in (exchanged.indices, exchanged.data)
        )
        order = np.argsort(-counts, kind="stable")
        mostly, which = (
            "; ".join(f"{names[others[at]]} ({counts[at]})" for at in chosen[:_NAMED])
            for chosen in (order, order[suspects[others[order]]])
        )
        senders = aliases.get(name, ())
        more = f"; and {len(senders) - _NAMED:,} more" * (len(senders) > _NAMED)
        cells = (
            *(name, reasons.get(name, ""), int(everyone.sent[place])),
            *(int(everyone.received[place]), len(others), mostly),
            *(int(sent[place]), int(received[place]), float(shares[place])),
            *(int(both_ways[place]), which, "; ".join(senders[:_NAMED]) + more),
        )
        yield dict(zip(COLUMNS, cells, strict=True))


def _interest(row: Mapping[str, Any]) -> tuple[float, ...]:
    """Give the sort key: a flagged score first, then the share of mail with suspects."""
    total = row["sent"] + row["received"]
    share = row["suspect_share"] * total / (total + _BENEFIT_OF_DOUBT)
    highest = row.get("highest_score") or 0
    return highest if row.get("flagged") else 0, share, highest, total
