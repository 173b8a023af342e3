"""What fitting to a sample loses, on real mail cut into pieces of 30 words.

python -m benchmarks.learning_curve DATA [--sizes N...]
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.text_corpora import Labelled
from fraudlang.arrays import Integers
from fraudlang.evaluation.metrics import average_precision
from fraudlang.language.parsing.packed import PackedParses
from fraudlang.language.preparing import prepare
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.gathering import parse_packed
from fraudlang.models.text.pooled.method import PooledTrainer
from fraudlang.models.text.sampling import sampled

_WORDS, _LEAST_WORDS = 30, 10
_RESAMPLES = 200


def read_pieces(data: Path) -> Corpus:
    """Each piece has the label of its mail, and that mail's number as its group."""
    mails, pieces = Labelled.read(data, "spam-mail"), []
    for number, words in enumerate(map(str.split, mails.texts)):
        for start in range(0, len(words) - _LEAST_WORDS + 1, _WORDS):
            if (prepared := prepare(" ".join(words[start : start + _WORDS]))).text:
                pieces.append((number, prepared))
    numbers = np.array([number for number, _ in pieces])
    parses = PackedParses(filter(None, parse_packed([own for _, own in pieces], Recipe())))
    return Corpus(parses, mails.fraud[numbers], [{}] * len(parses), (), numbers)


def curve(pieces: Corpus, sizes: Sequence[int]) -> Iterator[list[str]]:
    """Test on every fifth mail. The blend has fixed shares, so each row costs one fit."""
    mails = pieces.own_groups
    assert mails is not None
    known, new = (_part(pieces, np.flatnonzero((mails % 5 == 0) == own)) for own in (False, True))
    random = np.random.default_rng(0)
    draws = random.exponential(size=(_RESAMPLES, mails.max() + 1))[:, new.own_groups]

    def errors(corpus: Corpus) -> np.ndarray:
        trainer, rows = PooledTrainer(corpus, Recipe()), np.arange(len(corpus.fraud))
        method = trainer.finish(trainer.fit(rows), [], rows[:0])
        found = (method.weigh(own, [{}] * len(own.parses), 0) for own in new.batches)
        scores = np.array([evidence.score for batch in found for evidence in batch])
        return 1 - np.array([average_precision(new.fraud, scores, own) for own in [None, *draws]])

    def cell(own: np.ndarray) -> str:
        low, high = np.quantile((own - whole)[1:], [0.025, 0.975])
        return f"{own[0]:.4f} ({low:+.4f} to {high:+.4f})"

    whole = errors(replace(known))
    yield [f"all {len(known.fraud):,}", *[f"{whole[0]:.4f}"] * 2]
    for size in sizes:
        at_random = _part(known, random.permutation(len(known.fraud))[:size])
        drawn = sampled(known, Recipe(sample=size))
        yield [f"{size:,}", cell(errors(drawn)), cell(errors(at_random))]


def _part(corpus: Corpus, rows: Integers) -> Corpus:
    assert corpus.own_groups is not None
    parses = [corpus.parses[row] for row in rows]
    return Corpus(parses, corpus.fraud[rows], [{}] * len(rows), (), corpus.own_groups[rows])


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--sizes", type=int, nargs="+", default=[40_000, 10_000])
    given = options.parse_args()
    header = ["events fitted to", "error: as `train` draws them", "drawn at random"]
    print_table(header, curve(read_pieces(given.data), given.sizes))
