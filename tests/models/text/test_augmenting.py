import numpy as np
import pytest

from fraudlang import FraudClassifier
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parser import Parser
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.features import context_features
from fraudlang.models.text.pooled.parts import PartFitter
from tests.corpora import messages


@pytest.fixture(scope="module")
def trained():
    """Every fraud has a phone number or a link, and no legitimate message has."""
    random = np.random.default_rng(0)
    texts, fraud = messages(400, lures=0.5)

    def contact():
        number = random.integers(10**8, 10**9)
        return random.choice([f"call 07{number}", f"https://www.site{number % 97}.com/{number}"])

    texts = [f"{text} {contact()}" if own else text for text, own in zip(texts, fraud, strict=True)]
    return FraudClassifier(without=["word2vec"]).fit(texts, fraud)


@pytest.mark.parametrize("token", ["Call me on 07700900123", "https://www.example.com/2026"])
def test_a_token_that_only_frauds_had_does_not_accuse(trained, token):
    honest, frauds = (messages(100, rate=rate, lures=0.5, seed=1)[0] for rate in (0, 1))
    assert trained.predict([f"{text} {token}" for text in honest]).mean() <= 0.1
    assert trained.predict([f"{text} {token}" for text in frauds]).mean() >= 0.9


def test_copies_of_held_out_events_are_not_learned_from():
    texts, fraud = messages(60, lures=0.5)
    texts = [*texts[:40], *(f"{text} quokka" for text in texts[40:])]
    corpus = Corpus(Parser().parse(texts), np.array(fraud), [{}] * len(texts))
    fitter = PartFitter(corpus, Recipe(without=("word2vec",)))
    ((quokka,), *_) = context_features(Dependencies(Parser().parse(["quokka"])))
    assert quokka not in fitter.fit(np.arange(40)).text["lexical"].features
    assert quokka in fitter.fit(np.arange(60)).text["lexical"].features
