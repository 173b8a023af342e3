from dataclasses import replace

import numpy as np
import pytest

from fraudlang.evaluation.gate import Cases, harm_of_new_labels
from fraudlang.evaluation.verdict_bias import NOT_BY_TIME, Review
from fraudlang.language.parsing.parser import Parser
from fraudlang.models.text import comparing
from fraudlang.models.text.corpus import Recipe
from fraudlang.models.text.fitting import fit_model
from fraudlang.models.text.gathering import Annotations
from fraudlang.records import Columns
from tests.corpora import message, messages

RATE = 0.15
FILE, DAY, LATER = np.split(np.arange(2400), [400, 1600])
TEXTS, FRAUD = messages(2400, RATE, lures=0.27)


@pytest.fixture(scope="module")
def parses():
    return Parser().parse(TEXTS)


def fit(parses, rows, labels, old=None, review=None, time=None, group=None, **settings):
    fields = [{"when": str(row), "author": str(row % 400)} for row in rows]
    columns = Columns(("text",), time=time, group=group)
    annotations = Annotations(labels.tolist(), fields, columns, (), review)
    recipe = Recipe(**{"without": ("word2vec", "pretrained")} | settings)
    return fit_model(annotations.corpus([parses[row] for row in rows]), recipe, old)


def scores_of(model, parses, rows):
    return model.score_parses([parses[row] for row in rows], [{}] * len(rows))


def retrain(parses, old, choose, file=FILE, flip=False, **settings):
    scores = scores_of(old, parses, DAY)
    judged = choose(scores > old.threshold, FRAUD[DAY])
    said = np.append(np.full(len(file), np.nan), scores[judged])
    review = Review(said, said > old.threshold, scores[~judged], scores[~judged] > old.threshold)
    labels = np.append(FRAUD[file], FRAUD[DAY[judged]] ^ flip)
    return fit(parses, np.append(file, DAY[judged]), labels, old, review, **settings)


@pytest.fixture(scope="module")
def old(parses):
    return fit(parses, FILE, FRAUD[FILE])


@pytest.mark.parametrize(
    ("choose", "time"),
    [
        (lambda flagged, _: flagged, None),
        (lambda _, fraud: fraud, None),
        (lambda _, fraud: fraud, "when"),
        (lambda flagged, fraud: flagged & ~fraud, None),
    ],
    ids=["flagged", "frauds", "frauds by time", "false alarms"],
)
def test_lopsided_verdicts_keep_scores_calibrated_and_are_not_worse(parses, old, choose, time):
    new = retrain(parses, old, choose, time=time)
    assert new.decision.fraud_share == pytest.approx(FRAUD[FILE].mean())
    assert scores_of(new, parses, LATER).mean() == pytest.approx(FRAUD[LATER].mean(), abs=0.025)
    assert new.training["comparison"]["worse"] is None
    assert (NOT_BY_TIME in new.training["problems"]) == bool(time)


def test_a_base_rate_holds_when_the_file_was_rebalanced_and_the_traffic_not(parses):
    file = np.append(FILE[FRAUD[FILE]], FILE[~FRAUD[FILE]][:70])
    old = fit(parses, file, FRAUD[file], base_rate=RATE)
    new = retrain(parses, old, lambda _, fraud: fraud, file, base_rate=RATE)
    assert scores_of(new, parses, LATER).mean() == pytest.approx(FRAUD[LATER].mean(), abs=0.04)


@pytest.mark.parametrize("count", [60, 1000])
def test_flipped_verdicts_are_worse_though_they_look_better_on_themselves(parses, old, count):
    new = retrain(parses, old, lambda flagged, _: flagged & (flagged.cumsum() <= count), flip=True)
    assert "was trained on" in new.training["comparison"]["worse"]


