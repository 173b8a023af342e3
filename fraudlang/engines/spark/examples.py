"""Turn a labelled table into features that stay on the executors, and count its rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from pyspark import RDD

from fraudlang.arrays import Integers
from fraudlang.engines.spark.cluster import Cluster
from fraudlang.engines.spark.files import list_files
from fraudlang.engines.spark.history import (
    Entries,
    WithHistory,
    read_ledgers,
    with_history,
    without_history,
)
from fraudlang.engines.spark.pieces import ROWS, row_count, survey
from fraudlang.engines.spark.planning import Plan, chances, make_plan, sound_batches
from fraudlang.engines.spark.session import open_spark
from fraudlang.io.reading.formats import texts_of
from fraudlang.io.reading.labels import read_labels
from fraudlang.models.tables.values import feature_values, read_rows
from fraudlang.models.tables.verdicts import require_counts
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.holdout import Holdout
from fraudlang.models.transactions.labelled import Examples, describe_missing
from fraudlang.progress import log

TRAIN, TEST = "train", "test"


class Block(NamedTuple):
    """One batch's rows of one side."""

    side: str
    rows: Integers  # their numbers in the table
    examples: Examples


class Sample(NamedTuple):
    blocks: RDD[tuple[int, Examples]]  # by their first row, and weighted to stand for all rows
    shares: tuple[float, float]  # that were kept, of the legitimate rows and of the frauds


@dataclass(frozen=True)
class Dataset:
    cluster: Cluster
    plan: Plan
    columns: tuple[str, ...]
    rows: int
    blocks: RDD[Block]
    tally: Counter[Any]
    ledgers: RDD[Entries] | None
    seed: int

    def counts(self, side: str) -> tuple[int, int]:
        """Count one side's legitimate rows, and its frauds."""
        return self.tally["rows", side, False], self.tally["rows", side, True]

    def weights(self, side: str) -> tuple[float, float]:
        return self.tally["weight", side, False], self.tally["weight", side, True]

    def sample(self, side: str, legitimate: float, frauds: float) -> Sample:
        """Sample one side, down to about so many rows of each class."""
        others, positives = self.counts(side)
        shares = min(1, legitimate / others), min(1, frauds / positives)
        thin = partial(_thinned, shares=shares, seed=self.seed)
        return Sample(self.blocks.filter(lambda block: block.side == side).map(thin), shares)


def stacked(parts: Sequence[Examples]) -> Examples:
    columns = zip(*parts, strict=True)
    return Examples._make(
        None if column[0] is None else np.concatenate(column) for column in columns
    )


@contextmanager
def open_dataset(
    file: str | Path,
    choices: Choices,
    holdout: Holdout | None,
    seed: int,
    master: str | None,
    *,
    spark_ml: bool = False,
) -> Iterator[Dataset]:
    with ExitStack() as stack:
        files = list_files(file, stack)
        cluster = stack.enter_context(open_spark(master, spark_ml=spark_ml))
        pieces = survey(cluster, files, ROWS, choices.encoding, choices.sheet, choices.header)
        plan = make_plan(cluster, pieces, choices, holdout, seed)
        tasks, ledgers = without_history(cluster, pieces), None
        if plan.design.horizon:
            ledgers = read_ledgers(cluster, plan.design, pieces)
            tasks = with_history(plan.design, pieces, ledgers)
        derived = cluster.keep(tasks.map(partial(_derive, plan)))
        tally: Counter[Any] = Counter()
        for counted in cluster.collect("Deriving features", derived.keys()):
            tally.update(counted)
        _check(plan, tally)
        blocks = derived.values().flatMap(iter)
        columns, rows = pieces[0].columns, row_count(pieces)
        yield Dataset(cluster, plan, columns, rows, blocks, tally, ledgers, seed)


def _derive(plan: Plan, task: WithHistory) -> tuple[Counter[Any], list[Block]]:
    (piece, history), design = task, plan.design
    tally: Any = Counter()  # with sums of weights, which are no whole numbers
    blocks = []
    for before, batch in sound_batches(piece):
        numbers = before + np.arange(len(batch))
        marks = plan.marking.read(batch, must_match=False, numbers=numbers)
        rows = read_rows(design, batch)
        past = None if history is None else history[numbers - piece.rows_before]
        whole = Examples.of(feature_values(design, rows, past, np.float32), marks)
        usable = plan.marking.usable(marks)
        for side, chosen in zip((TRAIN, TEST), plan.sides.of(marks, usable), strict=True):
            if chosen.any():
                blocks.append(Block(side, numbers[chosen], whole.take(chosen)))
            for fraud in (False, True):
                weights = whole.weights[chosen & (whole.fraud == fraud)]
                tally["rows", side, fraud] += len(weights)
                tally["weight", side, fraud] += float(weights.sum())
        for found in pc.value_counts(texts_of(batch[design.roles.label])).to_pylist():
            tally["label", found["values"]] += found["counts"]
        tally.update(dict(zip(("unlabelled", "timeless"), marks.unusable(), strict=True)))
        tally["unreadable"] += len(rows.problems)
        if rows.problems and not tally["told"]:
            place = min(rows.problems)
            tally["told"] = tally["problem", before + place + 1, rows.problems[place]] = 1
    return tally, blocks


def _check(plan: Plan, tally: Counter[Any]) -> None:
    """Check the labels and the counts of the whole table, which no single batch can do."""
    roles = plan.design.roles
    labels = {key[1]: count for key, count in tally.items() if key[0] == "label"}
    read_labels([*labels], roles.fraud, column=roles.label, repeats=[*labels.values()])
    plan.marking.announce_unusable(tally["unlabelled"], tally["timeless"])
    if tally["unreadable"]:
        _, row, problem = min(key for key in tally if key[0] == "problem")
        log.warning("%s", describe_missing(tally["unreadable"], row, problem))
    require_counts((tally["rows", TRAIN, False], tally["rows", TRAIN, True]), "The training part")


def _thinned(block: Block, shares: tuple[float, float], seed: int) -> tuple[int, Examples]:
    share = np.where(block.examples.fraud, shares[1], shares[0])
    weighted = block.examples._replace(weights=block.examples.weights / share)
    return int(block.rows[0]), weighted.take(chances(block.rows, seed) < share)
