"""Drop a letter or digit that stands between all the letters of words: `f0r0e0e`, `cxaxsxh`."""

import re
from collections import Counter

from fraudlang.language.disguise.vocabulary import COMMON, frequency, is_known
from fraudlang.language.disguise.words import GONE, respell

_FILLED = re.compile(r"\b\w([^\W_])\w(?:\1\w){2,20}\b")
_LEAST_WORDS = 2


def drop_fillers(text: str) -> str:
    """Drop a filler that longer words have shown, from short ones such as `t0o` too."""
    words = {found[0].lower(): found[1] for found in _FILLED.finditer(text)}
    fillers = Counter(
        filler
        for word, filler in words.items()
        if frequency(word[::2]) >= COMMON and not is_known(word)
    )
    for filler, count in fillers.most_common(1):
        if count >= _LEAST_WORDS:
            return respell(
                text, re.compile(rf"\b\w(?:{filler}\w)+(?:{filler}(?=[^\w\s]))?\b"), _plain
            )
    return text


def _plain(word: str) -> str:
    if frequency(word.lower()) > frequency(word[::2].lower()):
        return word
    return "".join(GONE if place % 2 else sign for place, sign in enumerate(word))
