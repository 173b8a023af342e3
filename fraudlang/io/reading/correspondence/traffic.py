"""Count who wrote to whom in a mailbox, and each person's mail with suspects."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from fraudlang.arrays import Booleans, Integers
from fraudlang.io.reading.correspondence.mailbox import Mailbox

COLUMNS = {"from": str, "to": str, "messages": int}


class WithSuspects(NamedTuple):
    """A count for each person."""

    sent: Integers  # messages with a suspect among their recipients
    received: Integers  # messages from a suspect
    both_ways: Integers  # suspects whom they wrote to and heard from


@dataclass(frozen=True, eq=False)
class Traffic:
    """Counts messages by route: one author to one set of recipients, other than themselves."""

    addresses: list[str]
    authors: sparse.csr_array  # routes by addresses; a row is empty if the author is not known
    recipients: sparse.csr_array  # the same
    counts: Integers  # of messages, by route

    @classmethod
    def of(cls, mailbox: Mailbox) -> Self:
        alike = Counter(zip(mailbox.envelopes, mailbox.counts, strict=True))
        routes = Counter[tuple[str, frozenset[str]]]()
        for (envelope, count), rows in alike.items():
            if count:
                author = envelope.author(mailbox.lists)
                routes[author, envelope.recipients - {author, envelope.sender}] += count * rows
        addresses = sorted({each for author, to in routes for each in (author, *to)} - {""})
        places = {address: place for place, address in enumerate(addresses)}
        authors = _ones(([author] for author, _ in routes), places)
        recipients = _ones((to for _, to in routes), places)
        return cls(addresses, authors, recipients, np.array(list(routes.values()), np.int64))

    @cached_property
    def pairs(self) -> sparse.csr_array:
        """Count the messages that each address sent to each other one."""
        return sparse.csr_array(self.authors.T @ self.recipients.multiply(self.counts[:, None]))

    def marked(self, addresses: Iterable[str]) -> Booleans:
        wanted = set(addresses)
        return np.array([address in wanted for address in self.addresses], bool)

    def of_people(self, people: Sequence[Sequence[str]]) -> Correspondents:
        """Take the mail of these people, each of whom may have any number of addresses."""
        owned = _ones(people, {address: place for place, address in enumerate(self.addresses)})
        wrote = sparse.csr_array(owned @ self.authors.T)
        got = sparse.csr_array((owned @ self.recipients.T).astype(bool), dtype=np.int64)
        got = got - got.multiply(wrote)
        wrote_to, heard_from = (owned @ self.pairs > 0), (owned @ self.pairs.T > 0)
        both_ways = sparse.csr_array(wrote_to.multiply(heard_from), dtype=np.int64)
        return Correspondents(self, owned, wrote, got, both_ways - both_ways.multiply(owned))

    def rows(self) -> Iterator[tuple[str, str, int]]:
        """Give the routes as a table with `COLUMNS`, which reads back as the same traffic."""
        names = np.array(self.addresses, object)
        lists = (matrix.tolil().rows for matrix in (self.authors, self.recipients))
        for author, to, count in zip(*lists, self.counts.tolist(), strict=True):
            cell = "; ".join(names[to])
            # A semicolon keeps "Lay, Kenneth" one name.
            yield "".join(names[author]), cell + ";" * ("," in cell), count


@dataclass(frozen=True, eq=False)
class Correspondents:
    traffic: Traffic
    owned: sparse.csr_array  # people by addresses
    wrote: sparse.csr_array  # people by routes
    got: sparse.csr_array  # the same
    both_ways: sparse.csr_array  # people by addresses

    @cached_property
    def sent(self) -> Integers:
        return self.wrote @ self.traffic.counts

    @cached_property
    def received(self) -> Integers:
        return self.got @ self.traffic.counts

    def with_suspects(self, suspects: Booleans) -> WithSuspects:
        """Count mail with these addresses. A person's own addresses never count for them."""
        traffic, marks = self.traffic, suspects.astype(np.int64)
        people, routes, to_self = self._sent_routes
        reached = (traffic.recipients @ marks)[routes] > to_self @ marks
        sent = np.bincount(people, traffic.counts[routes] * reached, len(self.sent))
        received = self.got @ (traffic.counts * (traffic.authors @ marks))
        return WithSuspects(sent.astype(np.int64), received, self.both_ways @ marks)

    @cached_property
    def _sent_routes(self) -> tuple[Integers, Integers, sparse.csr_array]:
        """List each person's routes, and their other addresses among the recipients."""
        people, routes = self.wrote.nonzero()
        return people, routes, self.traffic.recipients[routes].multiply(self.owned[people])


def _ones(rows: Iterable[Iterable[str]], places: dict[str, int]) -> sparse.csr_array:
    """Build a sparse matrix with a 1 in each row for each of its addresses."""
    found = [sorted(places[each] for each in row if each in places) for row in rows]
    columns = np.array([place for row in found for place in row], np.int64)
    ends = np.cumsum([0, *map(len, found)])
    return sparse.csr_array((np.ones_like(columns), columns, ends), (len(found), len(places)))
