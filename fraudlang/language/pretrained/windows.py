"""Cut a parsed text into windows of word pieces, and give each piece's weight to its words."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.pretrained.network import Pieces
from fraudlang.language.pretrained.tokenizer import load_tokenizer

_LONGEST_WORD = 100  # characters


class Windows(NamedTuple):
    """One text, cut into windows. A run is a stretch of its words with no space between them."""

    pieces: list[Pieces]  # for each window, between the tokenizer's own marks
    run_of_piece: Integers
    run_of_word: Integers
    shares: Floats  # each word's part of its run, by length

    def by_word(self, weights: Floats) -> Floats:
        """Split the mean of the pieces' weights into a part for each word."""
        runs = np.bincount(self.run_of_piece, weights, self.run_of_word[-1] + 1)
        return runs[self.run_of_word] * self.shares / max(1, len(weights))


class Cutter:
    def __init__(self, tokenizer: bytes, width: int) -> None:
        """Prepare to cut for a network that reads at most `width` pieces at once."""
        self._tokenizer = load_tokenizer(tokenizer)
        marked, bare = tuple(self._tokenizer.encode(" a").ids), self._split("a")
        start = marked.index(bare[0])
        self._before, self._after = marked[:start], marked[start + len(bare) :]
        self._room = width - len(self._before) - len(self._after)
        self.inside = slice(start, -len(self._after) or None)  # a window without the marks

    def cut(self, parse: Parse) -> Windows:
        """Read the parser's words, which are rid of disguises, into windows of equal length."""
        words = [word[:_LONGEST_WORD] for word in parse.words]
        spaced = np.append(True, parse.starts[1:] != parse.ends[:-1])
        bounds = [*np.flatnonzero(spaced).tolist(), len(words)]
        # Run by run, as `tokenizers` 1 no longer tells where in a text a piece stands.
        runs = [self._split("".join(words[start:end])) for start, end in pairwise(bounds)]
        pieces = tuple(chain.from_iterable(runs))
        cuts = np.linspace(0, len(pieces), -(-len(pieces) // self._room) + 1).round().astype(int)
        run_of_word, lengths = spaced.cumsum() - 1, np.array(list(map(len, words)))
        return Windows(
            [self._before + pieces[start:end] + self._after for start, end in pairwise(cuts)],
            np.repeat(np.arange(len(runs)), list(map(len, runs))),
            run_of_word,
            lengths / np.bincount(run_of_word, lengths)[run_of_word],
        )

    def _split(self, run: str) -> Sequence[int]:
        return self._tokenizer.encode(f" {run}", add_special_tokens=False).ids
