import re
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

from fraudlang import FraudClassifier
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parser import Parser
from fraudlang.models.text.blocks.characters import count_runs
from tests.listings import SCAM, TEXTS


def batch(texts):
    return Dependencies(Parser().parse(texts))


def test_runs_are_counted_as_a_plain_loop_does():
    texts = ["aaa banana, aaa", "Nab 12 a ban 34!", "a", "İyi 酒店很好酒店"]
    expected = []
    for text in texts:
        line = f"\0\0 {re.sub(r'\d', '0', text.lower())}\0\0"
        middles = range(2, len(line) - 2)
        expected.append(Counter(line[m - r : m + r + 1] for m in middles for r in range(3)))
    columns = [tuple(own[run] for own in expected) for run in set().union(*expected)]
    _, counts = count_runs(batch(texts))
    assert sorted(map(tuple, counts.toarray().T)) == sorted(columns)


def test_the_words_share_the_margin_of_scikit_learns_tfidf(model):
    block = model.method.parts.text["characters"]
    dependencies = batch([SCAM, "Zzyzx quokkas, 77 of them!", "fee fee fee"])
    features, counts = count_runs(dependencies)
    _, own, known = np.intersect1d(features, block.features, return_indices=True)
    tfidf = TfidfTransformer().fit(counts[:, own])
    tfidf.idf_ = block.rarity[known]
    sums = np.add.reduceat(block.weigh(dependencies)[:, 0], dependencies.event_starts)
    assert sums / np.sqrt(dependencies.event_lengths) == pytest.approx(
        tfidf.transform(counts[:, own].sign()) @ block.weights[known], rel=1e-4
    )


def test_repeating_a_text_does_not_flatten_its_weights(model):
    block = model.method.parts.text["characters"]
    once, often = (block.weigh(batch([f"{SCAM} " * n]))[:, 0].mean() for n in (1, 200))
    assert often > once / 3 > 0


def test_a_script_without_spaces_is_learned():
    random = np.random.default_rng(0)
    letters = [chr(code) for code in range(0x4E00, 0x4E40)]
    fraud = np.arange(200) % 2 == 0
    texts = [
        "".join(random.permutation([*random.choice(letters, 12), "汇款" * int(own)]))
        for own in fraud
    ]
    texts = [f"{text} 。" for text in texts]
    model = FraudClassifier(without=["word2vec"]).fit(texts[:120], fraud[:120])
    assert np.mean(model.predict(texts[120:]) == fraud[120:]) > 0.95


def test_the_block_can_be_left_out():
    fraud = np.arange(20) % 2 == 0
    model = FraudClassifier(without=["characters", "word2vec"]).fit(TEXTS[:20], fraud).model_
    assert list(model.method.parts.text) == ["lexical", "pretrained"]
