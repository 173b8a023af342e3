"""Copies of short legitimate events with one ordinary token added, to train on as legitimate.

Where only frauds happen to hold phone numbers or links, a model would learn that one is proof.
The tokens are invented, so a number or a site that frauds really use still counts against them.
"""

import re
from collections.abc import Sequence
from functools import cache
from random import Random
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Integers
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.word_pieces import shipped_vectors

_LONGEST = 25  # words; in a longer text one token weighs little anyway
_MOST_OF_ONE, _MOST = 3, 1200

# In a form, # is a digit, ~ any word, * a random code and ^ an emoji.
_PHONES = (
    "0##########", "07#########", "0#### ######", "0## #### ####", "+############",
    "+## ### ### ####", "###-###-####", "(###) ###-####", "##########", "########",
)  # fmt: skip
_LINKS = (
    "https://www.~.com/~/~-#####", "http://www.~.co.uk/~/~", "https://~.org/~/*", "www.~.com",
    "http://~.com/*", "~.com", "https://www.~~.com/~?~=*", "www.~.co.uk/~", "https://~.net/~",
    "https://~.~.org/~/~_~", "https://www.~.com/####/##/~-~-~.html",
)  # fmt: skip
_PRICES = ("£##", "£#.##", "£###", "$##", "$#.##", "$#,###", "€##", "## €", "#.##", "##p")
_EMOJI = ("^", "^", "^^", "^ ^")
# Each kind's share of the copies, and words that often lead up to it. Links vary most.
_KINDS = (
    (
        0.36,
        _PHONES,
        "call|call me on|call me at|call us on|my number is|text me on|ring|tel:|phone",
    ),
    (0.48, _LINKS, "see|it's at|more here:|from|look at this|source:|read|I found it on|link:"),
    (0.08, _PRICES, "it costs|for|only|I paid|about|price:"),
    (0.08, _EMOJI, ""),
)


class Copies(NamedTuple):
    sources: Integers  # the event that each was made from
    parses: list[Parse]


def with_ordinary_tokens(
    parses: Sequence[Parse], fraud: Booleans, parser: Parser, seed: int
) -> Copies:
    """A copy may be learned from only where its source is."""
    random = Random(seed)
    short = [row for row in np.flatnonzero(~fraud).tolist() if len(parses[row].words) <= _LONGEST]
    sources = random.sample(short * _MOST_OF_ONE, min(_MOST_OF_ONE * len(short), _MOST))
    texts = [_with_token(parses[row].text, random) for row in sources]
    return Copies(np.array(sources, np.int64), parser.parse(texts) if texts else [])


@cache
def _common_words() -> list[str]:
    pieces = shipped_vectors()[0].pieces  # the frequent ones first
    return [word for word in pieces if len(word) > 2 and word.isascii() and word.isalpha()][:10_000]


def _with_token(text: str, random: Random) -> str:
    def fill(mark: re.Match[str]) -> str:
        match mark[0]:
            case "#":
                return random.choice(digits)
            case "~":
                return random.choice(_common_words())
            case "*":
                return "".join(random.choices(ascii_letters + digits, k=8))
        return chr(random.randint(0x1F440, 0x1F64F))

    ((_, forms, openers),) = random.choices(_KINDS, [share for share, *_ in _KINDS])
    token = re.sub(r"[#~*^]", fill, random.choice(forms))
    if random.random() < 0.6:
        opener = random.choice(openers.split("|"))
        token = f"{random.choice([opener, opener.capitalize()])} {token}".strip()
    return f"{text} {token}" if random.random() < 0.8 else f"{token} {text}"
