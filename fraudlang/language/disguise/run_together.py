"""Find the gaps between words that were run together: `claimyourfreeprize`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from fraudlang.language.disguise.spacing import word_ends
from fraudlang.language.disguise.vocabulary import COMMON, english, frequency, is_known
from fraudlang.language.disguise.words import is_address, lower_words

_LEAST_LETTERS, _LEAST_WORDS = 16, 4
_LEAST_SHARE = 0.8  # of the letters, in common words
_MOST_LETTERS = 20_000  # in one text, since each takes some microseconds
_RUN = re.compile(rf"(?<![^\W\d_])[A-Za-z]{{{_LEAST_LETTERS},}}+(?![^\W\d_])")
_TOKEN = re.compile(rf"(?<!\S)[^\s#@]\S{{{_LEAST_LETTERS - 1},}}")  # no hashtag or user's name


def missing_spaces(text: str) -> list[int]:
    """List the offsets before which a space belongs."""
    if max(map(len, lower_words(text)), default=0) < _LEAST_LETTERS:
        return []
    gaps, room = [], _MOST_LETTERS
    for run in _runs(text):
        letters = run[0][:room].lower()
        gaps += [run.start() + gap for gap in _gaps(letters)]
        if not (room := room - len(letters)):
            break
    return gaps


def _runs(text: str) -> Iterator[re.Match[str]]:
    for token in _TOKEN.finditer(text):
        if not is_address(token[0][:2000]):
            yield from _RUN.finditer(text, *token.span())


def _gaps(letters: str) -> list[int]:
    if is_known(letters):
        return []
    ends = word_ends(letters, english(), 0)[1]
    words = [letters[start:end] for start, end in pairwise([0, *ends])]
    # Any letters can be cut into rare words of one or two letters.
    common = [word for word in words if frequency(word) >= (COMMON if len(word) > 2 else 6)]
    is_prose = sum(map(len, common)) >= _LEAST_SHARE * len(letters)
    return ends[:-1] if is_prose and len(set(common)) >= _LEAST_WORDS else []
