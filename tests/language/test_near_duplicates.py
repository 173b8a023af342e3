import pytest

from fraudlang.language.dependencies import Dependencies
from fraudlang.language.near_duplicates import Words, sketch
from fraudlang.language.parsing.parser import Parser
from fraudlang.linking.marks import marks_of

TEXT = (
    "Our regional orchestra is in need of an engineer who will design services, mentor "
    "colleagues and work on each of its tools too, if it is open to you."
)


def parsed(*texts):
    return Dependencies(list(Parser().parse(texts)))


@pytest.mark.parametrize(
    ("plain", "fake"), [("e", "é"), ("o", "0"), ("i", "1"), ("e", "3"), ("oi", "01"), (" ", "_")]
)
def test_a_disguised_copy_has_the_marks_of_its_original(plain, fake):
    parses = parsed(TEXT, TEXT.translate(str.maketrans(plain, fake))).parses
    original, copy = marks_of(parses, [{}, {}])
    assert copy.words.tolist() == original.words.tolist() and copy.sketch == original.sketch
    assert len(copy.places) == len(copy.words) and copy.places[-1] < len(parses[1].words)


def test_plain_words_numbers_and_other_scripts_keep_their_hashes():
    numbers = "On the 1st or 3rd at 1pm, pay $1,300.50 for 10kg, 1kg or 3x 1990s AB1034 0 1 B2B."
    texts = parsed(TEXT, numbers, "?!", "Он живёт в Москве がんばって", "1", "n")
    for folded, spelt in zip(Words.of(texts), Words.as_spelt(texts), strict=True):
        assert folded.tolist() == spelt.tolist()


def test_the_sketches_that_models_hold_go_by_spelling():
    original, copy = sketch([parsed("a cafe with a naive decor", "a café with a naïve décor")])
    assert (original == copy).mean() < 0.5
