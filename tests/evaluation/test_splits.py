import numpy as np
import pytest

from fraudlang.evaluation.leaks import category_gives_away, number_gives_away
from fraudlang.evaluation.splits import forward_folds, grouped_folds, join_groups


@pytest.mark.parametrize("seed", range(10))
def test_folds_test_each_row_once_and_keep_groups_whole(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(0, 400, 500)
    fraud = (random.random(400) < 0.1)[groups]
    splits = grouped_folds(fraud, groups, 5, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(500))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)
    assert np.ptp([fraud[test].sum() for _, test in splits]) <= 2


@pytest.mark.parametrize("seed", range(10))
def test_forward_folds_never_train_on_the_future_or_on_a_copy(seed):
    random = np.random.default_rng(seed)
    times, groups = random.integers(0, 40, 500), random.integers(0, 2000, 500)
    splits = forward_folds(random.random(500) < 0.2, times, groups, 4)
    assert len(splits) == 4
    for train, test in splits:
        assert times[train].max() < times[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_groups_join_through_any_key_but_not_through_a_missing_one():
    joined = join_groups(np.array([0, 0, 1, 2, 3]), np.array([-1, 7, 7, -1, -1]))
    assert joined.tolist() == [0, 0, 0, 1, 2]


def test_giveaways_are_told_from_strong_honest_columns():
    random = np.random.default_rng(0)
    rows = np.arange(1000)
    fraud = rows < 50
    assert number_gives_away(rows.astype(float), fraud)
    assert number_gives_away(np.where(fraud, random.random(1000), np.nan), fraud)
    assert category_gives_away(fraud * random.integers(1, 4, 1000), fraud)
    assert category_gives_away(np.where(fraud, rows + 1, 0), fraud)
    assert not number_gives_away(random.normal(3 * fraud), fraud)
    assert not number_gives_away(np.zeros(1000), fraud)
    assert not category_gives_away(rows, fraud)
    assert not category_gives_away(rows < 100, fraud)
