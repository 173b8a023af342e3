"""Measure how much wording two texts share, apart from a footer that nearly everyone has."""

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.language.near_duplicates import LEAST_SHARED, Sketches, by_pair, copy_pairs
from fraudlang.language.parsing.parse import Parse

_FEWEST_WORDS = 6
_FEWEST_LETTERS = 40  # for scripts without spaces
_FEWEST_TEXTS = 20  # to tell a footer by
_NEARLY_ALL = 0.8
_SOME = 0.1
_WHOLE_COPY = 0.9
_GLANCE = 16  # entries of a sketch that rule most texts out


def has_wording(parse: Parse) -> bool:
    """Whether a text is long enough to be a copy. Anyone writes "Is this still available?"."""
    return len(parse.text) >= _FEWEST_LETTERS or len(parse.text.split()) >= _FEWEST_WORDS


class Wording:
    def __init__(self, sketches: Sketches) -> None:
        self.sketches, self._glances = sketches, sketches[:, :_GLANCE].T.copy()
        self._has_footer = False
        if len(sketches) < _FEWEST_TEXTS:
            return
        tallies = (np.bincount(column, minlength=1) for column in sketches.T)
        commonest, counts = np.array([(top := tally.argmax(), tally[top]) for tally in tallies]).T
        shares = counts / len(sketches)
        self._has_footer = bool(shares.max() >= _NEARLY_ALL)
        self._footer = np.where(shares >= _SOME, commonest, -1)

    def shared(self, these: Sketches, those: Sketches) -> Floats:
        """Estimate the share of their runs of three words that each pair has in common."""
        agree = these == those
        whole = agree.mean(axis=-1)
        if not self._has_footer:
            return whole
        is_body = ~(agree & (these == self._footer))
        apart = (agree & is_body).sum(axis=-1) / np.maximum(1, is_body.sum(axis=-1))
        return np.where(whole >= _WHOLE_COPY, whole, apart)

    def copied(self, new: Sketches) -> Integers:
        """Find those of these texts that one new text copies."""
        agreements = (self._glances == new[:_GLANCE, None]).sum(axis=0, dtype=np.uint8)
        if not len(rows := np.flatnonzero(agreements >= _GLANCE // 8)):
            return rows
        return rows[self.shared(new, self.sketches[rows]) >= LEAST_SHARED]

    def between(self, these: Integers, those: Integers) -> Floats:
        """Give `shared` for pairs of these texts, by their rows."""
        return by_pair(self.shared, self.sketches, these, those)

    def copies(self) -> tuple[Integers, Integers]:
        """List enough pairs of copies to hold each group together."""
        these, those = copy_pairs(self.sketches)
        alike = self.between(these, those) >= LEAST_SHARED
        return these[alike], those[alike]
