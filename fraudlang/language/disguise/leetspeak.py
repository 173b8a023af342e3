"""Read digits and signs that stand for letters: `fr33 c@sh`."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from fraudlang.language.disguise.vocabulary import (
    COMMON,
    commonest,
    english,
    other_languages,
    spellings,
)
from fraudlang.language.disguise.words import in_case_of, is_address, mixed_tokens, respell

_LETTERS = {
    "0": "o", "1": "il", "2": "z", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "tl", "8": "b",
    "9": "g", "@": "a", "$": "s", "!": "il", "|": "li", "+": "t", "€": "e", "£": "le", "¢": "c",
    "(": "c", "#": "h", "¡": "i",
}  # fmt: skip
_SIGNS = re.escape("".join(_LETTERS))
_SIGN = re.compile(f"[{_SIGNS}]")
_WORD = re.compile(rf"(?:[^\W_]|[{_SIGNS}])+")
_BESIDE_LETTER = re.compile(rf"[{_SIGNS}][^\W\d]|[^\W\d][{_SIGNS}]")
_EDGES = re.compile(r"([!(#|+¡]*)(.*?)([!(#|+]*)$")
_INSIDE = re.compile(rf"[A-Za-z][{_SIGNS}]{{1,3}}[A-Za-z]")
_QUANTITY = re.compile(
    r"[$£€]\d+[a-z]?|\d*(?:1st|2nd|3rd|\dth)|\d+(?:[ap]m|[kmc][gmlb]|gb|p[tx]?|in|k|x|mins?|hrs?)|\d0s",
    re.I,
)
_AMONG_LETTERS = re.compile("(?<=[a-z])[013457]{1,2}(?=[a-z])")
_FEW_DIGITS = re.compile(r"(?<!\d)[013457]{1,3}(?!\d)")
_LONGEST_TOKEN = 80


class _Reading(NamedTuple):
    written: str
    plain: str
    zipf: float

    @property
    def swaps(self) -> list[tuple[str, str]]:
        pairs = zip(self.written, self.plain, strict=True)
        return [(old, new.lower()) for old, new in pairs if old != new]

    @property
    def is_sure(self) -> bool:
        """Whether it is a common word with a sign inside, unlike `mp3`, `Top5` or `4ever`."""
        least = COMMON if len(self.written) > 3 else 5
        return self.zipf >= least and bool(_INSIDE.search(self.written))


def plain_leetspeak(text: str) -> str:
    """Read leetspeak as letters. Doubtful words, such as `t0`, need several surer ones."""
    tokens = mixed_tokens(text)
    odd = [word for token in tokens if len(token) <= _LONGEST_TOKEN for word in _odd_words(token)]
    if not odd:
        return text
    found = [word for word in odd if word.zipf >= COMMON]
    if not found and len(odd) < 4:
        return text
    sure = {word.written: word.plain for word in found if word.is_sure}
    if len(found) < len(odd) / 2:
        abroad = list(filter(None, map(_in_other_languages, odd)))
        found = abroad if len(abroad) >= max(4, len(odd) / 2) else found
    if len(found) + len(sure) < 4 or len(found) < len(odd) / 3:
        return respell(text, _WORD, lambda word: sure.get(word, word)) if sure else text
    swaps = Counter(swap for word in found for swap in word.swaps)
    key = dict(swap for swap, _ in reversed(swaps.most_common()))
    # Where every t and o is a digit, 70 is likelier to be a word than a number.
    lower = text.lower()
    total = {sign for sign, letter in key.items() if lower.count(letter) < swaps[sign, letter]}
    return respell(text, _WORD, lambda word: _with_key(word, key, total))


def digits_as_letters(letters: str) -> str:
    """Read lower-case letters with no spaces, if digits stand between them all through."""
    if 15 * len(_AMONG_LETTERS.findall(letters)) < len(letters):
        return letters
    return _FEW_DIGITS.sub(lambda found: "".join(_LETTERS[c][0] for c in found[0]), letters)


def _with_key(word: str, key: dict[str, str], total: set[str]) -> str:
    """Read a word of a text whose swaps are known."""
    if len(word) > _LONGEST_TOKEN or not _SIGN.search(word):
        return word
    reading = _read(word)
    signs = {sign for sign, _ in reading.swaps}
    if not any(map(str.isalpha, word)):
        return reading.plain if reading.zipf >= 5.5 and signs <= total else word
    if _QUANTITY.fullmatch(word):
        return reading.plain if reading.zipf >= 5 and signs <= key.keys() else word
    if reading.zipf >= COMMON and (signs <= key.keys() or len(word) > 3):
        return reading.plain
    if not signs <= key.keys():
        return word
    if reading.zipf:
        return reading.plain
    pairs = zip(word, reading.plain, strict=True)
    keyed = in_case_of(word, "".join(old if old == new else key[old] for old, new in pairs))
    return keyed if _INSIDE.search(word) or keyed.lower() in other_languages() else word


@lru_cache(100_000)
def _odd_words(token: str) -> tuple[_Reading, ...]:
    """Read the words of a token that mix letters and signs, and are not known as they are."""
    if not _BESIDE_LETTER.search(token) or is_address(token):
        return ()
    words = [word for word in _WORD.findall(token) if any(map(str.isalpha, word))]
    readings = (_read(word) for word in words if not _QUANTITY.fullmatch(word))
    return tuple(read for read in readings if read.swaps and read.written.lower() not in english())


def _in_other_languages(reading: _Reading) -> _Reading | None:
    is_word = len(reading.plain) > 3 and reading.plain.lower() in other_languages()
    return reading if is_word else None


@lru_cache(20_000)
def _read(word: str) -> _Reading:
    """Find a word's commonest reading. A sign at either end may be punctuation, or a letter."""
    before, core, after = _EDGES.findall(word)[0]
    best = None
    for start in dict.fromkeys((len(before), max(0, len(before) - 1))):
        for end in dict.fromkeys((len(word) - len(after), len(word) - max(0, len(after) - 1))):
            inner = word[start:end]
            plain, zipf = commonest(spellings([_LETTERS.get(sign, sign) for sign in inner]))
            if best is None or (zipf > best.zipf + 1 and (best.zipf < COMMON or len(core) < 3)):
                plain = in_case_of(inner, plain) if inner else ""
                best = _Reading(word, word[:start] + plain + word[end:], zipf)
    assert best
    return best
