"""Join letters that were spelt out one by one, with any separator: `f r e e`, `F-R-E-E`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from fraudlang.language.disguise.leetspeak import digits_as_letters
from fraudlang.language.disguise.vocabulary import (
    COMMON,
    LONGEST_WORD,
    Vocabulary,
    cost,
    english,
    frequency,
    is_known,
    other_languages,
)
from fraudlang.language.disguise.words import GONE, LETTERS

_SHAPES = bytes(ord("a" if chr(code).isalnum() else " ") for code in range(256))
_SIGN = re.compile(rb" a {1,9}a {1,9}a {1,9}a ")
_CHARACTER = r"[^\W_\u0590-\U0010ffff]"  # of an alphabet that has spaces between its words
# It neither starts in the ending of "it's", nor ends in the start of "I'm".
_RUN = re.compile(rf"(?<![^\W_])(?<!\w\w['’]){_CHARACTER}(?:[\W_]{{1,9}}{_CHARACTER}(?![^\W_]))+")
_SPLIT = re.compile(r"([\W_]+)")
_PUNCTUATION = frozenset(".,!?:;'’\"()&/=@£$€%-\n")
_JOINERS = ("'", "’", "-", "/", "@", "://")
_DOMAIN_ENDINGS = ("com", "net", "org", "co", "uk", "biz", "info")
_SPELT_OUT = 8  # letters in sure words, past which shorter runs are read too
_FOREIGN_COST = 1.0  # for each word, since 26 languages have a word for most runs of letters


class _Run(NamedTuple):
    plain: str
    separator: str
    sure_letters: int


def join_letters(text: str) -> str:
    """Join spelt-out letters. Where no wider gap parts the words, find the likeliest ones."""
    if not _SIGN.search(f" {text} ".encode("ascii", "replace").translate(_SHAPES)):
        return text
    runs = {run: _read(run) for run in set(_RUN.findall(text))}
    sure = [run for run in runs.values() if run.sure_letters]
    separators = set()
    if sum(run.sure_letters for run in sure) >= _SPELT_OUT:
        separators = {run.separator for run in sure}

    def rewritten(found: re.Match[str]) -> str:
        run = runs[found[0]]
        is_alike = run.separator in separators or (len(separators) > 2 and " " not in run.separator)
        return run.plain if run.sure_letters or is_alike else found[0]

    return _RUN.sub(rewritten, text) if sure else text


def _read(run: str) -> _Run:
    parts = _SPLIT.split(run)
    letters, gaps = parts[::2], parts[1::2]
    inner = Counter(gap for gap, c in zip(gaps, letters[1:], strict=True) if c.isalpha())
    # In `a t-o` the space is not the separator.
    counts = inner or Counter(gaps)
    separator = max(counts, key=lambda gap: counts[gap] * (0.5 if gap.isspace() else 1) / len(gap))
    is_mixed = 3 * sum(len(gap) == 1 and gap not in (" ", separator) for gap in gaps) > len(gaps)
    has_spaces = " " in gaps
    kept = [_kept(gap, separator, is_mixed, has_spaces) for gap in gaps]
    lower = digits_as_letters("".join(letter.lower()[0] for letter in letters))
    has_word_gaps = 15 * sum(" " in gap for gap in kept) >= len(gaps) > 0
    if not has_word_gaps:
        kept = _with_spaces(letters, lower, kept)
    ends = (left.ljust(len(gap), GONE)[: len(gap)] for left, gap in zip(kept, gaps, strict=True))
    plain = "".join(map(str.__add__, letters, [*ends, ""]))
    words = LETTERS.findall("".join(map(str.__add__, lower, [*kept, ""])))
    sure = sum(len(word) for word in words if _is_sure(word, separator, len(letters)))
    return _Run(plain, separator, sure if 3 * sure >= sum(map(len, words)) else 0)


def _is_sure(word: str, separator: str, run_length: int) -> bool:
    if len(word) < (3 if run_length > 15 else 4) or len(set(word)) < 3 or word in ascii_lowercase:
        return False
    # N.A.S.A. and a.s.a.p. are no disguise, and `a, b, c` is a list.
    if len(word) < 6 and run_length <= 15 and separator[0] in ".,":
        return frequency(word) >= 4.5
    return frequency(word) >= COMMON or (run_length > 15 and len(word) > 4 and is_known(word))


def _kept(gap: str, separator: str, is_mixed: bool, has_spaces: bool) -> str:
    """Give what is left of a gap without its separators."""
    if gap == separator or (len(gap) == 1 and gap != " " and (is_mixed or gap not in _PUNCTUATION)):
        return ""
    if gap.isspace():
        return gap if "\n" in gap else " "
    if separator == " ":
        return re.sub(" +", lambda spaces: " " * (len(spaces[0]) > 1), gap)
    if gap == separator + " " and has_spaces:
        return gap  # a sentence's own full stop
    return gap.removeprefix(separator).removesuffix(separator).replace(separator * 2, "") or " "


def _with_spaces(letters: Sequence[str], lower: str, gaps: list[str]) -> list[str]:
    """Put a space wherever a word is likely to end."""
    changes = [
        place
        for place, (before, after) in enumerate(pairwise(letters), 1)
        if gaps[place - 1]
        or lower[place - 1].isdigit() != lower[place].isdigit()
        or (before.islower() and after.isupper())
    ]
    stretches = list(pairwise([0, *changes, len(letters)]))

    def ends_in(vocabulary: Vocabulary, toll: float) -> tuple[float, list[int]]:
        found = [word_ends(lower[start:end], vocabulary, toll) for start, end in stretches]
        pairs = zip(stretches, found, strict=True)
        return sum(cut[0] for cut in found), [s + end for (s, _), cut in pairs for end in cut[1]]

    total, ends = ends_in(english(), 0)
    if total > len(letters) > 15:
        _, ends = min((total, ends), ends_in(other_languages(), _FOREIGN_COST))
    spaced = list(gaps)
    for end, following in pairwise(ends):
        gap, before, after = gaps[end - 1], lower[max(0, end - 3) : end], lower[end:following]
        if not any(map(str.isspace, gap)) and not _continues(before, gap, after):
            spaced[end - 1] = " " + gap if gap in ("£", "$", "€", "(") else gap + " "
    return spaced


def _continues(before: str, gap: str, after: str) -> bool:
    """Whether no space belongs at this gap, as in `it's`, `1.50`, `150p` and `example.com`."""
    if before[-1].isdigit() and after.isdigit():
        return len(gap) == 1
    if not gap:
        return before[-1].isdigit() and len(after) <= 2 and frequency(after) < 6
    return gap in _JOINERS or (gap == "." and (after in _DOMAIN_ENDINGS or before == "www"))


def word_ends(letters: str, vocabulary: Vocabulary, toll: float) -> tuple[float, list[int]]:
    """Cut letters into the likeliest words. Return the cost, and where each word ends."""
    if letters.isdigit():
        return 0, [len(letters)]
    best = [(0.0, 0)]
    for end in range(1, len(letters) + 1):
        starts = range(max(0, end - LONGEST_WORD), end)
        best.append(min((best[s][0] + toll + cost(letters[s:end], vocabulary), s) for s in starts))
    ends = [len(letters)]
    while start := best[ends[-1]][1]:
        ends.append(start)
    return best[-1][0], ends[::-1]
