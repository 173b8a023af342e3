"""Read styled, accented and foreign letters as the plain ones that they stand for.

`m²`, `α7`, `café` and Russian are honest, so a word is only rewritten on evidence: its own, or
that of a text in which most such words turn into English.
"""

import json
import re
from functools import cache, lru_cache
from itertools import filterfalse
from string import ascii_lowercase
from typing import NamedTuple

from fraudlang.language.disguise.invisible import MARKS
from fraudlang.language.disguise.vocabulary import (
    COMMON,
    TABLES,
    commonest,
    frequency,
    is_known,
    spellings,
)
from fraudlang.language.disguise.words import GONE, in_case_of, lower_words

_NEIGHBOURHOOD = 30  # characters either side that tell a foreign word from a disguised one
_MARK = re.compile(f"[{MARKS}]")
_LATIN = re.compile("[A-Za-z]")
_EAST_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_FULL_WIDTH = re.compile("[\uff01-\uff5e]")
# Styles with no use inside a word but to look different: full-width, circled and mathematical.
_DECORATIVE = re.compile("[\uff10-\uff5a\u24b6-\u24c1\u24c3-\u24e9\U0001d400-\U0001d7ff]")
_FLAGS = re.compile("(?:[\U0001f1e6-\U0001f1ff]{2})+")
# As in TNFα, kΩ and µm.
_SCIENTIFIC = re.compile(r"[A-Za-z\d]+[α-ωΔΩΩ][\dA-Z]*s?|[α-ωµΔ][A-Za-z\d]+")


class _Tables(NamedTuple):
    letters: dict[str, str]  # that a character may stand for, the likeliest first
    kinds: dict[str, str]  # styled, accented or foreign
    word: re.Pattern[str]


class _Reading(NamedTuple):
    plain: str
    is_sure: bool = False  # by the word alone
    is_english: bool = False  # and was no word before
    is_foreign: bool = False  # all of it, and it spells nothing in Latin letters
    styled: str = ""  # the plain forms of its styled letters


def plain_alphabet(text: str) -> str:
    """Replace look-alike letters: `𝐃𝐞𝐚𝐫`, `Dᴇᴀʀ` and a partly Cyrillic `Dеar` become `Dear`."""
    # Full-width letters are ordinary in East Asian text.
    is_wide = _FULL_WIDTH.search(text) and 10 * len(_EAST_ASIAN.findall(text)) > len(text)
    word = _tables().word
    unusual = " ".join(filterfalse(str.isascii, text.split()))
    if is_wide:
        unusual = _FULL_WIDTH.sub(" ", unusual)
    readings = {token: _read(token) for token in word.findall(unusual) if not token.isascii()}
    is_disguised = bool(readings) and _is_disguised(text, readings)
    has_latin = bool(_LATIN.search(text))

    def rewritten(found: re.Match[str]) -> str:
        if not (reading := readings.get(found[0])):
            return found[0]
        if is_disguised or reading.is_sure:
            return reading.plain
        # A word made wholly of look-alikes, such as `рау`.
        if reading.is_english and has_latin and _kinds(found[0]) == {"foreign"}:
            near = text[max(0, found.start() - _NEIGHBOURHOOD) : found.end() + _NEIGHBOURHOOD]
            if not any(
                _read(token).is_foreign for token in word.findall(near) if not token.isascii()
            ):
                return reading.plain
        return found[0]

    if is_disguised or any(reading.is_sure or reading.is_english for reading in readings.values()):
        text = word.sub(rewritten, text)
    return text if is_wide else _FULL_WIDTH.sub(_narrow, text)


def _narrow(found: re.Match[str]) -> str:
    return chr(ord(found[0]) - 0xFEE0)


def _is_disguised(text: str, readings: dict[str, _Reading]) -> bool:
    english = [word for word, reading in readings.items() if reading.is_english]
    names = sum(word.istitle() for word in english)  # such as Zoë
    styled = {
        sign
        for word, reading in readings.items()
        if not word[0].isdigit()
        for sign in reading.styled
    }
    if len(styled) >= 6 or (count := len(english) - names / 2) < 2:
        return len(styled) >= 6
    # In another language, a few words turn into English by chance.
    others = {word for word in lower_words(text) if word.isascii() and not frequency(word)}
    return count >= 0.4 * sum(len(word) > 2 for word in (*readings, *others))


def _kinds(word: str) -> set[str]:
    kinds = _tables().kinds
    return {"plain" if sign.isascii() else kinds.get(sign, "unknown") for sign in word}


@lru_cache(20_000)
def _read(written: str) -> _Reading:
    word, (letters, kinds, _) = _MARK.sub("", written), _tables()
    own_kinds, has_latin = _kinds(word), bool(_LATIN.search(word))
    is_latin = has_latin or "accented" in own_kinds
    # Among Latin letters, a letter that the table lacks may stand for any.
    options = [
        letters.get(sign)
        or (ascii_lowercase if is_latin and not sign.isascii() and sign.islower() else sign)
        for sign in word
    ]
    plain, zipf = commonest(spellings(options))
    if not zipf:
        plain = "".join(letters.get(sign, sign)[0] for sign in word)
    styled = "".join(
        new for old, new in zip(word, plain, strict=True) if kinds.get(old) == "styled"
    )
    is_english = zipf >= COMMON and len(word) > 2 and plain.isalpha() and not is_known(word.lower())
    if own_kinds & {"accented", "unknown"}:
        is_sure = is_english and bool(styled) and len(word) > 3
    elif _FLAGS.fullmatch(word):
        is_sure, styled = is_english and len(word) > 4, ""
    elif styled:
        is_sure = is_english or bool(_DECORATIVE.search(word)) or len(styled) >= 6
    elif _SCIENTIFIC.fullmatch(word) or not word.isalnum():
        is_sure = is_english and len(word) > 3 and word.isalpha()
    else:
        is_sure = has_latin and (is_english or 2 * len(_LATIN.findall(word)) >= len(word))
    is_foreign = not has_latin and not styled and zipf < COMMON
    left = iter(in_case_of(word, plain) if word else "")
    plain = "".join(GONE if _MARK.match(sign) else next(left) for sign in written)
    return _Reading(plain, is_sure, is_english, is_foreign, "".join(filter(str.isalpha, styled)))


@cache
def _tables() -> _Tables:
    table = json.loads((TABLES / "letters.json").read_text("utf-8"))
    letters = {sign: plain for signs in table.values() for sign, plain in signs.items()}
    kinds = {sign: kind for kind, signs in table.items() for sign in signs}
    # A long list of characters past U+FFFF would be searched one by one.
    symbols = "".join(sign for sign in letters if not sign.isalnum() and sign < GONE)
    symbols += "\U0001f110-\U0001f189\U0001f1e6-\U0001f1ff\U0001ccd6-\U0001ccef"
    return _Tables(letters, kinds, re.compile(rf"(?:[^\W_]|[{symbols}{MARKS}]){{1,60}}"))
