"""Drop invisible characters, and marks that strike through or pile up on plain letters."""

import re

from fraudlang.language.disguise.words import GONE

MARKS = (
    "\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20ff\ufe20-\ufe2f"
)
# Unicode's default-ignorable characters.
_HIDDEN = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_SIGN = re.compile(f"[{_HIDDEN}{MARKS}]")
# Arabic and Indic scripts spell with joiners.
_INVISIBLE = re.compile(f"(?<![\u0600-\u0dff])[{_HIDDEN}]+|(?<=[ -~])[{MARKS}][{MARKS}{_HIDDEN}]*")
# A soft hyphen, a Turkish İ in lower case, an emoji's colour, and word breaks in Asian scripts.
_ORDINARY = re.compile(".\u00ad.|i\u0307.|[^ -~]\ufe0f.|[\u0e00-\u17ff\u3040-\ud7af].+")


def drop_invisible(text: str) -> tuple[str, list[int]]:
    """Drop invisible characters, and give the offsets of those that split a word."""
    splitters = []

    def dropped(run: re.Match[str]) -> str:
        around = text[max(0, run.start() - 1) : run.end() + 1]
        if around[0].isalnum() and around[-1].isalnum() and not _ORDINARY.fullmatch(around):
            splitters.append(run.start())
        return GONE * len(run[0])

    return _INVISIBLE.sub(dropped, text) if _SIGN.search(text) else text, splitters
