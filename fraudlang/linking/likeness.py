"""Measure how alike texts are, by their wording and by their meaning."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.preprocessing import normalize

from fraudlang.arrays import Floats, Integers
from fraudlang.language.disguise import unmask
from fraudlang.language.pretrained.word_pieces import shipped_vectors

CHARACTERS_READ = 1500
_MEANING = 0.5  # its share of a similarity; the rest is wording
_COMMON_WORDS = 128
_UNSEEN = 20  # unlike texts that are assumed, or a few alike would seem to share nothing rare
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|\d+|[$£€]")
_DIGIT = re.compile(r"\d")


def words_of(text: str) -> str:
    """Give a text's first words, with spaces between. Templates vary digits, so all become 0."""
    plain = unmask(text[:CHARACTERS_READ]).text.lower()
    return " ".join(_WORD.findall(_DIGIT.sub("0", plain)))


class Likeness:
    """Texts as vectors of wording (TF-IDF) and of meaning (the shipped word vectors).

    Each text is as `words_of` gives it, and at least one must hold a word.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        counter = CountVectorizer(analyzer=str.split, binary=True, dtype=np.float32)
        self.holds = sparse.csr_array(counter.fit_transform(texts))
        self.words = counter.get_feature_names_out()
        rarity = np.log((len(texts) + _UNSEEN) / self.holds.sum(axis=0)).astype(np.float32)
        self.wording = normalize(sparse.csr_array(self.holds * rarity))
        pieces, vectors = shipped_vectors()
        spelt = pieces.counts([word if word.isalpha() else "" for word in self.words])
        meaning = normalize(self.wording @ normalize(spelt @ vectors))
        # What all the texts mean tells none apart. The unseen ones are of the commonest words.
        usual = normalize(pieces.counts(sorted(ENGLISH_STOP_WORDS)).sum(axis=0)[None] @ vectors)
        shared = (meaning.sum(axis=0) + _UNSEEN * usual) / (len(texts) + _UNSEEN)
        meaning = normalize(meaning - shared * meaning.any(axis=1, keepdims=True))
        # Nearly every pair shares a common word, and those multiply far faster as a dense array.
        common, rare = np.split(np.argsort(rarity, kind="stable"), [_COMMON_WORDS])
        scaled = self.wording * (1 - _MEANING) ** 0.5
        self._dense = np.hstack([scaled[:, common].toarray(), meaning * _MEANING**0.5])
        self._sparse = scaled[:, rare].T.tocsr()  # a row for each word

    def to_all(self, rows: Integers) -> Floats:
        """Compare these texts with every text: 1 for the same words, about 0 for unrelated ones."""
        alike = self._dense[rows] @ self._dense.T
        alike += (self._sparse[:, rows].T.tocsr() @ self._sparse).toarray()
        return alike

    def to_group(self, rows: Integers) -> Floats:
        """Give every text's mean similarity to these texts, other than to itself."""
        total = self._dense @ self._dense[rows].sum(axis=0)
        total += self._sparse[:, rows].sum(axis=1) @ self._sparse
        if len(rows) > 1:
            total[rows] = (total[rows] - 1) * len(rows) / (len(rows) - 1)
        return total / len(rows)
