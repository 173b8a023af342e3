"""Generate any number of distinct events of about 30 words, for measuring training at scale.

Words follow each other as they do in the job adverts of one class. Words that are rare there are
replaced by invented ones with Zipf's distribution, so the vocabulary grows as in real text.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.measuring import read_rows
from fraudlang.io.writing.tables import open_output

_TEXTS = ("text", "requirements", "benefits")
_SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstvw" for vowel in "aeiou"]
_ZIPF, _MOST_INVENTED = 1.2, 10**7  # about 60,000 distinct words in three million
_JUMP = 0.7  # the chance of going on from another use of the same word
_SHORTEST, _LONGEST = 10, 50  # words
_OWN_STYLE = 0.75  # the share of a fraud's words that follow the fraudulent adverts
_AT_ONCE = 10_000


class Chain:
    """A Markov chain over the words of some texts."""

    def __init__(self, texts: list[str]) -> None:
        self._words = re.findall(r"[A-Za-z0-9$'-]{1,15}[.,]?", " ".join(texts))
        self._uses = Counter(self._words)
        self._codes = np.unique(self._words, return_inverse=True)[1]
        self._places = np.argsort(self._codes, kind="stable")
        self._counts = np.bincount(self._codes)
        self._firsts = np.cumsum(self._counts) - self._counts

    def walks(self, count: int, random: np.random.Generator) -> Iterator[list[str]]:
        steps = [random.integers(len(self._words), size=count)]
        while len(steps) < _LONGEST:
            codes = self._codes[steps[-1]]
            elsewhere = self._places[self._firsts[codes] + random.integers(self._counts[codes])]
            here = np.where(random.random(count) < _JUMP, elsewhere, steps[-1])
            steps.append((here + 1) % len(self._words))
        ranks = (random.zipf(_ZIPF, (count, _LONGEST)) % _MOST_INVENTED).tolist()
        for places, own in zip(np.transpose(steps).tolist(), ranks, strict=True):
            words = zip(map(self._words.__getitem__, places), own, strict=True)
            yield [word if self._uses[word] > 2 else _invented(rank) for word, rank in words]


@cache
def _invented(rank: int) -> str:
    rest, last = divmod(rank, len(_SYLLABLES))
    return (_invented(rest) if rest else "k") + _SYLLABLES[last]


def write_short_events(
    data: Path, file: Path, count: int, fraud_share: float = 0.05, seed: int = 0
) -> Path:
    """Write the columns id, text and label."""
    random, adverts = np.random.default_rng(seed), read_rows(data / "text/jobs.csv")
    honest, dishonest = (
        Chain(list({row[name]: 0 for row in adverts if row["label"] == label for name in _TEXTS}))
        for label in "01"
    )
    with open_output(file, dict.fromkeys(("id", "text", "label"), str)) as output:
        for first in range(0, count, _AT_ONCE):
            size = min(_AT_ONCE, count - first)
            fraud = random.random(size) < fraud_share
            scams, rows = dishonest.walks(int(fraud.sum()), random), []
            for number, words in enumerate(honest.walks(size, random)):
                length = random.integers(_SHORTEST, _LONGEST + 1)
                if fraud[number]:
                    words = next(scams)[: random.binomial(length, _OWN_STYLE)] + words
                text = " ".join(words[:length]).rstrip(".,") + "."
                rows.append((str(first + number), text, str(int(fraud[number]))))
            output.write(rows)
    return file
