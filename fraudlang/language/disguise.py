"""See through look-alike letters and invisible characters, and leave real foreign text alone."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Integers

_LOOK_ALIKES = {
    "A": "АΑᎪ", "B": "ВΒᏴ", "C": "СϹᏟ", "D": "Ꭰ", "E": "ЕΕᎬ", "F": "Ϝ", "G": "ԌᏀ", "H": "НΗҺᎻ",
    "I": "ІΙӀ", "J": "ЈͿᎫ", "K": "КΚᏦ", "L": "ԼᏞ", "M": "МΜᎷ", "N": "Ν", "O": "ОΟՕ", "P": "РΡᏢ",
    "Q": "Ԛ", "R": "Ꮢ", "S": "ЅՏᏚ", "T": "ТΤᎢ", "U": "Ս", "V": "ѴᏙ", "W": "ԜᎳ", "X": "ХΧ",
    "Y": "УΥҮ", "Z": "ΖᏃ",
    "a": "аαɑᴀ", "b": "Ььʙ", "c": "сϲᴄ", "d": "ԁᴅ", "e": "еєεҽᴇ", "f": "ꜰ", "g": "ɡցɢ", "h": "һհʜ",
    "i": "іιɩɪ", "j": "јϳᴊ", "k": "кκᴋ", "l": "ӏʟ", "m": "мᴍ", "n": "ոηпɴ", "o": "оοօσᴏ",
    "p": "рρᴘ", "q": "ԛզ", "r": "гʀ", "s": "ѕꜱ", "t": "тτᴛ", "u": "υսᴜ", "v": "νѵᴠ", "w": "ԝѡωᴡ",
    "x": "хχ", "y": "уүγʏ", "z": "ᴢ",
}  # fmt: skip
_TO_LATIN = {ord(fake): latin for latin, fakes in _LOOK_ALIKES.items() for fake in fakes}
_FAKES = "".join(_LOOK_ALIKES.values())
# Fullwidth, circled, squared, letterlike and mathematical letters and digits.
_STYLED_BLOCKS = (
    (0xFF01, 0xFF5E), (0x2102, 0x2149), (0x24B6, 0x24E9), (0x1D400, 0x1D7FF), (0x1F130, 0x1F149),
)  # fmt: skip
_HIDDEN = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef"
)
_SUSPECT = re.compile(
    f"[{_FAKES}{_HIDDEN}\u0300-\u036f"
    + "".join(f"{chr(first)}-{chr(last)}" for first, last in _STYLED_BLOCKS)
    + "]"
)
# Arabic and Indic scripts spell with joiners. Marks on plain letters are strike-through tricks.
_INVISIBLE = re.compile(f"(?<![\u0600-\u0dff])[{_HIDDEN}]+|(?<=[!-~])[\u0300-\u036f]+")
_WORD_WITH_FAKE = re.compile(rf"(?<![^\W\d_])[^\W\d_]*?[{_FAKES}][^\W\d_]*")
_FOREIGN_LETTER = re.compile(rf"(?![{_FAKES}])[\u0370-\u058f\u13a0-\u13ff\u1f00-\u1fff]")
_LATIN_LETTER = re.compile("[A-Za-z]")
_EAST_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_NEIGHBOURHOOD = 30  # characters either side that tell a foreign word from a disguised one
_DIGITS_TO_LETTERS = str.maketrans("013457", "oieast")
# A digit that starts a word is mostly a number, as in 1st, 3pm and 10kg.
_FIRST_DIGIT = (
    r"0(?=[a-z]|[13457][a-z])|1(?=n(?!ight)|[stf]\b|t[se3]|m[mpa][a-z013]|d[e3]|s[sn])"
    r"|3(?=a[crs]|v|[xn][a-z01]|m[abep][a-z1]|[dl][eiu13]|ff|qu)"
)
# Longer runs of digits, and other digits, are those of a code.
_WITH_DIGITS = re.compile(
    rf"\b(?:[a-z]|{_FIRST_DIGIT})(?:[013457]{{0,3}}[a-z])*+(?:([013457])\1?)?\b"
)
_ACCENTS = re.compile("[\u0300-\u036f]")


class Unmasked(NamedTuple):
    text: str
    origins: Integers | None  # each character's offset in the original; None when nothing moved
    disguises: Integers  # offsets in the original of characters that were hiding a word


_NONE = np.empty(0, np.int64)


def unmask(original: str) -> Unmasked:
    """`D\\u200bear`, `Dеar` with a Cyrillic letter and `𝐃𝐞𝐚𝐫` all become `Dear`."""
    if original.isascii() or not _SUSPECT.search(original):
        return Unmasked(original, None, _NONE)
    visible = np.ones(len(original), bool)
    splitters = []
    for run in _INVISIBLE.finditer(original):
        start, end = run.span()
        visible[start:end] = False
        inside_word = original[start - 1 : start].isalnum() and original[end : end + 1].isalnum()
        if inside_word and run[0] != "\u00ad":  # soft hyphens are ordinary typesetting
            splitters.append(start)
    origins = np.flatnonzero(visible)
    shown = _INVISIBLE.sub("", original)
    # Fullwidth letters are ordinary in East Asian text.
    plain = shown if _EAST_ASIAN.search(shown) else shown.translate(_styled_to_plain())
    if _LATIN_LETTER.search(plain):
        plain = _WORD_WITH_FAKE.sub(_to_latin, plain)
    replaced = origins[code_points(plain) != code_points(shown)]
    return Unmasked(plain, origins, np.union1d(replaced, splitters).astype(np.int64))


def plain_spelling(word: str) -> str:
    """`Méét` and `m33t` become `meet`. Numbers, codes and other scripts only lose their case."""
    word = word.lower()
    if (
        not word.isascii()
        and (bare := _ACCENTS.sub("", unicodedata.normalize("NFD", word))).isascii()
    ):
        word = bare
    return word if word.isalpha() else _WITH_DIGITS.sub(_to_letters, word)


def _to_letters(found: re.Match[str]) -> str:
    return found[0].replace("11", "ll").translate(_DIGITS_TO_LETTERS)


def code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _to_latin(found: re.Match[str]) -> str:
    word = found[0]
    reach = 0 if _LATIN_LETTER.search(word) else _NEIGHBOURHOOD
    foreign = _FOREIGN_LETTER.search(
        found.string, max(0, found.start() - reach), found.end() + reach
    )
    return word if foreign else word.translate(_TO_LATIN)


@cache
def _styled_to_plain() -> dict[int, str]:
    forms = {
        code: unicodedata.normalize("NFKC", chr(code))
        for first, last in _STYLED_BLOCKS
        for code in range(first, last + 1)
    }
    return {code: form for code, form in forms.items() if len(form) == 1 and form.isascii()}
