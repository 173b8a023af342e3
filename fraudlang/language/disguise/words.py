"""What the steps of unmasking share: how they find words, and how they rewrite them.

A step returns a text of the same length, with `GONE` for each character that it drops. So every
character that is left keeps its place in the original.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import filterfalse

GONE = "\uffff"  # which Unicode keeps for a program's own use
LETTERS = re.compile(r"[^\W\d_]+")

_ONLY_LETTERS = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))
_OTHER_SIGN = re.compile(r"[^\0-\x7f](?<![^\W\d])")
_TOKEN = re.compile(r"\S+")
_ADDRESS = re.compile(
    r"://|www\.|\w@[\w.-]{1,99}\.[a-z]{2,6}\b|\.[a-z]{2,4}/"
    r"|\w\w\.(?:com|net|org|edu|gov|info|biz|io|uk|ru|xyz|app|example|html?|pdf|docx?|jpg)\b",
    re.I,
)


# Every text passes through these two, and one step after another asks about the same one.
@lru_cache(1)
def lower_words(text: str) -> Sequence[str]:
    """Split a text into its runs of letters, in lower case."""
    if not text.isascii():
        text = _OTHER_SIGN.sub(" ", text)
    return text.lower().encode().translate(_ONLY_LETTERS).decode().split()


@lru_cache(1)
def mixed_tokens(text: str) -> Sequence[str]:
    """List the distinct runs between spaces that hold more than letters and a closing sign."""
    tokens = dict.fromkeys(filterfalse(str.isalpha, text.split()))
    return [token for token in tokens if token[-1] not in ".,!?:" or not token[:-1].isalpha()]


def is_address(token: str) -> bool:
    """Whether it is a link, an email address or a file's name, whose spelling is its identity."""
    return bool(_ADDRESS.search(token))


def respell(text: str, pattern: re.Pattern[str], read: Callable[[str], str]) -> str:
    """Rewrite each match of `pattern`, which holds no space, outside addresses."""

    def rewritten(token: re.Match[str]) -> str:
        if is_address(token[0]):
            return token[0]
        return pattern.sub(lambda found: read(found[0]), token[0])

    return _TOKEN.sub(rewritten, text)


def in_case_of(written: str, plain: str) -> str:
    """Give the letters that were replaced the case of those that were not."""
    kept = "".join(new for old, new in zip(written, plain, strict=True) if old == new)
    if len(kept) > 1 and kept.isupper():
        return plain.upper() if plain.isascii() else plain
    if kept.isupper() or not any(map(str.isalpha, kept)):
        return plain
    rest = zip(written[1:], plain[1:], strict=True)
    return plain[0] + "".join(new if old == new else new.lower() for old, new in rest)
