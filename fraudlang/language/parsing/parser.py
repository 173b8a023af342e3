"""Parse cleaned texts with either engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.language.disguise import unmask
from fraudlang.language.parsing.parse import Engine, Parse
from fraudlang.language.parsing.pieces import pieces
from fraudlang.language.parsing.splitting import SplittingEngine

_CODE_REVISION = 3  # raise when unmasking, cutting or an engine's code changes what is parsed


@dataclass(frozen=True)
class Parser:
    """The choice of parser, as a model remembers it. The engine loads on first use."""

    name: str = "builtin"
    language: str = "en"
    folder: str | None = None  # of stanza's models

    def __post_init__(self) -> None:
        if self.name not in ("builtin", "stanza"):
            raise FraudlangError(f"Unknown parser {self.name!r}. Choose builtin or stanza.")
        if self.name == "builtin" and (self.language != "en" or self.folder):
            raise FraudlangError(
                "The built-in parser reads English only. "
                "Add --parser stanza to use --language or --stanza-models."
            )
        if self.folder:
            object.__setattr__(self, "folder", str(Path(self.folder).absolute()))

    @property
    def version(self) -> str:
        """The name under which this parser's output is stored."""
        return f"{_engine(self).version}-{_CODE_REVISION}"

    def has_weights_of(self, version: str) -> bool:
        """Whether a stored version has the same trained weights, so that its models still fit.

        It may differ in our own code, and in how the weights are rounded, which follows a `+`.
        """
        theirs, ours = version.rpartition("-")[0], _engine(self).version
        return theirs.partition("+")[0] == ours.partition("+")[0]

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        """Parse one batch. Words lose their disguises; offsets point into the texts as given."""
        unmasked = [unmask(text) for text in texts]
        offsets = list(accumulate((len(plain.text) + 1 for plain in unmasked), initial=0))
        spans = [
            (offset + start, offset + end)
            for plain, offset in zip(unmasked, offsets, strict=False)
            for start, end in pieces(plain.text)
        ]
        whole = _engine(self).parse("\n".join(plain.text for plain in unmasked), spans)
        first_words = np.searchsorted(whole.starts, offsets).tolist()
        first_sentences = np.searchsorted(whole.sentence_starts, first_words).tolist()
        parses = []
        for index, (text, plain) in enumerate(zip(texts, unmasked, strict=True)):
            own = slice(first_words[index], first_words[index + 1])
            starts, ends = whole.starts[own] - offsets[index], whole.ends[own] - offsets[index]
            if plain.origins is not None:
                starts, ends = plain.origins[starts], plain.origins[ends - 1] + 1
            sentences = whole.sentence_starts[first_sentences[index] : first_sentences[index + 1]]
            parses.append(
                Parse(
                    text,
                    whole.words[own],
                    starts,
                    ends,
                    np.maximum(whole.heads[own] - own.start, -1),
                    whole.relations[own],
                    whole.tags[own],
                    sentences - own.start,
                )
            )
        return parses


class Splitter(Parser):
    """Finds only the words, for work that needs no grammar."""


@cache
def _engine(parser: Parser) -> Engine:
    if isinstance(parser, Splitter):
        return SplittingEngine()
    if parser.name == "stanza":
        from fraudlang.language.parsing.stanza_engine import StanzaEngine

        return StanzaEngine(parser.language, Path(parser.folder) if parser.folder else None)
    from fraudlang.language.parsing.builtin.engine import BuiltinEngine

    return BuiltinEngine()
