import pytest

from fraudlang.language.disguise import unmask
from fraudlang.language.parsing.parser import Parser


@pytest.mark.parametrize("word", ["D\u200bear", "D\u0435ar", "𝐃𝐞𝐚𝐫", "Ｄｅａｒ", "D\u0336ear"])
def test_a_disguised_word_is_read_plainly_and_found_in_the_original(word):
    text = f"Hello, {word} friend"
    (parse,) = Parser().parse([text])
    assert parse.words == ["Hello", ",", "Dear", "friend"]
    assert text[parse.starts[2] : parse.ends[2]] == word
    assert len(unmask(text).disguises) > 0


def test_a_word_made_wholly_of_look_alikes():
    assert unmask("Please \u0440\u0430\u0443 now").text == "Please pay now"


@pytest.mark.parametrize(
    "text",
    ["Он живёт в Москве, а я работаю в IBM.", "Ο καιρός είναι καλός", "café naïve", "می\u200cروم"],
)
def test_real_foreign_text_is_left_alone(text):
    assert unmask(text).text == text
    assert len(unmask(text).disguises) == 0


@pytest.mark.parametrize("text", ["hy\u00adphen", "love it ❤\ufe0f", "end.\u200b Next"])
def test_ordinary_invisible_characters_are_no_disguise(text):
    assert len(unmask(text).disguises) == 0
