"""Find the groups of like texts that are commoner now than they were.

Recent and earlier texts are grouped together, blind to which is which. So a steady template
brings its own past into its group, and a new scam stands alone.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.linking.clustering import neighbours, nested_groups
from fraudlang.linking.likeness import Likeness, words_of

_FEWEST = 3
_LEAST_GROWTH = 2
_LEAST_STRENGTH = 0.5
_FULL_LENGTH = 22  # distinct words; strangers write shorter texts alike without meaning to
_CHANCE_COHESION = 0.03  # any large group of texts shares this much wording
_MOST_COHESION = 0.5  # copies are no more of a wave than close rewordings are
_TRUST = 20  # a background a twentieth of the size is half trusted
_TELLING_WORDS = 6
_TELLING = re.compile(r"(?![a-z]{1,2}$)[^\W\d]+")  # no number, and no "to" or "ur"
_GROUPS_AT_ONCE = 1000


class Wave(NamedTuple):
    members: Integers  # places among the recent texts, the most typical first
    before: int  # how many of the earlier texts are like it
    words: list[str]


def find_waves(recent: Sequence[str], earlier: Sequence[str]) -> Iterator[Wave]:
    """Yield the waves among the recent texts, the strongest first. No text is in two."""
    numbers: dict[str, int] = {}
    wordings = [numbers.setdefault(words_of(text), len(numbers)) for text in (*recent, *earlier)]
    if recent and any(numbers):
        yield from _Search([*numbers], *np.split(wordings, [len(recent)])).waves()


class _Search:
    """Texts with the same words are one row here, and `now` and `before` count them."""

    def __init__(self, wordings: list[str], recent: Integers, earlier: Integers) -> None:
        self.likeness, self.recent = Likeness(wordings), recent
        self.now = np.bincount(recent, minlength=len(wordings))
        self.before = np.bincount(earlier, minlength=len(wordings))
        self.scale = len(recent) / max(1, len(earlier))  # recent texts that one earlier stands for
        self.links, self.copies = neighbours(self.likeness)
        # From 0 to 1, as the earlier texts are too few, or too unlike these, to judge growth by.
        near = (self.now > 0) @ self.links
        to_recent, to_earlier = near[self.now > 0].sum(), near[self.before > 0].sum()
        self.doubt = (1 + to_recent) / (1 + to_recent + _TRUST * to_earlier)

    def waves(self) -> Iterator[Wave]:
        groups = nested_groups(self.links)
        groups = groups[self._is_growing(groups @ self.now, groups @ self.before)]
        parts = (
            groups[n : n + _GROUPS_AT_ONCE] for n in range(0, groups.shape[0], _GROUPS_AT_ONCE)
        )
        strengths = np.concatenate([[], *map(self._strengths, parts)])
        is_free = np.ones(len(self.now), bool)
        for place in np.argsort(-strengths, kind="stable")[: sum(strengths >= _LEAST_STRENGTH)]:
            core = groups.indices[groups.indptr[place] : groups.indptr[place + 1]]
            if not is_free[core].all():
                continue
            rows = self._gathered(core, is_free)
            is_free[rows] = False
            before = int(self.before[rows].sum())
            if self._is_growing(int(self.now[rows].sum()), before):
                members = np.concatenate([np.flatnonzero(self.recent == row) for row in rows])
                words = self._telling_words(rows)
                yield Wave(members, before, words)

    def _is_growing(self, now: Floats | int, before: Floats | int) -> Booleans:
        return np.asarray(now >= np.maximum(_FEWEST, _LEAST_GROWTH * self.scale * before))

    def _strengths(self, groups: sparse.csr_array) -> Floats:
        """Count each group's texts beyond those expected, less for loose, short or copied ones."""
        now, rows = groups @ self.now, groups.sum(axis=1)
        excess = now - self.scale * (groups @ self.before) - 1  # any text is like itself
        # The mean similarity of all pairs follows from the length of their sum.
        pairs = (groups @ self.likeness.wording).power(2).sum(axis=1) - rows
        cohesion = np.where(rows > 1, pairs / np.maximum(1, rows * (rows - 1)), 1)
        lengths = np.minimum(1, self.likeness.holds.sum(axis=1) / _FULL_LENGTH)
        substance = groups @ (self.now * lengths) / now
        variety = groups @ ((self.now > 0) / self.copies) / now
        # The less background there is, the likelier that copies are a template it has missed.
        discount = variety ** (0.5 + 0.25 * self.doubt)
        cohesion = (cohesion - _CHANCE_COHESION).clip(0, _MOST_COHESION)
        return excess * cohesion * substance**2 * discount

    def _gathered(self, core: Integers, is_free: Booleans) -> Integers:
        """List the rows nearest to a group, for as far out as recent texts outweigh earlier ones.

        Looser rewordings of a scam are often in groups of their own.
        """
        nearness = self.likeness.to_group(core)
        floor = (0.5 + 0.1 * self.doubt) * min(_MOST_COHESION, np.median(nearness[core]))
        rows = np.flatnonzero((nearness >= floor) & is_free)
        rows = rows[np.argsort(-nearness[rows], kind="stable")]
        gains = np.cumsum(self.now[rows] - _LEAST_GROWTH * self.scale * self.before[rows])
        return rows[: gains.argmax() + 1]

    def _telling_words(self, rows: Integers) -> list[str]:
        """List the words that many of these texts hold, and few others."""
        holds, everyone = self.likeness.holds, self.now + self.before
        inside = self.now[rows] @ holds[rows]
        outside = everyone @ holds - everyone[rows] @ holds[rows]
        share = inside / self.now[rows].sum()
        weights = share * np.log((share + 0.01) / (outside / everyone.sum() + 0.01))
        words = self.likeness.words[np.argsort(-weights, kind="stable")[: (weights > 0).sum()]]
        telling = (
            word for word in words if _TELLING.fullmatch(word) and word not in ENGLISH_STOP_WORDS
        )
        return [*islice(telling, _TELLING_WORDS)]