def test_reversed_verdicts_are_worse_where_mere_corrections_are_not(parses, old):
    file = LATER[:200]  # not the old model's, so that no harm can show on what it learned
    everything = retrain(parses, old, lambda flagged, _: flagged | True, file, flip=True)
    assert "reversed" in everything.training["comparison"]["worse"]
    corrections = retrain(parses, old, lambda flagged, fraud: flagged != fraud, file)
    assert corrections.training["comparison"]["worse"] is None


def test_added_verdicts_answer_for_a_lead_of_the_old_model_only_with_other_options(
    parses, old, monkeypatch
):
    monkeypatch.setattr(
        comparing, "_old_scores", lambda _, rows, corpus, __: corpus.fraud[rows] * 1.0
    )

    def worse(**settings):
        new = retrain(parses, old, lambda flagged, _: flagged | True, **settings)
        return new.training["comparison"]["worse"]

    assert worse() is None
    assert "never saw" in worse(without=("word2vec", "pretrained", "characters"))


def test_kin_of_the_old_training_events_give_the_old_model_no_head_start(parses, old):
    rows = np.append(FILE[:200], DAY[:400])
    compared = fit(parses, rows, FRAUD[rows], old, group="author").training["comparison"]
    assert compared["old"]["rows"] == compared["new"]["rows"] == 200


@pytest.mark.parametrize(("count", "is_harm"), [(36, False), (720, True)])
def test_a_slight_harm_counts_only_on_many_cases(count, is_harm):
    fraud = np.arange(count) % 3 == 0
    without = np.where(fraud, 3.0, -3.0) + np.resize([-2, -1, 0, 1, 2], count)
    added = without - np.where(fraud, 0.7, -0.7)
    cases = Cases(fraud, np.ones(count), np.arange(count))
    assert bool(harm_of_new_labels(cases, without, added, 0.02, 0)) == is_harm


def test_learning_a_new_kind_of_fraud_is_worth_a_little_on_the_old_kinds(parses, old):
    random, parses = np.random.default_rng(0), list(parses)
    # The new scam is made of words that were innocent.
    innocent = " ".join(TEXTS[row] for row in FILE[~FRAUD[FILE]][:2]).lower().split()
    wave = DAY[FRAUD[DAY]][:120]
    texts = [
        f"{message(random, False, length=12)} {' '.join(random.choice(innocent, 8))}" for _ in wave
    ]
    for row, parse in zip(wave, Parser().parse(texts), strict=True):
        parses[row] = parse
    compared = retrain(parses, old, lambda _, fraud: fraud).training["comparison"]
    assert compared["new"]["recall"] > compared["old"]["recall"] + 0.3
    assert compared["worse"] is None


def test_a_much_poorer_model_is_worse_and_another_seed_is_not(parses, old):
    def worse(rows, **settings):
        return fit(parses, rows, FRAUD[rows], old, **settings).training["comparison"]["worse"]

    style_alone = ("words", "triples", "word_tags", "characters", "word2vec", "pretrained")
    assert "never saw" in worse(DAY[:400], without=style_alone)
    assert "was trained on" in worse(FILE, without=style_alone)
    assert "too few to test" in worse(np.append(FILE[FRAUD[FILE]][:2], FILE[~FRAUD[FILE]][:8]))
    assert worse(FILE, seed=1) is None


def test_the_same_weights_read_a_column_in_another_format(parses):
    rows = FILE[:100]
    fields = [{"price": "900.50" if FRAUD[row] else "2.50"} for row in rows]
    annotations = Annotations(FRAUD[rows].tolist(), fields, Columns(("text",), features=("price",)))
    model = fit_model(annotations.corpus(parses[:100]), Recipe(without=("word2vec",)))
    (form,) = model.method.formats
    other = replace(model, method=model.method.with_formats([replace(form, decimal=",")]))

    def score(model, price):
        return model.score_parses(parses[:1], [{"price": price}])[0]

    assert score(other, "1.000") == score(model, "1000") > score(model, "1.000")
