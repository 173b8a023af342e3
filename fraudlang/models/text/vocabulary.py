"""A corpus's familiar words, which the report measures drift against."""

from collections import Counter
from typing import Any

import numpy as np

from fraudlang.language.parsing.parse import Parse
from fraudlang.language.word_hashes import word_hash
from fraudlang.models.text.corpus import Corpus

_MOST_FAMILIAR, _LONGEST_WORD = 5000, 30
_MOST_EVENTS = 20_000


def plain_words(parse: Parse) -> set[str]:
    """The words by which vocabulary is compared. Numbers and links are new every day."""
    return {w.lower() for w in set(parse.words) if w.isalpha() and len(w) <= _LONGEST_WORD}


def vocabulary_of(corpus: Corpus) -> dict[str, Any]:
    """Give hashes of the familiar words, and the share of others to expect in a new event."""
    rows = np.sort(np.random.default_rng(0).permutation(len(corpus.fraud))[:_MOST_EVENTS])
    texts = [plain_words(corpus.parses[row]) for row in rows.tolist()]
    families: dict[int, set[str]] = {}
    for words, family in zip(texts, corpus.copies[rows].tolist(), strict=True):
        families.setdefault(family, set()).update(words)
    uses = Counter(word for words in families.values() for word in words)
    ranked = sorted(uses.values(), reverse=True)
    rare = ranked[_MOST_FAMILIAR] if len(ranked) > _MOST_FAMILIAR else 1
    # An event must not vouch for its own words, or every new one would look strange beside it.
    vouched = {word for word, count in uses.items() if count - 1 > rare}
    shares = [len(own - vouched) / len(own) for own in texts if own]
    return {
        "familiar": " ".join(sorted(word_hash(w) for w, count in uses.items() if count > rare)),
        "events": len(shares),
        "unfamiliar_mean": float(np.mean(shares or [0])),
        "unfamiliar_spread": float(np.std(shares or [0])),
    }
