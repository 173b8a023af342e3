from random import Random

import numpy as np
import pytest

from benchmarks.disguises import KNOWN
from fraudlang import FraudClassifier
from tests.corpora import message, messages
from tests.listings import HONEST, SCAM


@pytest.fixture(scope="module")
def trained():
    texts, fraud = messages(600, lures=0.5)
    return FraudClassifier().fit(texts, fraud).model_


def padded(texts):
    random = np.random.default_rng(2)
    return [" ".join(random.permutation([t, *(message(random, 0) for _ in "abc")])) for t in texts]


def flagged(model, texts):
    return np.mean(model.score(texts) > model.threshold)


def test_a_buried_fraud_is_found_and_its_evidence_adds_up(trained):
    frauds, _ = messages(200, rate=1, lures=0.5, seed=1)
    assert flagged(trained, padded(frauds)) >= 0.9 * flagged(trained, frauds)
    found = trained.explain(" ".join([*messages(20, rate=0, seed=3)[0], frauds[0]]))
    start, end = found.passage
    assert start >= found.text.index(frauds[0]) - 80
    assert all(s.contribution == 0 for s in found.sentences if s.end <= start or s.start >= end)
    total = found.bias + sum(sentence.contribution for sentence in found.sentences)
    assert 1 / (1 + np.exp(-total)) == pytest.approx(found.score)


def test_length_is_no_evidence_even_where_the_frauds_were_longer():
    random = np.random.default_rng(0)

    def text(fraud, sentences):
        return " ".join(message(random, fraud, 0.15, 15) for _ in range(sentences))

    fraud = np.arange(400) % 2 == 0
    model = (
        FraudClassifier()
        .fit([text(own, random.integers(1, 5) + 2 * own) for own in fraud], fraud)
        .model_
    )
    short, long, longest = (flagged(model, [text(0, n) for _ in range(200)]) for n in (2, 8, 40))
    assert max(long, longest) <= short + 0.03


@pytest.mark.parametrize("disguised", ["f\u200bee", "f\u0435\u0435", "\U0001d41fee"])
@pytest.mark.parametrize("text", [SCAM, f"{HONEST} No fee."])
def test_a_disguised_word_reads_the_same_and_counts_against_the_event(model, text, disguised):
    plain, hidden = (model.explain(own) for own in (text, text.replace("fee", disguised)))
    words = [[d for s in found.sentences for d in s.dependencies] for found in (plain, hidden)]
    gains = {a.dependent: b.contribution - a.contribution for a, b in zip(*words, strict=True)}
    assert gains.pop("fee") == pytest.approx(np.log(4))
    assert list(gains.values()) == pytest.approx([0] * len(gains))


@pytest.mark.parametrize("unit", ["x", "ha"])
def test_a_long_run_of_one_letter_weighs_as_a_short_one(model, unit):
    assert model.score([f"{HONEST} {unit * 60}"]) == pytest.approx(
        model.score([f"{HONEST} {unit * 2}"]), abs=0.05
    )


def test_a_disguise_never_clears_an_event_even_where_honest_writers_use_them():
    texts, fraud = messages(200, lures=0.5)
    texts = [text if bad else f"{text} 𝐭𝐡𝐚𝐧𝐤𝐬" for text, bad in zip(texts, fraud, strict=True)]
    model = FraudClassifier().fit(texts, fraud).model_
    plain, styled = model.score([f"{SCAM} thanks", f"{SCAM} 𝐭𝐡𝐚𝐧𝐤𝐬"])
    assert styled == pytest.approx(plain)


@pytest.mark.parametrize("kind", ["small capitals", "s p a c e d", "leetspeak", "bro ken words"])
def test_a_disguised_scam_is_flagged_and_its_evidence_adds_up(model, kind):
    found = model.explain(KNOWN[kind](SCAM, Random(0)))
    assert found.score > model.threshold
    total = found.bias + sum(sentence.contribution for sentence in found.sentences)
    assert 1 / (1 + np.exp(-total)) == pytest.approx(found.score)
