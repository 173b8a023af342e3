"""Find the habits that weigh most for a writer, and where each side shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Floats, Integers, distinct
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.comparison import Comparison
from fraudlang.linking.habits import Habit, describe, example
from fraudlang.linking.panel import Rows
from fraudlang.linking.profiles import read_texts, weighted
from fraudlang.linking.templates import TEMPLATES
from fraudlang.linking.traits import templates_of

_NEAR, _MOST_TRIED = 1, 20  # words between two habits, and traits of a kind
_KINDS = np.unique([template.kind for template in TEMPLATES], return_inverse=True)[1]


def shared_habits(comparison: Comparison, writers: Mapping[int, int]) -> dict[int, list[Habit]]:
    """For each account and its writer, give the weightiest habit of each kind."""
    homes = {w: n for n, panel in enumerate(comparison.panels) for w in panel.writers.tolist()}
    groups: dict[int, dict[tuple[int, Rows], list[int]]] = defaultdict(lambda: defaultdict(list))
    for account, writer in writers.items():
        number = homes[writer]
        groups[number][writer, comparison.left_out[number][account]].append(account)
    found = {}
    for number, by_writer in groups.items():
        values = comparison.shares @ comparison.reading(number).values.T.tocsr()
        for (writer, left_out), accounts in by_writer.items():
            finder = _Finder(comparison, number, writer, left_out)
            for account, habits in zip(accounts, finder.habits(accounts, values), strict=True):
                found[account] = habits
    return found


class _Finder:
    """One writer's side of a comparison."""

    def __init__(self, comparison: Comparison, number: int, writer: int, left_out: Rows) -> None:
        self._new, self._reading = comparison, comparison.reading(number)
        self._panel = comparison.panels[number]
        self._own = self._panel.rows_of(writer)
        self._is_own = self._panel.hands == writer
        self._shares = self._panel.shares(writer, left_out)
        self._parses: dict[int, Parse] = {}

    def habits(self, accounts: list[int], values: sparse.csr_array) -> Iterator[list[Habit]]:
        traits = distinct(values[accounts].indices)
        known = weighted(self._panel.profiles.places[self._reading.rows[traits]])
        weights = known @ (self._shares * self._panel.scales)
        # A habit is in two of the writer's texts, or in their only one, and is rarer in others'.
        uses = known @ self._is_own.astype(np.float32)
        is_rarer = np.diff(known.indptr) * len(self._own) < uses * len(self._is_own)
        weights *= (uses >= min(2, len(self._own))) & (is_rarer | self._is_own.all())
        by_trait = np.zeros(values.shape[1], np.float32)
        by_trait[traits] = weights
        for account in accounts:
            shown, parts = _entries(values, account)
            parts = parts * by_trait[shown]
            shown, parts = shown[parts > 0], parts[parts > 0]
            kinds = _KINDS[templates_of(self._panel.profiles.traits[self._reading.rows[shown]])]
            yield list(self._apart(account, shown, parts, kinds))

    def _apart(
        self, account: int, shown: Integers, parts: Floats, kinds: Integers
    ) -> Iterator[Habit]:
        """Give the weightiest habit of each kind, but not one word as several habits."""
        order = np.argsort(-parts, kind="stable")
        taken: dict[int, tuple[int, int]] = {}
        tried: Counter[int] = Counter()
        for at, kind in zip(order.tolist(), kinds[order].tolist(), strict=True):
            if kind in taken or tried[kind] >= _MOST_TRIED:
                continue
            tried[kind] += 1
            line, place = self._spot(account, shown[at])
            if all(line != other or abs(place - word) > _NEAR for other, word in taken.values()):
                taken[kind] = line, place
                yield self._habit(account, shown[at], float(parts[at]), line, place)

    def _spot(self, account: int, shown: int) -> tuple[int, int]:
        """Find the line and the word at which an account first shows a trait."""
        lines, places = _entries(self._new.profiles.places, self._reading.own_rows[shown])
        inside = np.flatnonzero(
            (lines[:, None] == _entries(self._new.shares, account)[0]).any(axis=1)
        )
        at = min(inside, key=lambda at: self._new.positions[account][int(lines[at])])
        return int(lines[at]), int(places[at])

    def _habit(self, account: int, shown: int, weight: float, line: int, place: int) -> Habit:
        known, known_row = self._panel.profiles, self._reading.rows[shown]
        trait = known.traits[known_row]
        template = TEMPLATES[templates_of(trait)]
        parse = self._new.parses[line]
        rows, known_places = _entries(known.places, known_row)
        first, last = rows.searchsorted([self._own[0], self._own[-1] + 1]).tolist()
        return Habit(
            template.kind,
            describe(template, int(trait), parse, place),
            weight,
            (last - first) / len(self._own),
            (len(rows) - last + first) / max(1, len(self._is_own) - len(self._own)),
            example(template, parse, place),
            self._panel.entries[rows[first]].row,
            example(template, self._parse(rows[first]), int(known_places[first])),
            self._new.positions[account][line],
        )

    def _parse(self, row: int) -> Parse:
        if row not in self._parses:
            text = self._panel.entries[row].text
            [self._parses[row]] = read_texts([text], self._panel.topic_masked)
        return self._parses[row]


def _entries(matrix: sparse.csr_array, line: int) -> tuple[Integers, Floats]:
    stretch = slice(matrix.indptr[line], matrix.indptr[line + 1])
    return matrix.indices[stretch], matrix.data[stretch]
