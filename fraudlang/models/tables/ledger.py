"""The little that must be remembered of a transaction for later ones to have a history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Hashes, Integers
from fraudlang.models.tables.design import Roles
from fraudlang.models.tables.hashing import hash_numbers, hash_rows, hash_texts
from fraudlang.models.tables.values import Rows
from fraudlang.models.tables.windows import BY_REVIEWER


class Ledger(NamedTuple):
    keys: Hashes  # the same for one transaction in any file, with or without its id and label
    times: Floats
    amounts: Floats
    labels: Integers  # 1, 0, or -1 for no verdict
    entities: Hashes  # rows by entity columns; 0 where there is none

    @classmethod
    def of(cls, roles: Roles, rows: Rows, labels: Integers | None = None) -> Ledger:
        """`rows` is a whole file, so that rows that look alike can be numbered."""
        times = rows.numbers[roles.time or ""].copy()
        times[list(rows.problems)] = np.nan  # which keeps a doubtful row out of every window
        amounts = rows.numbers.get(roles.amount or "", np.full(rows.count, np.nan))
        cells = (rows.categories[name] for name in roles.entities)
        entities = [hash_texts(each.dictionary)[each.indices.to_numpy()] for each in cells]
        labels = np.full(rows.count, -1, np.int8) if labels is None else labels
        return cls.keyed(times, amounts, labels, np.column_stack(entities))

    @classmethod
    def keyed(cls, times: Floats, amounts: Floats, labels: Integers, entities: Hashes) -> Ledger:
        """Give each row its key. Rows come in file order, with all that share their times."""
        looks = _looks(times, amounts, entities)
        keys = hash_rows([looks, repeat_numbers(looks)], len(times))
        return cls(keys, times, amounts, labels, entities)

    @property
    def looks(self) -> Hashes:
        """Hash each row's time, amount and entities, which rows that look alike share."""
        return _looks(self.times, self.amounts, self.entities)

    def after(self, holders: Mapping[int, str], ids: Sequence[str]) -> Ledger:
        """Number these rows after those alike whose keys other ids hold, as one file would."""
        holders, keys = dict(holders), self.keys.copy()
        looks = self.looks
        most = np.arange(len(holders) + len(ids), dtype=np.uint64)
        for place, own in enumerate(ids):
            choices = hash_rows([looks[place].repeat(len(most)), most], len(most)).tolist()
            keys[place] = next(key for key in choices if holders.setdefault(key, own) == own)
        return self._replace(keys=keys)

    @classmethod
    def stacked(cls, parts: Sequence[Ledger]) -> Ledger:
        return cls._make(np.concatenate(columns) for columns in zip(*parts, strict=True))

    def take(self, places: Booleans | Integers) -> Ledger:
        return Ledger._make(column[places] for column in self)

    def with_verdicts(self, reviewed: Booleans | bool) -> Ledger:
        """Mark the labels that reviewers gave."""
        return self._replace(labels=self.labels + np.int8(BY_REVIEWER) * reviewed)

    def joined(self, *others: Ledger) -> Ledger:
        """These rows, then the others' new ones. A reviewer's label holds, or the first."""
        whole = Ledger.stacked([self, *others])
        _, firsts, copies = np.unique(whole.keys, return_index=True, return_inverse=True)
        labelled = np.flatnonzero(whole.labels >= 0)
        labelled = labelled[np.argsort(whole.labels[labelled] < BY_REVIEWER, kind="stable")]
        _, earliest = np.unique(copies[labelled], return_index=True)
        whole.labels[firsts[copies[labelled[earliest]]]] = whole.labels[labelled[earliest]]
        return whole.take(np.sort(firsts))


def _looks(times: Floats, amounts: Floats, entities: Hashes) -> Hashes:
    return hash_rows([hash_numbers(times), hash_numbers(amounts), *entities.T], len(times))


def repeat_numbers(keys: Hashes) -> Hashes:
    """Count how often each key came before."""
    order = np.argsort(keys, kind="stable")
    repeats = np.empty(len(keys), np.uint64)
    repeats[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return repeats
