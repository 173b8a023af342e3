"""The events that a model learns from, and the choices that a user makes about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.gate import Cases
from fraudlang.evaluation.goals import Goal, check_base_rate
from fraudlang.evaluation.splits import join_groups
from fraudlang.evaluation.verdict_bias import FairSample, Review, fair_sample
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.language.dependencies import Dependencies, dependency_batches
from fraudlang.language.near_duplicates import Sketches, boilerplate_groups, copy_groups, sketch
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.language.pretrained.source import Source
from fraudlang.language.vectors import WordVectors, read_vectors, train_vectors
from fraudlang.models.text.blocks import all_blocks
from fraudlang.models.text.features import BLOCKS

Fields = Mapping[str, str]
OPTIONAL_BLOCKS = (*(name for block in all_blocks() for name in block.switches), "passages")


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
        check_base_rate(self.base_rate)

    @cached_property
    def given_vectors(self) -> WordVectors | None:
        return read_vectors(Path(self.vectors)) if self.vectors else None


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

    @cached_property
    def fair(self) -> FairSample:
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
        return np.array([len(parse.words) for parse in self.parses])

    @cached_property
    def sketches(self) -> Sketches:
        return sketch(self.batches)

    @cached_property
    def copies(self) -> Integers:
        return copy_groups(self.sketches)

    @cached_property
    def groups(self) -> Integers:
        """Events that must stay on one side of a split."""
        ties = self.copies if self.own_groups is None else join_groups(self.copies, self.own_groups)
        return boilerplate_groups(self.batches, self.fraud, ties)

    def copy_counts(self, rows: Integers) -> Integers:
        """How many of `rows` each is a near-duplicate of, itself included."""
        return np.bincount(self.copies[rows])[self.copies[rows]]

    def word_vectors(self, rows: Integers, recipe: Recipe) -> WordVectors:
        """From `rows`, and the unlabelled events that are no kin to the other labelled ones."""
        if recipe.given_vectors:
            return recipe.given_vectors
        parses = [self.parses[row] for row in rows]
        if spare := self.unlabelled:
            usable = ~np.isin(
                self._all_groups[len(self.parses) :],
                np.delete(self._all_groups[: len(self.parses)], rows),
            )
            if self.times is not None and spare.times is not None and len(rows) < len(self.parses):
                usable &= spare.times <= self.times[rows].max()
            parses += compress(spare.parses, usable)
        return train_vectors(parses, recipe.seed)

    @cached_property
    def _all_groups(self) -> Integers:
        assert self.unlabelled
        keys = [copy_groups(np.vstack([self.sketches, self.unlabelled.sketches]))]
        if self.own_groups is not None and self.unlabelled.own_groups is not None:
            keys.append(np.append(self.own_groups, self.unlabelled.own_groups))
        return join_groups(*keys)
