"""The languages that a model has learned, and whether a text is in another."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlang.arrays import pack_words, unpack_words
from fraudlang.language.identification import language_chances, sample_words
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.word_hashes import word_hash
from fraudlang.models.text.corpus import Corpus

OTHER_LANGUAGE = "other language"
_MOST_TEXTS, _MOST_FAMILIAR = 10_000, 5000
_LEAST_SHARE, _PLENTY, _LEAST_OF_EACH = 0.1, 200, 10  # any of which makes a language learned
_FAMILIAR_SHARE = 0.35  # of a text's letters, above which it is in a learned language
_SHORTEST, _LONG = 16, 60  # bytes of letters, since a Chinese character says more than a Latin one
_MOST_IF_LONG, _MOST_IF_SHORT = 0.3, 0.1  # the chance left to the learned languages
_NAMED, _SURE = 0.5, 0.7  # chances of the likeliest language


@dataclass(frozen=True)
class Languages:
    """With no `codes`, no text counts as foreign."""

    codes: tuple[str, ...] = ()  # the commonest first
    familiar: frozenset[str] = frozenset()  # hashes of training words in those languages

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """A few stray texts teach no language. Near-duplicates count once."""
        firsts = np.unique(corpus.copies, return_index=True)[1]
        rows = np.random.default_rng(0).permutation(firsts)[:_MOST_TEXTS].tolist()
        texts = {row: sample_words(corpus.parses[row].words) for row in rows}
        named = {row: _named(words) for row, words in texts.items() if _size(words) >= _SHORTEST}
        by_class = Counter((code, bool(corpus.fraud[row])) for row, code in named.items())
        codes = tuple(
            code
            for code, count in Counter(filter(None, named.values())).most_common()
            if count >= min(_PLENTY, _LEAST_SHARE * len(named))
            or min(by_class[code, True], by_class[code, False]) >= _LEAST_OF_EACH
        )
        if sum(code in codes for code in named.values()) < len(named) / 3:
            return cls()  # codes, or a language that the library does not know
        own = (texts[row] for row, code in named.items() if code is None or code in codes)
        uses = Counter(word for words in own for word in dict.fromkeys(words))
        common = (word for word, count in uses.most_common(_MOST_FAMILIAR) if count > 1)
        return cls(codes, frozenset(map(word_hash, common)))

    def status(self, parse: Parse) -> str | None:
        """Give the status of a text in a language that was not learned, and None for any other."""
        if not self.codes:
            return None
        size = _size(words := sample_words(parse.words))
        familiar = _size([word for word in words if word_hash(word) in self.familiar])
        if size < _SHORTEST or familiar > _FAMILIAR_SHARE * size:
            return None
        chances = language_chances(words)
        learned = sum(chances.pop(code, 0) for code in self.codes)
        code, chance = next(iter(chances.items()), ("", 0))
        if size >= _LONG and learned < _MOST_IF_LONG or learned < _MOST_IF_SHORT and chance > _SURE:
            return f"{OTHER_LANGUAGE}: {code if chance > learned else 'unknown'}"
        return None

    def reason(self, status: str) -> str:
        """Say why a text of this status goes to review."""
        return (
            f"The text is in another language ({status.rpartition(': ')[2]}) than the model "
            f"learned ({', '.join(self.codes)}), so its score cannot be trusted."
        )

    def arrays(self) -> dict[str, np.ndarray]:
        lists = {"languages": list(self.codes), "language_hashes": sorted(self.familiar)}
        return {name: pack_words(words) for name, words in lists.items() if self.codes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        if "languages" not in arrays:
            return cls()
        codes, words = (unpack_words(arrays[name]) for name in ("languages", "language_hashes"))
        return cls(tuple(codes), frozenset(filter(None, words)))


def _named(words: Sequence[str]) -> str | None:
    return next((code for code, p in language_chances(words).items() if p > _NAMED), None)


def _size(words: Sequence[str]) -> int:
    return len("".join(words).encode())
