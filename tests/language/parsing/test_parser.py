import conllu
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fraudlang.errors import FraudlangError
from fraudlang.language.parsing.builtin.engine import LONGEST_SENTENCE, BuiltinEngine
from fraudlang.language.parsing.builtin.trees import break_cycles
from fraudlang.language.parsing.conllu import to_conllu
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.parsing.pieces import LONGEST_PIECE, pieces
from fraudlang.language.parsing.scheme import RELATIONS, ROOT, TAGS
from fraudlang.language.preparing import prepare
from tests import listings


def parse(text):
    return Parser().parse([text])[0]


def sentences(text):
    parsed = parse(text)
    return [text[slice(*parsed.span(words))] for words in parsed.sentences()]


def assert_trees(parsed):
    for words in parsed.sentences():
        assert [parsed.heads[w] for w in words].count(-1) == 1
        for word in words:
            assert (parsed.heads[word] == -1) == (parsed.relations[word] == ROOT)
            for _ in words:
                if parsed.heads[word] >= 0:
                    word = parsed.heads[word]
                    assert word in words
            assert parsed.heads[word] == -1


def test_triples_and_tags_of_a_plain_sentence():
    parsed = parse("She paid the fee.")
    relations = [RELATIONS[code] for code in parsed.relations]
    assert relations == ["nsubj", "root", "det", "obj", "punct"]
    assert parsed.heads.tolist() == [1, -1, 3, 1, 1]
    assert [TAGS[code] for code in parsed.tags] == ["PRON", "VERB", "DET", "NOUN", "PUNCT"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I don't know John's gonna pay", "I do n't know John 's gon na pay"),
        ("$1,200.50 (at https://a.example/x?y=1).", "$ 1,200.50 ( at https://a.example/x?y=1 ) ."),
        ("Mr. O'Neil e-mailed a.b@example.com!!", "Mr. O'Neil e-mailed a.b@example.com !!"),
    ],
)  # fmt: skip
def test_words(text, words):
    assert parse(text).words == words.split()


@pytest.mark.parametrize(
    "parts",
    [
        ("The show ends here.", "", "Next we go home."),
        ("Free drinks", "\n\n", "free parking"),
        ("Bring your ticket", "\n", "Doors open at nine"),
    ],
)
def test_sentence_breaks(parts):
    assert sentences("".join(parts)) == [parts[0], parts[2]]


def test_a_wrapped_line_is_no_sentence_break():
    text = "I am the regional manager of the International Commercial\nBank of Ghana."
    assert sentences(text) == [text]


@given(st.text(max_size=200) | st.text("ab .!\n'’-5:/@\u200bе", max_size=200))
def test_any_text_gives_trees_and_valid_conllu(description):
    text = prepare(description).text
    parsed = parse(text)
    assert_trees(parsed)
    assert (parsed.starts[1:] >= parsed.ends[:-1]).all()
    if text.isascii():
        assert parsed.words == [text[a:b] for a, b in zip(parsed.starts, parsed.ends, strict=True)]
        assert "".join(parsed.words) == "".join(text.split())
    rows = [line for line in to_conllu(parsed, "a", 1).split("\n") if line[:1].isdigit()]
    assert [len(row.split("\t")) for row in rows] == [10] * len(parsed.words)


def test_a_text_parses_the_same_in_any_batch():
    texts = [prepare(text).text for text in listings.TEXTS[:30]]
    for text, together in zip(texts, Parser().parse(texts), strict=True):
        assert to_conllu(together, "a", 1) == to_conllu(parse(text), "a", 1)


def test_endless_text_is_cut_and_nothing_is_lost():
    text = "we pay you " * 3000 + "x" * 30_000
    assert max(end - start for start, end in pieces(text)) <= LONGEST_PIECE
    parsed = parse(text)
    assert max(map(len, parsed.sentences())) <= LONGEST_SENTENCE
    assert "".join(parsed.words) == text.replace(" ", "")


@given(st.integers(1, 12), st.integers(0, 10_000))
def test_cycles_are_broken_for_any_scores(length, seed):
    scores = np.random.default_rng(seed).normal(size=(1, length, length)).astype(np.float32)
    scores[0, range(length), range(length)] = -99
    scores[0, 0, 0] = 99
    heads = break_cycles(scores[0].argmax(axis=1), np.array([length]), scores.ravel())
    ancestors = np.arange(length)
    for _ in range(length):
        ancestors = heads[ancestors]
    assert not ancestors.any()


def test_conllu_keeps_the_text_as_written():
    (sentence,) = conllu.parse(to_conllu(parse("D\u200bear friend, don't\nwait."), "e 1", 1))
    assert sentence.metadata["text"] == "D\u200bear friend, don't wait."
    assert sentence[0]["misc"]["CorrectForm"] == "Dear"
    assert sentence.to_tree().token["form"] == "wait"


def test_conllu_writes_words_that_share_characters_as_one_token():
    arrays = [0, 0, 3], [2, 2, 7], [2, 2, -1], [7, 16, 0], [1, 5, 7], [0]
    text = to_conllu(Parse("du pain", ["de", "le", "pain"], *map(np.array, arrays)), "a", 1)
    (sentence,) = conllu.parse(text)
    assert [word["form"] for word in sentence] == ["du", "de", "le", "pain"]
    assert sentence[0]["id"] == (1, "-", 2)


def test_other_languages_need_stanza():
    with pytest.raises(FraudlangError, match="parser='stanza'"):
        Parser(language="fr")


def test_training_makes_weights_that_learn_their_treebank(tmp_path):
    from fraudlang.language.parsing.builtin.training.fitting import train_parser
    from fraudlang.language.parsing.builtin.training.treebank import read_treebank

    gold = parse("She paid the fee.")
    (tmp_path / "tiny.conllu").write_text(to_conllu(gold, "a", 1) * 20)
    train_parser(read_treebank(tmp_path / "tiny.conllu"), tmp_path, epochs=40, seed=0, report=len)
    engine = BuiltinEngine(tmp_path)
    assert to_conllu(engine.parse(gold.text, [(0, 17)]), "a", 1) == to_conllu(gold, "a", 1)
    assert engine.version != BuiltinEngine().version
