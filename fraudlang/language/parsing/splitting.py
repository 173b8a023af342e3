"""Split texts into words without finding their grammar, at a fraction of a parse's cost."""

from collections.abc import Sequence

import numpy as np

from fraudlang.language.parsing.builtin.tokenizer import tokenize
from fraudlang.language.parsing.parse import Parse, Span
from fraudlang.language.parsing.scheme import ROOT, tag_code

# The store knows such parses by this start of their version.
WORDS_ONLY = "words"


class SplittingEngine:
    """The built-in parser's words. Each is a root tagged `X`, and each piece is one sentence."""

    version = WORDS_ONLY

    def parse(self, text: str, pieces: Sequence[Span]) -> Parse:
        words, starts, ends, piece_starts = tokenize(text, pieces)
        heads, relations, tags = (
            np.full(len(words), n, np.int32) for n in (-1, ROOT, tag_code("X"))
        )
        return Parse(text, words, starts, ends, heads, relations, tags, piece_starts)
