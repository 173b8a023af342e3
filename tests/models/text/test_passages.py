import numpy as np
import pytest

from fraudlang.models.text.pooled.passages import USUAL_DISCOUNT, learn_discount, worst_passages

LENGTH, LENGTHS = 40, np.array([27, 40, 60])


def legitimate(count, spread, seed):
    """Words' weights, such that an event's margin has this standard deviation."""
    return list(
        np.random.default_rng(seed).normal(0, spread, (count, LENGTH, 2)) * [1, 0] - [0.3, 0]
    )


@pytest.mark.parametrize("spread", [1.8, 2.2])
def test_the_learned_discount_flags_long_texts_about_as_often_as_single_ones(spread):
    discount = learn_discount(legitimate(1000, spread, 0), np.ones(1000), -1, LENGTH, LENGTHS)
    new = np.concatenate(legitimate(5000, spread, 1))
    single, long = (
        np.mean(
            worst_passages(np.full(5000 // n, LENGTH * n), new, LENGTH, LENGTHS, discount).margins
            > 1
        )
        for n in (1, 5)
    )
    assert discount < USUAL_DISCOUNT
    assert 0.5 * single < long < 1.2 * single


def test_too_few_false_alarms_leave_the_usual_discount():
    assert (
        learn_discount(legitimate(300, 0.5, 0), np.ones(300), -1, LENGTH, LENGTHS) == USUAL_DISCOUNT
    )
