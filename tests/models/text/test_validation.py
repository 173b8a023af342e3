import numpy as np
import pytest

from fraudlang import FraudClassifier
from fraudlang.evaluation.metrics import measure
from fraudlang.language.dependencies import dependency_batches
from fraudlang.language.near_duplicates import copy_groups, sketch
from fraudlang.language.parsing.parser import Parser
from fraudlang.models.text import corpus
from tests.corpora import message, messages


def fit(texts, fraud, groups=None, **settings):
    return FraudClassifier(**settings).fit(texts, np.asarray(fraud, int), groups).model_


def on(model, texts, fraud):
    scores = model.score(texts)
    return measure(fraud, scores, scores > model.threshold, resamples=0)


def test_edited_copies_are_grouped_and_other_texts_are_not():
    random = np.random.default_rng(0)
    originals = [f"{message(random, False, length=60)} Call 555 0101." for _ in range(100)]
    edited = [f"DEAR {t.upper().partition(' ')[2].replace('0101', '7788')}!" for t in originals]
    groups = copy_groups(
        sketch(dependency_batches(Parser().parse([*originals, *edited, "!", "?"])))
    )
    assert groups[:100].tolist() == groups[100:200].tolist()
    assert len(set(groups)) == 102


def test_copies_of_random_labels_give_chance_yet_are_remembered():
    texts, fraud = messages(120, rate=0.5, lures=0.03)
    model = fit([f"{text} {word}" for word in ("Hi", "Bye", "Yes") for text in texts], [*fraud] * 3)
    assert model.validation["roc_auc"] < 0.62
    assert model.training["near_duplicates"] == 360
    assert on(model, texts, fraud)["roc_auc"] > 0.95


def test_a_group_is_never_on_both_sides():
    texts, _ = messages(300, lures=0.03)
    accounts = np.arange(300) // 5
    signatures = [message(np.random.default_rng(a + 1), False, length=4) for a in accounts]
    signed = [f"{text} {signature}" for text, signature in zip(texts, signatures, strict=True)]
    assert fit(signed, accounts % 2).validation["roc_auc"] > 0.85
    assert fit(signed, accounts % 2, accounts).validation["roc_auc"] < 0.65


def test_word2vec_never_sees_a_test_row_or_its_unlabelled_copy(monkeypatch):
    taught, train_vectors = [], corpus.train_vectors

    def recorded(parses, seed):
        taught.append({parse.text for parse in parses})
        return train_vectors(parses, seed)

    monkeypatch.setattr(corpus, "train_vectors", recorded)
    texts, fraud = messages(100)
    FraudClassifier().fit([*texts, f"{texts[0]} Bye"], [*map(str, fraud), ""])
    assert [sum(text in some for some in taught) for text in texts] == [5] * 100  # of six fits
    assert all((texts[0] in some) == (f"{texts[0]} Bye" in some) for some in taught)


def test_held_out_figures_foretell_those_on_new_events():
    model = fit(*messages(800, lures=0.2))
    found = on(model, *messages(2000, lures=0.2, seed=1))
    low, high = model.validation["intervals"]["average_precision"]
    assert low < found["average_precision"] < high + 0.02
    assert found["calibration_error"] < 0.05


def test_a_rebalanced_corpus_is_calibrated_at_its_base_rate():
    model = fit(*messages(600, rate=0.5), base_rate=0.02)
    texts, fraud = messages(4000, rate=0.02, seed=1)
    assert model.score(texts).mean() == pytest.approx(0.02, abs=0.007)
    assert on(model, texts, fraud)["precision"] > 0.6


def test_the_default_threshold_is_useful_at_one_percent():
    found = on(fit(*messages(3000, rate=0.01, lures=0.5)), *messages(3000, 0.01, 0.5, seed=1))
    assert min(found["precision"], found["recall"]) > 0.6


def test_two_frauds_give_an_untested_model_that_says_so():
    model = fit(*messages(10, rate=0.2))
    assert model.validation is None
    assert "Too few frauds: 2" in model.training["problems"][0]
