"""Compare each record's account with the known writers, by its texts up to that record."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from fraudlang.decisions.risk import Finding
from fraudlang.decisions.style import style_finding
from fraudlang.linking.writers import Attribution
from fraudlang.models.accounts import Past, in_order
from fraudlang.records import Event
from fraudlang.scoring.account_pasts import Trail
from fraudlang.scoring.known_writers import StoredWriters
from fraudlang.store.identity import text_hash
from fraudlang.store.known_texts import LONGEST_TEXT, still_known, texts_around, texts_by_hash
from fraudlang.store.runs import Run
from fraudlang.store.style_matches import Match, linked_texts, save_links

TEXTS_COMPARED = 5
_LATER_ONE_IN = 10  # of an account's later texts is compared, as each takes longer than its score

type Hashes = tuple[bytes, ...]
type Question = tuple[str, Hashes]  # an account, and some of its texts


class Window(NamedTuple):
    account: str
    hashes: Hashes  # of different texts, none later than the record
    is_last: bool  # of the account


class Comparison(NamedTuple):
    """What one batch is to be compared with, and by which texts."""

    writers: StoredWriters
    windows: dict[int, Window]  # by row
    unstored: Mapping[bytes, str]  # texts of other batches
    done: dict[Question, Attribution | None]  # which all batches share

    def find(self, run: Run, texts: Sequence[str]) -> dict[int, Attribution]:
        """Give the rows that are linked. `texts` are the batch's own."""
        method = self.writers.method
        assert method
        asked = list({own[:2]: None for own in self.windows.values() if own[:2] not in self.done})
        held = {text_hash(text): text for text in texts} | dict(self.unstored)
        if missing := {hash for _, hashes in asked for hash in hashes} - held.keys():
            with run.store.begin() as connection:
                names = {name for name, hashes in asked if not missing.isdisjoint(hashes)}
                held |= texts_by_hash(connection, names, missing)
        asked = [own for own in asked if all(hash in held for hash in own[1])]  # unless forgotten
        accounts = [[held[hash][:LONGEST_TEXT] for hash in hashes] for _, hashes in asked]
        found = method.links(accounts, [name for name, _ in asked])
        pasted_row = cache(partial(self.writers.pasted_row, run.store))
        for question, own in zip(asked, found, strict=True):
            is_link = own and pasted_row(question[0], own.best.author) is None
            self.done[question] = own if is_link else None
        return {row: link for row, own in self.windows.items() if (link := self.done.get(own[:2]))}

    def record(
        self,
        connection: Connection,
        found: Mapping[int, Attribution],
        events: Sequence[Event],
        keys: Sequence[bytes],
    ) -> dict[int, Finding]:
        """Store and weigh the links whose known texts are all still known, and none later."""
        writers, count = self.writers, len(self.writers.by_writer)
        theirs = {row: writers.by_writer[own.best.author] for row, own in found.items()}
        asked = {text.key for texts in theirs.values() for text in texts}
        known = still_known(connection, asked) if asked else set()
        links = {}
        for row, own in found.items():
            moment, (account, hashes, is_last) = events[row].moment, self.windows[row]
            if all(text.key in known and not text.is_after(moment) for text in theirs[row]):
                evidence = writers.texts[own.best.known_row], theirs[row], own.best.ratio, count
                links[row] = Match(account, keys[row], hashes, *evidence, own.habits, is_last)
        compared = {own.account for own in self.windows.values() if own.is_last}
        save_links(connection, compared, list(links.values()))
        return {
            row: style_finding(own.nearest, own.ratio, count, len(own.hashes))
            for row, own in links.items()
        }


def plan_comparisons(
    run: Run, writers: StoredWriters, trails: Sequence[Trail], pasts: Sequence[Past]
) -> list[Comparison | None]:
    """Choose each record's texts from the store and the whole table, whatever the batches."""
    times = in_order(np.concatenate([own.moments for own in trails]))
    timelines: dict[str, list[tuple]] = defaultdict(list)
    in_table, wanted = set(), set()
    for time, (batch, row, account, id, hash, is_open) in zip(
        times.tolist(), _rows(trails, pasts), strict=True
    ):
        if account and hash:
            timelines[account].append((time, 1, hash, (batch, row) if is_open else ()))
            in_table.add((account, id, hash))
            if is_open:
                wanted.add(account)
    if not wanted:
        return [None] * len(trails)
    with run.loading() as connection:
        period = float(times.min()), float(times.max())
        stored = texts_around(connection, wanted, *period, 4 * TEXTS_COMPARED)
        linked = linked_texts(connection, wanted)
    for account, id, moment, run_id, hash in stored:
        if (account, id, hash) not in in_table:
            timelines[account].append((run_id - 1e15 if moment is None else moment, 0, hash, ()))
    windows: list[dict[int, Window]] = [{} for _ in trails]
    for account in sorted(wanted):
        timeline = sorted(timelines[account])
        for (batch, row), hashes, is_last in _chosen_texts(timeline, linked.get(account)):
            windows[batch][row] = Window(account, hashes, is_last)
    unstored = {text_hash(text): text for own in trails for text in own.unstored}
    done: dict[Question, Attribution | None] = {}
    return [Comparison(writers, own, unstored, done) if own else None for own in windows]


def _chosen_texts(timeline: Sequence[tuple], link: tuple[float, Hashes] | None) -> Iterator[tuple]:
    """Give the places in the table that are compared, by which texts, and whether they come last.

    Past an account's first texts, most records keep the texts of its last comparison. For one in
    the store, that matters only if it gave a `link`, here as its time and texts.
    """
    latest, chosen, is_new = tuple[bytes, ...](), None, True
    for left, (time, _, hash, place) in enumerate(timeline, 1 - len(timeline)):
        latest = (*(own for own in latest if own != hash), hash)
        is_new &= len(latest) <= TEXTS_COMPARED
        latest = latest[-TEXTS_COMPARED:]
        if place and (is_new or int.from_bytes(hash) % _LATER_ONE_IN == 0):
            chosen = latest
        elif place and not chosen and link and link[0] <= time:
            chosen = link[1]
        if place and chosen:
            yield place, chosen, not left


def _rows(trails: Sequence[Trail], pasts: Sequence[Past]) -> Iterator[tuple]:
    """List every row, and whether it is open to style: its account has no verdict of any kind."""
    for batch, (trail, past) in enumerate(zip(trails, pasts, strict=True)):
        is_open = (past.standing == 0) & (past.frauds == 0) & (past.cleared == 0)
        columns = trail.accounts.to_pylist(), trail.ids.to_pylist(), trail.hashes, is_open.tolist()
        for row, own in enumerate(zip(*columns, strict=True)):
            yield batch, row, *own
