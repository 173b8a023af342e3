"""Splits that keep related rows on one side, and never train on the future."""

from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers


class Split(NamedTuple):
    train: Integers
    test: Integers


def join_groups(*keys: Integers) -> Integers:
    """Number the groups that form when rows sharing any one key belong together.

    A negative key is a missing one, and ties its row to nothing.
    """
    rows, firsts = [], []
    for key in keys:
        known = np.flatnonzero(key >= 0)
        _, first, inverse = np.unique(key[known], return_index=True, return_inverse=True)
        rows.append(known)
        firsts.append(known[first[inverse]])
    return linked_groups(len(keys[0]), np.concatenate(rows), np.concatenate(firsts))


def linked_groups(count: int, these: Integers, those: Integers) -> Integers:
    """Number the groups that form when each of these rows is tied to one of those."""
    lowest = np.arange(count)  # the lowest row known to be in each row's group
    these, those = np.asarray(these, np.int64), np.asarray(those, np.int64)
    while (apart := these != those).any():
        these, those = these[apart], those[apart]
        np.minimum.at(lowest, np.maximum(these, those), np.minimum(these, those))
        while not np.array_equal(lower := lowest[lowest], lowest):
            lowest = lower
        these, those = lowest[these], lowest[those]
    return (np.cumsum(lowest == np.arange(count), dtype=np.int32) - 1)[lowest]


def grouped_folds(fraud: Booleans, groups: Integers | None, count: int, seed: int) -> list[Split]:
    """Stratified folds in which no group is on both sides. Unusable folds are left out."""
    random = np.random.default_rng(seed)
    groups = np.arange(len(fraud)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.column_stack([np.bincount(groups, side) for side in (~fraud, fraud)])
    order = random.permutation(len(sizes))
    order = order[np.argsort(-sizes.sum(axis=1)[order], kind="stable")]
    alone = sizes.sum(axis=1)[order] == 1
    fold_of = np.empty(len(sizes), int)
    loads = np.zeros((count, 2))
    for group in order[~alone]:
        side = int(sizes[group, 1] > 0)
        fold_of[group] = loads[:, side].argmin()
        loads[fold_of[group]] += sizes[group]
    for side in (0, 1):
        singles = order[alone & (sizes[order, side] == 1)]
        # Each single row takes the next place in whichever fold is emptiest.
        places = loads[:, side] + np.arange(len(singles))[:, None]
        fold_of[singles] = np.argsort(places.ravel(), kind="stable")[: len(singles)] % count
    folds = fold_of[groups]
    splits = (Split(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(count))
    return [split for split in splits if _usable(split, fraud)]


def forward_folds(
    fraud: Booleans, times: Floats, groups: Integers | None, count: int, first_share: float = 0.5
) -> list[Split]:
    """Cut what follows the first share of rows into periods, each tested on all before it.

    Rows of one moment stay together. A row whose group is in the training part is not tested.
    """
    cuts = np.quantile(times, np.linspace(first_share, 1, count + 1), method="lower")
    splits = []
    for start, end in zip(cuts, cuts[1:], strict=False):
        train, test = times <= start, (times > start) & (times <= end)
        if groups is not None:
            test &= ~np.isin(groups, groups[train])
        splits.append(Split(np.flatnonzero(train), np.flatnonzero(test)))
    return [split for split in splits if _usable(split, fraud)]


def shuffle_splits(
    fraud: Booleans, groups: Integers, count: int, test_share: float, seed: int
) -> list[Split]:
    """scikit-learn's stratified ones, so that a published seed gives the published splits.

    A row whose group is being tested is not trained on.
    """
    from sklearn.model_selection import StratifiedShuffleSplit

    splitter = StratifiedShuffleSplit(count, test_size=test_share, random_state=seed)
    return [
        Split(train[~np.isin(groups[train], groups[test])], test)
        for train, test in splitter.split(fraud, fraud)
    ]


def narrowed(splits: list[Split], chosen: Booleans, fraud: Booleans) -> list[Split]:
    """The same splits with only the `chosen` rows. Those that become unusable are left out."""
    splits = [Split(train[chosen[train]], test[chosen[test]]) for train, test in splits]
    return [split for split in splits if _usable(split, fraud)]


def _usable(split: Split, fraud: Booleans) -> bool:
    return len(split.test) > 0 and 0 < int(fraud[split.train].sum()) < len(split.train)
