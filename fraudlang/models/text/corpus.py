"""The events that a model learns from, and the choices that a user makes about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from numbers import Integral
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.gate import Cases
from fraudlang.evaluation.goals import Goal, check_base_rate
from fraudlang.evaluation.splits import join_groups
from fraudlang.evaluation.verdict_bias import FairSample, Review, fair_sample
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.language.dependencies import Dependencies, dependency_batches
from fraudlang.language.near_duplicates import (
    Sketches,
    Words,
    boilerplate_groups,
    copy_groups,
    sketch_words,
)
from fraudlang.language.parsing.packed import PackedParses
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.language.pretrained.source import Source
from fraudlang.language.vectors import WordVectors, read_vectors, train_vectors
from fraudlang.models.text.blocks import all_blocks
from fraudlang.models.text.features import BLOCKS

Fields = Mapping[str, str]
OPTIONAL_BLOCKS = (*(name for block in all_blocks() for name in block.switches), "passages")
_LEAST_SAMPLE = 100
_WORD2VEC_WORDS = 500_000  # it learns from about so many, drawn by event


@dataclass(frozen=True)
class Recipe:
    method: str = "pooled"
    parser: Parser = field(default_factory=Parser)
    encoder: Encoder | None = None
    vectors: str | Path | None = None
    without: tuple[str, ...] = ()
    goal: Goal = field(default_factory=Goal)
    base_rate: float | None = None
    seed: int = 0
    checkpoint: Source | None = None  # to fine-tune, in place of an encoder
    sample: int | None = None  # the most events to fit to; by default it grows with the corpus

    def __post_init__(self) -> None:
        if self.method not in ("pooled", "vote"):
            raise FraudlangError(f"Unknown method {self.method!r}. Choose pooled or vote.")
        if not set(self.without) <= set(OPTIONAL_BLOCKS) or set(BLOCKS) <= set(self.without):
            raise FraudlangError(
                f"--without takes any of {', '.join(OPTIONAL_BLOCKS)}, and must leave one of the "
                f"first {len(BLOCKS)}."
            )
        if self.method == "vote" and (self.encoder or self.checkpoint or self.without):
            raise FraudlangError("--encoder and --without need --method pooled.")
        if self.sample is not None and not (
            isinstance(self.sample, Integral) and self.sample >= _LEAST_SAMPLE
        ):
            raise FraudlangError(f"--sample takes a number of events, at least {_LEAST_SAMPLE}.")
        check_base_rate(self.base_rate)

    @cached_property
    def given_vectors(self) -> WordVectors | None:
        return read_vectors(Path(self.vectors)) if self.vectors else None


class Draw(NamedTuple):
    """How a sample was drawn from a larger corpus."""

    whole: Corpus
    rows: Integers  # of the whole
    weights: Floats  # how many events each of those stands for
    pilot_scores: Floats  # rough held-out scores, of the whole


@dataclass(frozen=True, eq=False)
class Corpus:
    """Labelled events as parallel sequences, and unlabelled ones that teach Word2Vec alone."""

    parses: Sequence[Parse]
    fraud: Booleans
    fields: Sequence[Fields]
    formats: Sequence[ColumnFormat] = ()  # of the feature columns
    own_groups: Integers | None = None  # negative where missing
    times: Floats | None = None
    accounts: Integers | None = None  # negative where missing
    unlabelled: Corpus | None = None  # whose `fraud` means nothing
    review: Review | None = None  # where some labels are reviewers' verdicts
    has_stand_ins: bool = False  # unlabelled events that pass for legitimate ones
    draw: Draw | None = None  # where this is a sample

    def sample(self, draw: Draw) -> Corpus:
        """Keep the drawn events. What ties them together is still known from the whole."""
        rows, _ = draw.rows, self.groups
        self.__dict__.pop("words", None)  # which are large, and were last needed for the groups
        return Corpus(
            [self.parses[row] for row in rows],
            self.fraud[rows],
            [self.fields[row] for row in rows],
            self.formats,
            None if self.own_groups is None else self.own_groups[rows],
            None if self.times is None else self.times[rows],
            unlabelled=self.unlabelled,
            review=self.review and self.review.take(rows),
            draw=draw,
        )

    @property
    def whole(self) -> Corpus:
        """The corpus that this one was drawn from, or else itself."""
        return self.draw.whole if self.draw else self

    @cached_property
    def weights(self) -> Floats:
        """How many events of the whole corpus each one stands for."""
        return self.draw.weights if self.draw else np.ones(len(self.fraud))

    @cached_property
    def fair(self) -> FairSample:
        if draw := self.draw:
            return draw.whole.fair._replace(
                weights=draw.whole.fair.weights[draw.rows] * draw.weights
            )
        return fair_sample(self.fraud, self.review)

    @property
    def cases(self) -> Cases:
        """The events as a fair sample, to calibrate and test on."""
        return Cases(self.fraud, self.fair.weights, self.groups)

    @property
    def by_time(self) -> bool:
        return self.times is not None and not self.fair.skewed

    @cached_property
    def batches(self) -> list[Dependencies]:
        return list(dependency_batches(self.parses))

    @cached_property
    def lengths(self) -> Integers:
        """The number of words in each event."""
        if isinstance(self.parses, PackedParses):
            return self.parses.lengths()
        return np.array([len(parse.words) for parse in self.parses])

    @cached_property
    def sketches(self) -> Sketches:
        if self.draw:
            return self.draw.whole.sketches[self.draw.rows]
        return sketch_words(self.words)

    @cached_property
    def copies(self) -> Integers:
        """Number the groups of near-duplicates."""
        return self.draw.whole.copies[self.draw.rows] if self.draw else copy_groups(self.sketches)

    @cached_property
    def groups(self) -> Integers:
        """Number the groups of events that must stay on one side of a split."""
        if self.draw:
            return self.draw.whole.groups[self.draw.rows]
        ties = self.copies if self.own_groups is None else join_groups(self.copies, self.own_groups)
        return boilerplate_groups(self.words, self.fraud, ties)

    @cached_property
    def words(self) -> list[Words]:
        """The hashed words of the events, in batches."""
        return [Words.as_spelt(batch).compact() for batch in dependency_batches(self.parses)]

    def drawn_shares(self, kin: Literal["copies", "groups"]) -> Floats:
        """For each event, the share of its near-duplicates, or of its group, that was drawn."""
        own, whole = getattr(self, kin), getattr(self.whole, kin)
        return np.bincount(own)[own] / np.bincount(whole)[own]

    def copy_counts(self, rows: Integers) -> Integers:
        """How many of `rows` each is a near-duplicate of, itself included."""
        return np.bincount(self.copies[rows])[self.copies[rows]]

    def word_vectors(self, rows: Integers, recipe: Recipe) -> WordVectors:
        """Learn vectors from `rows`, and from unlabelled events unrelated to the other rows."""
        if recipe.given_vectors:
            return recipe.given_vectors
        texts = [(self, row) for row in rows.tolist()]
        if spare := self.unlabelled:
            usable = ~np.isin(
                self._all_groups[len(self.parses) :],
                np.delete(self._all_groups[: len(self.parses)], rows),
            )
            if self.times is not None and spare.times is not None and len(rows) < len(self.parses):
                usable &= spare.times <= self.times[rows].max()
            texts += [(spare, row) for row in np.flatnonzero(usable).tolist()]
        words = sum(int(corpus.lengths[row]) for corpus, row in texts)
        kept = np.random.default_rng(recipe.seed).random(len(texts)) < _WORD2VEC_WORDS / words
        parses = [corpus.parses[row] for corpus, row in compress(texts, kept)]
        return train_vectors(parses, recipe.seed)

    @cached_property
    def _all_groups(self) -> Integers:
        assert self.unlabelled
        keys = [copy_groups(np.vstack([self.sketches, self.unlabelled.sketches]))]
        if self.own_groups is not None and self.unlabelled.own_groups is not None:
            keys.append(np.append(self.own_groups, self.unlabelled.own_groups))
        return join_groups(*keys)
