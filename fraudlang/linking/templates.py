"""The kinds of trait that a text can show, and how much each says about its writer."""

from typing import NamedTuple


class Template(NamedTuple):
    kind: str
    weights: tuple[float, float]  # where writers have a few known texts each, and many
    form: str  # "run" of words, the same with its "spacing", "arc" or "letters"
    views: tuple[str, ...]  # what counts of each word; for letters, an entry per letter
    where: str = ""  # a key of `FREQUENCIES` or `PLACES`, "function" or "after mark"


# How common in English a run's rarest word is, on the Zipf scale: `the` is 7.7, `cash` 5.
FREQUENCIES = {
    "unknown": (0, 2.5),
    "rare": (2.5, 4.2),
    "unknown or rare": (0, 4.2),
    "middling": (4.2, 5.2),
    "uncommon": (0, 5.2),
    "common": (5.2, 99),
}
# Words from a text's start or, if negative, from its end.
PLACES = {"start": 4, "opening": 20, "ending": -12}

# These need only the words. The weights are rounded from fits on two corpora (docs/link.md).
OF_WORDS = (
    Template("construction", (0.7, 0.6), "run", ("word", "word"), "common"),
    Template("construction", (0.5, 0.5), "run", ("word", "any", "word")),
    Template("construction", (0.5, 0.5), "run", ("word",) * 3),
    Template("construction", (1.2, 0.4), "run", ("frame", "word")),
    Template("construction", (0.3, 0.6), "run", ("frame",) * 3),
    Template("construction", (0.5, 0.6), "run", ("word", "frame")),
    Template("common word", (1.2, 1.1), "run", ("typed",), "common"),
    Template("punctuation", (2.8, 0.8), "spacing", ("shape",) * 3),
    Template("punctuation", (7.0, 2.6), "spacing", ("mark",) * 3),
    Template("punctuation", (2.0, 1.2), "spacing", ("mark", "typed"), "after mark"),
    Template("punctuation", (4.5, 1.8), "spacing", ("shape",) * 2, "start"),
    Template("spelling", (10.0, 4.0), "run", ("word",), "unknown"),
    Template("spelling", (0.9, 1.0), "letters", ("letter",) * 5),
    Template("vocabulary", (0.5, 0.5), "run", ("typed",), "uncommon"),
    Template("vocabulary", (5.5, 2.5), "run", ("word",), "rare"),
    Template("vocabulary", (5.0, 1.0), "run", ("word",), "middling"),
    Template("vocabulary", (4.5, 2.0), "run", ("stem",), "unknown or rare"),
    Template("vocabulary", (3.8, 1.4), "run", ("word", "word"), "uncommon"),
    Template("vocabulary", (1.0, 2.6), "spacing", ("outline",) * 2),
    Template("vocabulary", (2.0, 3.6), "run", ("word",), "opening"),
    Template("vocabulary", (1.0, 1.4), "run", ("word", "word"), "opening"),
    Template("vocabulary", (2.3, 1.3), "spacing", ("typed",) * 2, "ending"),
)
# These say little of a text's subject, and need its parse.
OF_GRAMMAR = (
    Template("construction", (0.7, 0.7), "arc", ("grammar",) * 2),
    Template("construction", (0.8, 0.8), "run", ("grammar",) * 2),
    Template("construction", (1.3, 1.3), "run", ("grammar",) * 3),
    Template("function word", (0.8, 0.8), "run", ("typed",), "function"),
    Template("punctuation", (1.1, 1.1), "spacing", ("shape",) * 2),
    Template("punctuation", (2.0, 2.0), "spacing", ("shape",) * 3),
    Template("punctuation", (2.5, 2.5), "spacing", ("mark",) * 3),
)
TEMPLATES = OF_WORDS + OF_GRAMMAR
