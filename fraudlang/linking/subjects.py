"""What a text is about, from the shipped word vectors: a short text has little else to go by."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from fraudlang.arrays import Floats, Integers
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.pretrained.word_pieces import shipped_vectors
from fraudlang.linking.profiles import CUT_OF, CUTS
from fraudlang.linking.traits import MOST_WORDS

_WEIGHT = 0.1  # beside 1 for all the traits
_SHORT = 150  # words: beyond this, the subject counts for less and less


def count_pieces(batch: Dependencies) -> sparse.csr_array:
    """A row for each cut of each text, with the pieces of the words that are new in it."""
    read = np.flatnonzero(batch.places < MOST_WORDS)
    keys = batch.events[read].astype(np.int64) * len(batch.types) + batch.word_types[read]
    firsts = read[np.unique(keys, return_index=True)[1]]
    rows = batch.events[firsts] * len(CUTS) + CUT_OF[batch.places[firsts]]
    entries = (np.ones(len(firsts), np.float32), (rows, batch.word_types[firsts]))
    words = sparse.csr_array(entries, shape=(len(batch.parses) * len(CUTS), len(batch.types)))
    return words @ _pieces_of(batch.types)


class Subjects:
    def __init__(self, known: Sequence[sparse.csr_array]) -> None:
        pieces = sparse.vstack(known, format="csr")
        texts = np.bincount(pieces.indices, minlength=pieces.shape[1])
        rarity = np.log((1 + pieces.shape[0] / len(CUTS)) / (1 + texts)).clip(0.1)
        self._vectors = shipped_vectors()[1] * rarity.astype(np.float32)[:, None]
        self._mean = self._directions(pieces)[:, -1].mean(axis=0)

    def vectors(self, pieces: sparse.csr_array, lengths: Integers) -> Floats:
        """Texts x cuts x dimensions."""
        shares = _WEIGHT * np.minimum(1, _SHORT / np.minimum(lengths[:, None], CUTS))
        centred = _unit(self._directions(pieces) - self._mean)
        return centred * np.sqrt(shares).astype(np.float32)[..., None]

    def leading_words(self, parse: Parse, direction: Floats, count: int) -> list[int]:
        """The places of the words that pull a text furthest in a direction."""
        places = {word: place for place, word in enumerate(parse.words[:MOST_WORDS])}
        pulls = _pieces_of(places) @ self._vectors @ direction
        return np.array([*places.values()])[np.argsort(-pulls, kind="stable")[:count]].tolist()

    def _directions(self, pieces: sparse.csr_array) -> Floats:
        sums = (pieces @ self._vectors).reshape(-1, len(CUTS), self._vectors.shape[1])
        return _unit(sums.cumsum(axis=1))


def _pieces_of(words: Iterable[str]) -> sparse.csr_array:
    """Numbers and links break into many pieces that mean nothing."""
    return shipped_vectors()[0].counts([word if word.isalpha() else "" for word in words])


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(1e-6, np.linalg.norm(vectors, axis=-1, keepdims=True))
