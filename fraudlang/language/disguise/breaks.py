"""Mend words that were broken by spaces or marks: `cla im yo ur pri*ze`."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import compress, filterfalse
from operator import add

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
from fraudlang.language.disguise.words import (
    GONE,
    LETTERS,
    is_address,
    lower_words,
    mixed_tokens,
    respell,
)

_PIECES = re.compile(r"([^\W\d_]+)")
_MARKED = re.compile(r"[^\W\d_]+(?:(?:[^\w\s]|_){1,3}[^\W\d_]+)*")
_ENDINGS = frozenset(("s", "t", "d", "m", "ll", "re", "ve"))  # after an apostrophe
_USUAL_MARKS = re.compile(r"[-.,/'’‘`´&():;?!\"“”–—…=>\ufffd\x80-\x9f]")
# Gains are in powers of ten: `any one` gains 2 by being joined, `web site` 4 and `pri ze` 7.
_SURE_GAIN = 5
_LEAST_SHARE = 0.05  # of a text's words, which must be surely broken before the rest are mended
_SHORT_WORDS = 2.8  # letters on average, as where no two pieces make a whole word
_MOST_ALONE = 20
_GLUED = re.compile(r"\W?[^\W_]++[,.!?:]?([^\w\s]|_)[^\W_]++(?:[^\w\s]?\1[^\W_]++){4}")


def mend_words(text: str) -> str:
    """Join broken words. `car go` could be honest, so it needs several surer breaks beside it."""
    words = lower_words(text.replace("=\n", ""))  # which is how mail programs wrap lines
    joinable = map(_common().__contains__, map(add, words, words[1:]))
    places = compress(range(len(words)), joinable)
    broken = {pair for at in places if _is_broken(*(pair := (words[at], words[at + 1])))}
    tokens = mixed_tokens(text)
    marked = dict(pair for token in tokens if len(token) < 80 for pair in _marked_words(token))
    is_chopped = len(words) > 4 and len("".join(words)) < _SHORT_WORDS * len(words)
    if not (broken or marked or is_chopped):
        return text
    count = len({*map("".join, broken), *(new.replace(GONE, "") for new in marked.values())})
    is_broken = count >= max(2, _LEAST_SHARE * len(set(words)))
    if is_broken or is_chopped:
        mended = _mend_all(text)
        after = lower_words(mended.replace(GONE, ""))
        joins, left = len(words) - len(after), _total(after, english())
        if not is_broken and joins >= max(3, len(words) / 3):
            is_broken = _total(words, english()) - left >= 4 * joins
        if is_broken and joins >= 2 and left < _total(words, other_languages()):
            return mended
    sure = {old: new for old, new in marked.items() if not _USUAL_MARKS.search(old)}
    if sure:
        text = respell(text, _MARKED, lambda word: sure.get(word, word))
    for first, second in sorted(filter(_holds_no_word, broken))[:_MOST_ALONE]:
        pattern = rf"(?i)(?<![^\s(\"])({first})[ .-]({second})(?=[,.!?:)\"]*(?!\S))"
        text = re.sub(pattern, rf"\1{GONE}\2", text)
    return text


def part_words(text: str) -> str:
    """Give `claim_your_free_cash_prize_now` its spaces back."""
    for token in mixed_tokens(text):
        if len(token) > 24 and (found := _GLUED.match(token)) and not is_address(token):
            words = lower_words(token)
            # Commas and slashes make lists, and hyphens make phrases such as `once-in-a-lifetime`.
            least = 9 if found[1] in ",/-" else 6
            if sum(frequency(word) >= COMMON for word in words) >= max(least, 0.7 * len(words)):
                mark = re.escape(found[1])
                text = text.replace(token, re.sub(rf"{mark}(?!{mark}|$)", " ", token))
    return text


@cache
def _common() -> frozenset[str]:
    return frozenset(word for word, zipf in english().items() if zipf >= COMMON and len(word) > 2)


def _total(words: Sequence[str], vocabulary: Vocabulary) -> float:
    return sum(cost(word, vocabulary) for word in words)


def _gain(pieces: list[str]) -> float:
    return _total(pieces, english()) - cost("".join(pieces), english())


@lru_cache(50_000)
def _is_broken(first: str, second: str) -> bool:
    return second not in ("s", "t") and _gain([first, second]) >= _SURE_GAIN


def _holds_no_word(pieces: tuple[str, str]) -> bool:
    """Whether one piece means nothing alone in any language, as in `gua ranteed`."""
    is_clear = min(map(len, pieces)) > 1 and frequency("".join(pieces)) >= 4
    return is_clear and not all(map(is_known, pieces))


@lru_cache(100_000)
def _marked_words(token: str) -> tuple[tuple[str, str], ...]:
    """Find the common words with marks inside, and mend each."""
    found = []
    for word in filterfalse(str.isalpha, _MARKED.findall(token)):
        pieces = LETTERS.findall(word.lower())
        is_long = len(whole := "".join(pieces)) > max(3, len(pieces))
        if is_long and whole in _common() and pieces[-1] != "s" and _gain(pieces) >= _SURE_GAIN:
            found.append((word, "".join(sign if sign.isalpha() else GONE for sign in word)))
    return () if found and is_address(token) else tuple(found)


def _mend_all(text: str) -> str:
    """Join pieces wherever that makes likelier words."""
    parts = _PIECES.split(re.sub(r"\S+", _hide_address, text))
    pieces, gaps = [piece.lower() for piece in parts[1::2]], parts[2::2]
    tolls = [*map(_toll, gaps, parts[1::2], parts[3::2]), 0]
    vocabulary, best = english(), [(0.0, 0)]
    for end, piece in enumerate(pieces):
        ways = [(best[end][0] + cost(piece, vocabulary), end)]
        word, toll = piece, 0.0
        for start in range(end - 1, -1, -1):
            word, toll = pieces[start] + word, toll + tolls[start]
            if len(word) > LONGEST_WORD:
                break
            if word in vocabulary:
                ways.append((best[start][0] + toll + cost(word, vocabulary), start))
        best.append(min(ways))
    end = len(pieces)
    while end:
        start = best[end][1]
        for gap in range(2 * start + 2, 2 * end, 2):
            parts[gap] = GONE * len(parts[gap])
        end = start
    return "".join(
        new if new == GONE else old for old, new in zip(text, "".join(parts), strict=True)
    )


def _hide_address(token: re.Match[str]) -> str:
    return "0" * len(token[0]) if is_address(token[0]) else token[0]


def _toll(gap: str, before: str, after: str) -> float:
    """Give the gain that it takes to join two pieces across this gap."""
    is_ending = gap in ("'", "’") and after.lower() in _ENDINGS
    if is_ending or len(gap) > 3 or any(map(str.isdigit, gap)) or re.match(r"[.,!?:;]+\s", gap):
        return 99
    return (1.5 if gap.isspace() else 0) + 3 * (before[-1].islower() and after[0].isupper())
