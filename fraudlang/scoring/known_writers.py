"""The store's known writers: its banned accounts, and the writers of its confirmed frauds."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from sqlalchemy import Connection

from fraudlang.linking.writers import KnownWriters
from fraudlang.store.connection import Store
from fraudlang.store.known_texts import (
    BACKGROUND,
    TEXTS_OF_A_WRITER,
    StoredText,
    background_texts,
    earlier_texts,
    known_texts,
)

_MOST_GROWTH, _MOST_ADDED = 0.2, 2000  # in texts, before all is learned anew
_THIN_BACKGROUND_LASTS = 3600  # seconds


@dataclass(frozen=True)
class StoredWriters:
    method: KnownWriters | None  # None where no known fraud has a text
    texts: list[StoredText]  # by the method's `known_row`
    by_writer: dict[str, list[StoredText]]
    serial: int  # of the last record in the store's index that it has seen
    learned_from: int  # how many of the texts; the others were added since
    background: list[bytes]  # keys
    learned_at: float

    @classmethod
    def learn(
        cls, store: Store, serial: int, questioned: Collection[str] = (), **settings: Any
    ) -> Self:
        """Learn the writers from the store. `questioned` accounts stay out of the background."""
        with store.begin() as connection:
            texts = known_texts(connection, 0, serial)
            left_out = {*questioned, *(own.account for own in texts if own.account)}
            others = background_texts(connection, left_out) if texts else []
        method = None
        if texts:
            method = KnownWriters(_pairs(texts), [own.text for own in others], **settings)
        keys = [own.key for own in others]
        return cls(method, texts, _by_writer(texts), serial, len(texts), keys, time.time())

    @property
    def keys(self) -> list[bytes]:
        return [own.key for own in self.texts] + self.background

    def unseen(self, connection: Connection, serial: int) -> list[StoredText]:
        """Fetch the texts that have become known since, as far as their writers have room."""
        held: dict[str, set[bytes]] = {}
        found = []
        for own in known_texts(connection, self.serial, serial):
            if own.writer not in held:
                held[own.writer] = {text.hash for text in self.by_writer.get(own.writer, ())}
            if own.hash not in (hashes := held[own.writer]) and len(hashes) < TEXTS_OF_A_WRITER:
                hashes.add(own.hash)
                found.append(own)
        return found

    def pasted_row(self, store: Store, account: str, writer: str) -> int | None:
        """Find a known text of the writer's that the account had first.

        The writer is then known by this account's own style, so a likeness says nothing.
        """
        with store.begin() as connection:
            earlier = earlier_texts(connection, account, [t.key for t in self.by_writer[writer]])
        if not (earlier and self.method):
            return None
        copied = zip(self.method.copied_rows([*earlier], writer), earlier.values(), strict=True)
        pasted = (row for rows, later in copied for row in rows if self.texts[row].key in later)
        return min(pasted, default=None)

    def is_outgrown(self, more: int) -> bool:
        """Whether `more` texts call for learning anew, which also renews the background."""
        added = len(self.texts) + more - self.learned_from
        is_old = time.time() > self.learned_at + _THIN_BACKGROUND_LASTS
        return added > min(_MOST_GROWTH * self.learned_from, _MOST_ADDED) or (
            more > 0 and is_old and len(self.background) < BACKGROUND / 2
        )

    def extended(self, more: Sequence[StoredText], serial: int) -> Self:
        if not (more and self.method):
            return replace(self, serial=serial)
        grown = {name: self.by_writer.get(name, []) + own for name, own in _by_writer(more).items()}
        return replace(
            self,
            method=self.method.extended(_pairs(more)),
            texts=[*self.texts, *more],
            by_writer=self.by_writer | grown,
            serial=serial,
        )


def _pairs(texts: Sequence[StoredText]) -> list[tuple[str, str]]:
    return [(own.writer, own.text) for own in texts]


def _by_writer(texts: Sequence[StoredText]) -> dict[str, list[StoredText]]:
    found = defaultdict(list)
    for own in texts:
        found[own.writer].append(own)
    return dict(found)
