"""Word2Vec vectors, trained on the user's corpus or read from their own file."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np

from fraudlang.arrays import Floats, pack_words, unpack_words
from fraudlang.errors import FraudlangError
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.word_hashes import is_contact, word_hash

_DIMENSIONS = 50
_LEAST_USES = 2
_MOST_WORDS = 200_000
_MOST_EPOCHS, _ENOUGH_WORDS = 5, 500_000  # a larger corpus needs fewer passes


class TooLittleText(FraudlangError):
    """No word is used often enough to learn its vector."""


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Vectors by lower-case word, centred and of unit length. An unknown word's is zero."""

    hashes: list[str]  # of the words
    matrix: Floats

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {hashed: row for row, hashed in enumerate(self.hashes)}

    def lookup(self, words: Sequence[str]) -> Floats:
        found = map(self._rows.get, map(word_hash, map(str.lower, words)), repeat(-1))
        rows = np.fromiter(found, np.int64, len(words))
        return self.matrix[rows] * (rows >= 0)[:, None]

    def arrays(self) -> dict[str, np.ndarray]:
        return {"word_hashes": pack_words(self.hashes), "vectors": self.matrix}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(unpack_words(arrays["word_hashes"]), arrays["vectors"])


def train_vectors(parses: Sequence[Parse], seed: int) -> WordVectors:
    """Skip-gram, on one thread: with more, the same seed gives other vectors each time."""
    from gensim.models import Word2Vec
    from gensim.utils import RULE_DEFAULT, RULE_DISCARD

    model = Word2Vec(
        vector_size=_DIMENSIONS,
        sg=1,
        window=3,
        negative=3,
        min_count=_LEAST_USES,
        max_final_vocab=_MOST_WORDS,
        workers=1,
        seed=seed,
        epochs=min(_MOST_EPOCHS, math.ceil(_ENOUGH_WORDS / sum(len(p.words) for p in parses))),
    )
    sentences = _Sentences(parses)
    model.build_vocab(
        sentences, trim_rule=lambda word, *_: RULE_DISCARD if is_contact(word) else RULE_DEFAULT
    )
    if len(model.wv) < 2:
        raise TooLittleText(
            f"There is too little text for Word2Vec: it needs words used at least {_LEAST_USES} "
            "times. Add events (unlabelled ones help too), or give your own with --vectors FILE."
        )
    model.train(sentences, total_examples=model.corpus_count, epochs=model.epochs)
    return _standardised(model.wv.index_to_key, model.wv.vectors)


def read_vectors(path: Path) -> WordVectors:
    """Read word2vec's text or binary (`.bin`) format, or GloVe's, compressed or not."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    try:
        # An absolute path, or gensim would take a name such as `http://...` for an address.
        name = str(path.absolute())
        with open_compressed(name, "rb") as file:
            first_line = file.readline(100_000).split()
        loaded = KeyedVectors.load_word2vec_format(
            name, binary=".bin" in path.suffixes, no_header=len(first_line) > 2, limit=_MOST_WORDS
        )
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is not a file of word vectors"
        raise FraudlangError(
            f"Cannot read {path}: {cause}. --vectors takes word2vec's text format, its binary "
            "format (named .bin) or GloVe's. From gensim, use `model.wv.save_word2vec_format`."
        ) from error
    # Such files list frequent words first, so the usual spelling of each word wins.
    rows: dict[str, int] = {}
    for word, row in loaded.key_to_index.items():
        rows.setdefault(word.lower(), row)
    if len(rows) < 2 or not np.isfinite(loaded.vectors).all():
        raise FraudlangError(f"{path} must hold finite vectors for at least two words.")
    return _standardised(list(rows), loaded.vectors[list(rows.values())])


def _standardised(words: list[str], matrix: Floats) -> WordVectors:
    """Centring makes zero, the vector of unknown words, the average word."""
    centred = matrix - matrix.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    matrix = (centred / np.maximum(lengths, 1e-9)).astype(np.float32)
    return WordVectors(list(map(word_hash, words)), matrix)


class _Sentences:
    """The corpus as gensim wants it: readable many times over, without a second copy."""

    def __init__(self, parses: Sequence[Parse]) -> None:
        self._parses = parses

    def __iter__(self) -> Iterator[list[str]]:
        for parse in self._parses:
            words = [word.lower() for word in parse.words]
            for sentence in parse.sentences():
                yield words[sentence.start : sentence.stop]
