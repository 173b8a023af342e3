"""Read a text whose words were misspelt on purpose, with letters put in or swapped: `prxize`."""

from collections.abc import Iterator
from functools import lru_cache

from fraudlang.language.disguise.vocabulary import (
    COMMON,
    LONGEST_WORD,
    commonest,
    english,
    frequency,
    is_known,
    other_languages,
)
from fraudlang.language.disguise.words import GONE, LETTERS, lower_words, respell

_LEAST_WORDS = 4
_LEAST_SHARE = 0.15  # of a text's distinct words; poor spellers stay below it


def correct_words(text: str) -> str:
    """Correct a text that is misspelt throughout. Ordinary typing errors stay."""
    words = set(lower_words(text))
    unknown = words.difference(english())
    if len(unknown) < (least := max(_LEAST_WORDS, _LEAST_SHARE * len(words))):
        return text
    strange = [word for word in unknown if 3 < len(word) <= LONGEST_WORD and not is_known(word)]
    foreign = sum(len(word) > 3 and word in other_languages() for word in unknown)
    if len(strange) < max(least, foreign):
        return text
    if sum(map(_is_misspelt, strange)) < max(least, 0.4 * len(unknown)):
        return text
    return respell(text, LETTERS, _corrected)


@lru_cache(50_000)
def _is_misspelt(word: str) -> bool:
    return any(frequency(edit) >= COMMON for edit in map(_shown, _edits(word)) if len(edit) > 2)


def _corrected(word: str) -> str:
    if not 2 < len(word) <= LONGEST_WORD or (zipf := frequency(word.lower())) >= COMMON:
        return word
    once = list(_edits(word))
    best, found = _commonest_of(once)
    if not zipf and found < COMMON and len(word) > 5:
        best, found = _commonest_of(
            [*once, *(shorter for edit in _shorter(word) for shorter in _shorter(edit))]
        )
    return best if found > (zipf + 2 if zipf else 0) else word


def _commonest_of(edits: list[str]) -> tuple[str, float]:
    by_word = {_shown(edit): edit for edit in edits if len(_shown(edit)) > 1}
    best, zipf = commonest(by_word)
    return by_word[best], zipf


def _shown(edit: str) -> str:
    return edit.replace(GONE, "")


def _edits(word: str) -> Iterator[str]:
    yield from _shorter(word)
    for place in range(len(word) - 1):
        yield word[:place] + word[place + 1] + word[place] + word[place + 2 :]
    for letter in dict.fromkeys(word):
        if len(word) - 3 > word.count(letter) > 1:
            yield word.replace(letter, GONE)
    if len(word) > 6:
        yield "".join(GONE if place % 2 else letter for place, letter in enumerate(word))
    yield word[0] + word[1:].replace("I", "l").replace("i", "l")
    yield word.replace("rn", "m" + GONE).replace("vv", "w" + GONE)


def _shorter(word: str) -> Iterator[str]:
    return (word[:place] + GONE + word[place + 1 :] for place in range(len(word)))
