"""Score a batch of accounts for every known writer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats
from fraudlang.batches import on_all_cores
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.near_duplicates import sketch
from fraudlang.linking.panel import Entry, Panel, Reading, Rows
from fraudlang.linking.panels import mean_scores
from fraudlang.linking.pooling import MOST_TEXTS, are_repeats, last_distinct, pooled
from fraudlang.linking.profiles import Profiles, Text, characters_of, read_texts
from fraudlang.linking.wording import has_wording


class Account(NamedTuple):
    texts: Sequence[Text]
    writer: int | None  # its own number, if it is a known writer


class Comparison:
    """Compares a batch of accounts with the panels of known writers.

    Each text is read once, however many accounts have it. A `line` is its place among them.
    """

    def __init__(self, panels: Sequence[Panel], accounts: Sequence[Account]) -> None:
        self.panels, masked = panels, panels[0].topic_masked
        texts = {characters_of(text): text for account in accounts for text in account.texts}
        numbers: dict[str, int] = {}
        self.positions = [  # by account and line, where the text stands in the account
            {
                numbers.setdefault(characters_of(account.texts[position]), len(numbers)): position
                for position in last_distinct(account.texts)
            }
            for account in accounts
        ]
        self._lines = [list(lines) for lines in self.positions]
        self.parses = read_texts([texts[text] for text in numbers], masked)
        batch = Dependencies(self.parses)
        self.profiles, self._lengths = Profiles.of(batch, masked), batch.event_lengths
        self._sketches = sketch([batch])
        self._readings: dict[int, Reading] = {}
        # By line and panel, the rows that the text copies.
        self._originals: list[list[list[int]]] = [
            [panel.wording.copied(new).tolist() if has_wording(parse) else [] for panel in panels]
            for new, parse in zip(self._sketches, self.parses, strict=True)
        ]

        self.left_out: list[list[Rows]] = [[] for _ in panels]  # by panel and account
        self.copied: list[Entry | None] = []  # a known text that the account copies
        self.only_copies: list[bool] = []
        counts = np.concatenate([*map(self._sift, accounts, self._lines)])
        bounds = np.cumsum([0, *map(len, self._lines)])
        members = sparse.csr_array((counts.astype(float), np.concatenate(self._lines), bounds))
        members.eliminate_zeros()
        self.words = members @ self._lengths
        self.shares, self.sizes = pooled(members, self._lengths)

    def scores(self) -> Floats:
        """Give a matrix of scores, with a row for each account and a column for each writer."""

        def by_panel(number: int) -> Floats:
            panel, left_out = self.panels[number], self.left_out[number]
            return panel.account_scores(self.reading(number), self.shares, left_out)

        # Batches of accounts have a core each. A few texts would leave the others idle.
        each = on_all_cores if len(self.parses) <= MOST_TEXTS else map
        return mean_scores(self.panels, each(by_panel, range(len(self.panels))))

    def reading(self, number: int) -> Reading:
        """Weigh the texts as a panel does. The last panel's weights are kept."""
        if (reading := self._readings.get(number)) is None:
            reading = self.panels[number].read(self.profiles)
            self._readings = {number: reading}
        return reading

    def nearest(self, account: int, writer: int) -> Entry:
        """Find the writer's text that has the most wording in common with one of the account's."""
        sketches, found = self._sketches[self._lines[account], None], []
        for panel in self.panels:
            if rows := panel.rows_of(writer):
                shared = panel.wording.shared(sketches, panel.wording.sketches[list(rows)])
                best = shared.max(axis=0)
                found.append((best.max(), panel.entries[rows[best.argmax()]]))
        return max(found, key=lambda pair: pair[0])[1]

    def _sift(self, account: Account, lines: list[int]) -> Booleans:
        """Note the known texts that an account wrote or copies, and tell which of its own count."""
        sketches = self._sketches[lines]
        is_copy, copied = np.zeros(len(sketches), bool), None
        for number, panel in enumerate(self.panels):
            left_out = set() if account.writer is None else set(panel.rows_of(account.writer))
            for at, line in enumerate(lines):
                for row in self._originals[line][number]:
                    if panel.hands[row] < 0:  # it may be this very text
                        left_out.add(row)
                    elif row not in left_out:
                        is_copy[at], copied = True, copied or panel.entries[row]
            self.left_out[number].append(tuple(sorted(left_out)))
        self.copied.append(copied)
        self.only_copies.append(bool(is_copy.all()))
        # Anyone can paste a text, so a copy says nothing of style.
        counts = ~is_copy | is_copy.all()
        if counts.sum() > 1:
            wording = self.panels[0].wording
            counts[counts] = ~are_repeats(sketches[counts], self._lengths[lines][counts], wording)
        return counts
