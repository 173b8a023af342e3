"""A large corpus is fitted through a weighted sample. Here `sample` is set low to show that."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from fraudlang import FraudlangError
from fraudlang.evaluation.metrics import COUNTS, average_precision
from fraudlang.evaluation.verdict_bias import Review
from fraudlang.language.parsing.packed import PackedParse
from fraudlang.language.parsing.parser import Parser
from fraudlang.models.text.corpus import Recipe
from fraudlang.models.text.fitting import fit_model
from fraudlang.models.text.gathering import Annotations
from fraudlang.models.text.sampling import sampled
from fraudlang.records import Columns
from tests.corpora import messages

KNOWN, SIZE = 2400, 960  # the default share of 100,000 events
TEXTS, FRAUD = messages(KNOWN + 1200, rate=0.08, lures=0.25)
RECIPE = Recipe(without=("word2vec", "pretrained", "characters"), sample=SIZE)


@pytest.fixture(scope="module")
def parses():
    return Parser().parse(TEXTS)


def corpus_of(parses, labels=FRAUD[:KNOWN], review=None, **roles):
    fields = [{"when": str(row), "seller": str(row % 800)} for row in range(len(labels))]
    annotations = Annotations(labels.tolist(), fields, Columns(("text",), **roles), (), review)
    return annotations.corpus(parses[: len(labels)])


@pytest.fixture(scope="module")
def model(parses):
    return fit_model(corpus_of(parses), RECIPE)


def new_scores(model, parses):
    return model.score_parses(parses[KNOWN:], [{}] * len(parses[KNOWN:]))


def test_a_sample_keeps_every_fraud_favours_hard_events_and_weighs_as_the_whole(parses):
    sample = sampled(corpus_of(parses), RECIPE)
    assert len(sample.fraud) == pytest.approx(SIZE, abs=2)
    assert sample.weights[sample.fraud].tolist() == [1] * FRAUD[:KNOWN].sum()
    assert sample.weights.sum() == pytest.approx(KNOWN, rel=0.01)
    scores = sample.draw.pilot_scores
    assert scores[sample.draw.rows][~sample.fraud].mean() > 1.5 * scores[~FRAUD[:KNOWN]].mean()


def test_its_model_is_near_that_of_all_events(parses, model):
    whole = fit_model(corpus_of(parses), replace(RECIPE, sample=None))
    assert whole.training["sample"] is None
    ours, best = (average_precision(FRAUD[KNOWN:], new_scores(m, parses)) for m in (model, whole))
    assert ours > best - 0.05  # so small a corpus still gains from every event


def test_scores_and_figures_are_of_the_whole_corpus_and_the_user_is_told(parses, model):
    scores, figures = new_scores(model, parses), model.validation
    assert scores.mean() == pytest.approx(FRAUD[KNOWN:].mean(), abs=0.015)
    assert sum(figures[name] for name in COUNTS) == pytest.approx(KNOWN, rel=0.01)
    low, high = figures["intervals"]["average_precision"]
    assert low < average_precision(FRAUD[KNOWN:], scores) < high + 0.05
    about = model.describe()
    assert about.frauds + about.legitimate == len(model.seen) == KNOWN
    assert f"a sample of {model.training['sample']['events']} events" in about.how_tested


def test_verdicts_are_drawn_first_and_reversed_ones_are_caught(parses, model):
    scores = new_scores(model, parses)[:150]
    said = np.append(np.full(KNOWN, np.nan), scores)
    review = Review(said, said > model.threshold, np.empty(0), np.empty(0, bool))
    labels = np.append(FRAUD[:KNOWN], ~FRAUD[KNOWN : len(said)])
    corpus, recipe = corpus_of(parses, labels, review), RECIPE
    assert set(range(KNOWN, len(said))) <= set(sampled(corpus, recipe).draw.rows)
    assert fit_model(corpus, recipe, model).training["comparison"]["worse"]


def test_a_sample_goes_with_accounts_times_and_votes(parses):
    corpus = corpus_of(parses, account="seller", time="when")
    training = fit_model(corpus, replace(RECIPE, sample=300)).training
    assert training["split"] == "time"
    assert np.isfinite(training["account_weights"]).all()
    voted = fit_model(corpus_of(parses), Recipe("vote", sample=100)).training["sample"]
    assert voted["frauds"] == pytest.approx(8, abs=2)


@pytest.mark.parametrize("size", [0, 99, 500.5, "all"])
def test_a_useless_size_is_refused(size):
    with pytest.raises(FraudlangError, match="at least 100"):
        Recipe(sample=size)


@pytest.mark.parametrize(
    "text", ["Pay the f e e. Now!", "\ufdfa " * 900, "Far too long. " * 2500], ids=len
)
def test_a_packed_parse_comes_back_whole(text):
    parse = replace(Parser().parse([text])[0], hidden="unseen")
    unpacked = pickle.loads(pickle.dumps(PackedParse.of(parse))).unpack()
    for name in parse.__slots__:
        assert np.array_equal(getattr(unpacked, name), getattr(parse, name))


def test_a_model_prints_as_one_short_line(model):
    assert repr(model) == f"<TextModel {model.version}>"
