"""What is wrong with a labelled corpus, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from fraudlang.arrays import Booleans, Integers
from fraudlang.evaluation.leaks import category_gives_away, number_gives_away
from fraudlang.io.reading.formats import AmbiguousFormat, ColumnFormat
from fraudlang.language.word_types import word_types
from fraudlang.models.text.corpus import Corpus

_ENOUGH_CASES = 30
_SHOWN_CHARACTERS = 60


def find_problems(corpus: Corpus) -> list[str]:
    return [
        *_too_few(corpus),
        *contradictions(corpus.whole),
        *_giveaway_word(corpus),
        *_leaks(corpus),
    ]


def _too_few(corpus: Corpus) -> Iterator[str]:
    for name, side in (("frauds", corpus.fraud), ("legitimate events", ~corpus.fraud)):
        if (cases := len(np.unique(corpus.groups[side]))) < _ENOUGH_CASES:
            related = f", in {cases:,} related groups" if cases < side.sum() else ""
            yield (
                f"Too few {name}: {side.sum():,}{related}. Scores and figures are unreliable "
                f"below some {_ENOUGH_CASES} unrelated ones."
            )


def contradictions(corpus: Corpus) -> Iterator[str]:
    """Report texts that are labelled both ways."""
    similar = _under_both_labels(corpus.copies, corpus.fraud)
    words = (corpus.parses[row].words for row in np.flatnonzero(similar).tolist())
    texts = word_types([" ".join(own).casefold() for own in words])[1]
    same = np.zeros(len(similar), bool)
    same[similar] = _under_both_labels(texts, corpus.fraud[similar])
    similar &= ~np.isin(corpus.copies, corpus.copies[same])
    for kind, rows in (("the same text", same), ("nearly the same text", similar)):
        if rows.any():
            example = corpus.parses[int(rows.argmax())].text[:_SHOWN_CHARACTERS]
            yield (
                f"{rows.sum():,} events have {kind} under both labels, such as {example!r}. "
                "Check their verdicts."
            )


def _under_both_labels(groups: Integers, fraud: Booleans) -> Booleans:
    return np.isin(groups, np.intersect1d(groups[fraud], groups[~fraud]))


def _giveaway_word(corpus: Corpus) -> Iterator[str]:
    """Such as a moderator's "[removed]", which new events will not have."""
    rarer = corpus.fraud if corpus.fraud.mean() <= 0.5 else ~corpus.fraud
    uses = Counter(word for parse in compress(corpus.parses, rarer) for word in set(parse.words))
    for word in sorted(word for word, count in uses.items() if count >= 0.95 * rarer.sum())[:50]:
        holds = np.array([word in parse.words for parse in corpus.parses])
        if category_gives_away(holds.astype(int), corpus.fraud):
            yield f"The word {word!r} gives the label away. Was it added after the verdict?"
            return


def _leaks(corpus: Corpus) -> Iterator[str]:
    if number_gives_away(corpus.lengths.astype(float), corpus.fraud):
        yield "The length of a text gives its label away. Do the classes come from one source?"
    used = {form.name for form in corpus.formats}
    for name in corpus.fields[0]:
        if _gives_away(name, [fields.get(name, "") for fields in corpus.fields], corpus):
            yield f"Column {name!r} gives the label away. " + (
                "Unless new events have it before their verdict, drop that --feature: the "
                "figures will not hold."
                if name in used
                else "The model does not use it."
            )


def _gives_away(name: str, cells: Sequence[str], corpus: Corpus) -> bool:
    fraud, codes = corpus.fraud, word_types(cells)[1]
    # A value that only the copies of one text share tells no more than a unique one does.
    texts_with = np.bincount(np.unique([codes, corpus.copies], axis=1)[0])
    if category_gives_away(
        np.where(texts_with[codes] > 1, codes, -1 - np.arange(len(codes))), fraud
    ):
        return True
    try:
        form = ColumnFormat.infer(name, cells, decimal=".", day_first=False)
    except AmbiguousFormat:
        return False
    return form.kind != "category" and number_gives_away(form.numbers(cells), fraud)
