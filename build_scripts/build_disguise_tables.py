"""Build the word lists and the table of letters by which disguises are undone.

Needs the `disguise-tables` extra. Afterwards raise `_CODE_REVISION` in `parsing/parser.py`.
"""

import json
import re
import sys
import unicodedata
from collections.abc import Iterator

import numpy as np
from confusable_homoglyphs.confusables import confusables_data
from wordfreq import get_frequency_dict

from fraudlang.arrays import pack_words
from fraudlang.language.disguise.vocabulary import TABLES

# All of wordfreq's other languages in the Latin alphabet.
OTHERS = "ca cs da de es fi fil fr hu id is it lt lv ms nb nl pl pt ro sh sk sl sv tr vi"
# Looser likenesses than Unicode lists, as "fancy text" generators use them.
RESEMBLING = {
    "a": "αɑдДλΛΔ∆ᗩ₳卂ค", "b": "ЬьвъБбβßᗷ฿乃๒", "c": "ςᑕ₵¢匚", "d": "∂δðÐᗪᗞ๔",
    "e": "єεҽзэЄЭΣξəɛƐᗴ€乇", "f": "ғҒϝᖴ₣千", "g": "ցǥᘜ₲", "h": "нңђᕼ卄",
    "i": "ιɩเ丨", "j": "ᒍן", "k": "кκҡ₭", "l": "ӏℓᒪㄥ",
    "m": "мʍᗰ₥爪๓", "n": "ηпийИЛПπŋᑎ₦几ภ", "o": "σθөøΘΩФㄖ๏", "p": "ρþᑭ₱卩ק",
    "q": "զǫᑫ", "r": "гяЯГᖇ尺", "s": "ᔕ§丂ร", "t": "тτ†₮ㄒ",
    "u": "υμцЦʊᑌㄩย", "v": "νѵᐯ", "w": "ѡωшщШᗯ₩山ฬ", "x": "χжЖ᙭乂",
    "y": "үγУчЧ¥ㄚ", "z": "ᘔ乙",
}  # fmt: skip
NAMED = re.compile(
    r"(?:LATIN|MODIFIER LETTER|REGIONAL INDICATOR)(?: [A-Z-]+)*? ([A-Z])(?: WITH .*| BAR)?$"
)


def save_words(name: str, languages: list[str], least: float) -> None:
    """Save each word with its highest Zipf frequency in these languages, in tenths."""
    tenths: dict[str, int] = {}
    for language in languages:
        for word, share in get_frequency_dict(language).items():
            if (zipf := np.log10(share) + 9) < least:
                break
            if word.isalnum() and "0" not in word and not word.isdigit():
                tenths[word] = max(tenths.get(word, 0), round(10 * zipf))
    words = sorted(tenths)
    values = np.array([tenths[word] for word in words], np.uint8)
    np.savez_compressed(TABLES / f"{name}.npz", words=pack_words(words), tenths=values)


def bare(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def readings(sign: str) -> Iterator[tuple[str, str]]:
    """Give each kind of likeness that a character has, and to what, the surest first."""
    name = unicodedata.name(sign, "")
    # Ordinal numbers have ª and º.
    yield "accented" if sign in "ªº" else "styled", unicodedata.normalize("NFKC", sign)
    if "CIRCLED" in name and "DIGIT" in name:
        yield "styled", str(unicodedata.digit(sign, ""))
    if found := NAMED.search(name):
        letter = found[1].lower() if "SMALL" in name else found[1]
        is_plain = re.match("LATIN (SMALL|CAPITAL) LETTER", name)
        yield "accented" if is_plain else "styled", letter
    for form in dict.fromkeys((sign, bare(sign))):
        kind = "accented" if name.startswith("LATIN") and sign not in "ɑɡɩ" else "foreign"
        if name.startswith(("MATHEMATICAL", "MODIFIER")):
            kind = "styled"
        yield kind, form
        for twin in confusables_data.get(form, ()):
            if (letter := bare(twin["c"])) == "l":  # which Unicode takes for I too
                yield kind, "I" if sign.isupper() else "i"
            if letter.isalpha():
                yield kind, letter
        for letter, signs in RESEMBLING.items():
            if form in signs:
                yield kind, letter.upper() if sign.isupper() else letter


def save_letters() -> None:
    table: dict[str, dict[str, str]] = {"styled": {}, "accented": {}, "foreign": {}}
    for sign in map(chr, range(128, sys.maxunicode + 1)):
        if unicodedata.category(sign)[0] not in "LNS" and sign not in "§†":
            continue
        found = [(k, s) for k, s in readings(sign) if len(s) == 1 and s.isascii() and s.isalnum()]
        if found:
            is_exact = unicodedata.normalize("NFKC", sign).isascii()
            letters = "".join(dict.fromkeys(letter for _, letter in found))
            table[found[0][0]][sign] = letters[:1] if is_exact else letters
    (TABLES / "letters.json").write_text(json.dumps(table, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    save_words("english", ["en"], 2.3)
    save_words("others", OTHERS.split(), 3.6)
    save_letters()
