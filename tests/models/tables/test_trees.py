import lightgbm
import numpy as np
import pyarrow as pa

from fraudlang.models.tables.hashing import hash_texts
from fraudlang.models.tables.trees import Trees


def test_contributions_add_up_to_lightgbms_own_prediction():
    random = np.random.default_rng(0)
    values = np.column_stack([random.normal(size=(3000, 3)), random.integers(12, size=3000)])
    fraud = values[:, 0] * values[:, 1] + (values[:, 3] % 3 == 0) + random.normal(size=3000) > 1
    values[random.random(3000) < 0.3 * fraud, 1] = np.nan
    values[:, 2] = 1
    data = lightgbm.Dataset(values, fraud, categorical_feature=[3])
    settings = {"objective": "binary", "num_leaves": 16, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, data, 30)
    trees = Trees.of(booster.dump_model(), [0, 0, 0, 13])
    values[:50, 0], values[50:100, 3], values[100, 0] = np.nan, 12, trees.edges[0]
    contributions = trees.contributions(values)
    expected = booster.predict(values, raw_score=True, num_threads=1)
    np.testing.assert_allclose(contributions.sum(axis=1) + trees.bias, expected, atol=1e-12)
    np.testing.assert_allclose(trees.margins(values), expected, atol=1e-12)
    assert not contributions[:, 2].any()


def test_a_text_has_one_hash_wherever_it_stands():
    texts = ["ab", "", "ba", "ab\0", "x" * 300_000, "ab"]
    keys = hash_texts(pa.array(texts))
    assert keys[0] == keys[5] == hash_texts(pa.array(texts)[5:])[0]
    assert len(set(keys)) == 5 and keys[1] == 0
