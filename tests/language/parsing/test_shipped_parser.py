"""The shipped weights: a floor for their accuracy, and quantisation that no batch can move."""

import re
from pathlib import Path

import numpy as np

from fraudlang.language.parsing.builtin import engine
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.parsing.scheme import RELATIONS, TAGS

LINES = Path(__file__).with_name("labelled_sentences.txt").read_text().splitlines()
SENTENCES = [[word.split("/") for word in line.split()] for line in LINES if line[0] != "#"]
TEXTS = [re.sub(r" (?=\W)", "", " ".join(form for form, *_ in own)) for own in SENTENCES]


def test_accuracy_on_model_labelled_sentences():
    (parse,) = Parser().parse([" ".join(TEXTS)])
    lengths = list(map(len, SENTENCES))
    starts = np.cumsum(lengths) - lengths
    forms, tags, heads, relations = np.concatenate(SENTENCES).T
    heads = np.where(heads == "0", -1, heads.astype(int) - 1 + starts.repeat(lengths))
    assert parse.words == forms.tolist()
    assert parse.sentence_starts.tolist() == starts.tolist()
    assert np.mean(np.take(TAGS, parse.tags) == tags) >= 0.98
    las = np.mean((parse.heads == heads) & (np.take(RELATIONS, parse.relations) == relations))
    assert las >= 0.95


def test_arc_scores_do_not_depend_on_the_batch():
    """A parse seldom shows a small change in the scores, so the scores themselves are compared."""
    built = engine.BuiltinEngine()
    random, vocabulary = np.random.default_rng(0), " ".join(TEXTS).split()
    for length in (1, 2, 5, 12, 60):
        words = random.choice(vocabulary, 8 * length).tolist()
        places = 2 * np.arange(len(words))
        rows, of_word = built._speller.spell(words, places, places + 1)
        together = of_word.reshape(-1, length).T.copy()
        groups = [together, *(own[:, None].copy() for own in together.T)]
        whole, *alone = built._parser.run(None, {"spellings": rows[None], "groups": groups})[-1]
        np.testing.assert_allclose(whole, np.concatenate(alone), atol=1e-4)


def test_a_text_parses_the_same_over_many_calls(monkeypatch):
    (whole,) = Parser().parse([text := "\n\n".join(TEXTS)])
    monkeypatch.setattr(engine, "_GROUPS_PER_CALL", 2)
    (parted,) = Parser().parse([text])
    for name in ("heads", "relations", "tags", "sentence_starts"):
        assert getattr(parted, name).tolist() == getattr(whole, name).tolist()


def test_parses_are_stored_apart_from_those_of_the_unquantised_weights():
    assert Parser().has_weights_of(unquantised := "builtin-071808f52938-2")
    assert Parser().version != unquantised
