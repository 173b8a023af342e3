"""Ways to disguise a text. They share no table with the code that undoes them."""

import re
import unicodedata
from collections.abc import Callable
from random import Random
from string import ascii_letters, ascii_lowercase

type Disguise = Callable[[str, Random], str]


def swapped(plain: str, fakes: str, share: float = 1) -> Disguise:
    table = dict(zip(plain, fakes, strict=True))
    return lambda text, random: "".join(
        table.get(sign, sign) if random.random() < share else sign for sign in text
    )


def alphabet(fakes: str) -> Disguise:
    return swapped(ascii_letters, fakes * 2)


def named(name: str) -> Disguise:
    return alphabet("".join(unicodedata.lookup(f"{name} {c.upper()}") for c in ascii_lowercase))


def each_word(change: Callable[[str, Random], str], least: int = 4, share: float = 1) -> Disguise:
    return lambda text, random: re.sub(
        f"[A-Za-z]{{{least},}}",
        lambda word: change(word[0], random) if random.random() < share else word[0],
        text,
    )


def spelt(separator: str, least: int = 2, share: float = 1) -> Disguise:
    return each_word(lambda word, _: separator.join(word), least, share)


def inserted(signs: str, share: float = 1) -> Disguise:
    """Put one of `signs` somewhere inside each longer word."""

    def insert(word: str, random: Random) -> str:
        place = random.randrange(1, len(word))
        return word[:place] + random.choice(signs) + word[place:]

    return each_word(insert, share=share)


def sprinkled(signs: str, share: float) -> Disguise:
    """Follow a share of all letters with one of `signs`."""
    return lambda text, random: re.sub(
        "[A-Za-z]", lambda found: found[0] + random.choice(signs) * (random.random() < share), text
    )


def edited(edit: Callable[[str, int], str]) -> Disguise:
    return each_word(lambda word, random: edit(word, random.randrange(1, len(word) - 2)), 5)


def both(first: Disguise, second: Disguise) -> Disguise:
    return lambda text, random: second(first(text, random), random)


# The code was developed against these.
KNOWN: dict[str, Disguise] = {
    "look-alikes": swapped("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ", 0.5),
    "invisible": sprinkled("\u200b\u200c\u200d\u2060\u00ad", 0.3),
    "small capitals": alphabet("ᴀʙᴄᴅᴇғɢʜɪᴊᴋʟᴍɴᴏᴘǫʀsᴛᴜᴠᴡxʏᴢ"),
    "superscripts": alphabet("ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖqʳˢᵗᵘᵛʷˣʸᶻ"),
    "black squares": named("NEGATIVE SQUARED LATIN CAPITAL LETTER"),
    "accents": swapped("aeiou", "áéíöü", 0.5),
    "s p a c e d": lambda text, _: " ".join(text),
    "spaced, no wider gap": lambda text, _: " ".join("".join(text.split())),
    "spaced, some words": spelt(" ", 4, 0.5),
    "h-y-p-h-e-n-s": spelt("-"),
    "d.o.t.s": spelt("."),
    "leetspeak": swapped("aeiostAEIOST", "431057431057"),
    "leetspeak, half": swapped("aeios", "@310$", 0.5),
    "marks in words": inserted(".*-_'"),
    "letters in words": inserted(ascii_lowercase),
    "bro ken words": inserted(" "),
}
# These were first run when it was finished.
HELD_OUT: dict[str, Disguise] = {
    "parenthesised": named("PARENTHESIZED LATIN SMALL LETTER"),
    "flag letters": named("REGIONAL INDICATOR SYMBOL LETTER"),
    "Lisu": swapped("abcdefghijklmnoprstuvwxyz", "ꓮꓐꓚꓓꓰꓝꓖꓧꓲꓙꓗꓡꓟꓠꓳꓑꓣꓢꓔꓴꓦꓪꓫꓬꓜ"),
    "hooked letters": alphabet("ąɓƈɗҽƒɠɦíʝƙɭɱɳօƥʠɾʂƭմѵաхყʐ"),
    "underlined": sprinkled("\u0332\u0333\u035f", 1),
    "stars, no wider gap": lambda text, _: "★".join("".join(text.split())),
    "mixed separators": each_word(
        lambda word, random: "".join(c + random.choice("/|~+·") for c in word)[:-1], 2
    ),
    "other leetspeak": swapped("abegilost", "48€9!10$+", 0.6),
    "spaced leetspeak": both(spelt("_"), swapped("eo", "30")),
    "emoji in words": inserted("🔥💰✨"),
    "many breaks": sprinkled(" ", 0.25),
    "doubled letters": edited(lambda word, at: word[: at + 1] + word[at:]),
    "swapped letters": edited(lambda w, at: w[:at] + w[at + 1] + w[at] + w[at + 2 :]),
    "dropped letters": edited(lambda word, at: word[:at] + word[at + 1 :]),
}
