"""Settle the roles, the split and the features, on one executor, from a bounded sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.engines.spark.cluster import Cluster
from fraudlang.engines.spark.pieces import Piece, row_count
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.formats import texts_of
from fraudlang.io.reading.totals import without_totals
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.hashing import hash_rows
from fraudlang.models.tables.verdicts import require_both_classes
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.holdout import STRATIFIED, Holdout
from fraudlang.models.transactions.labelled import Labelled
from fraudlang.models.transactions.marking import Marking, Marks

SAMPLE_ROWS = 300_000
_ENOUGH_FRAUDS = 50  # in the sample, to tell a column that gives the label away


@dataclass(frozen=True)
class Sides:
    """Which usable rows are for training and which for testing. By default all are for training."""

    how: str = ""
    times: tuple[float, float] | None = None  # where training ends, and where testing starts
    shares: tuple[float, float] = (0, 0)  # of the legitimate and of the frauds that are tested
    seed: int = 0

    def of(self, marks: Marks, usable: Booleans) -> tuple[Booleans, Booleans]:
        if self.times and marks.times is not None:
            return usable & (marks.times < self.times[0]), usable & (marks.times >= self.times[1])
        if marks.groups is None:
            return usable, np.zeros_like(usable)
        legitimate, fraud = self.shares
        tested = chances(marks.groups, self.seed) < np.where(marks.verdicts == 1, fraud, legitimate)
        return usable & ~tested, usable & tested


@dataclass(frozen=True)
class Plan:
    marking: Marking
    sides: Sides
    design: Design
    left_out: dict[str, str]


def chances(keys: Integers, seed: int) -> Floats:
    """Draw from 0 to 1 for each key, the same on any cluster and in a retried task."""
    salt = np.full(len(keys), seed, np.uint64)
    return (hash_rows([salt, keys.astype(np.uint64)], len(keys)) >> np.uint64(11)) / 2**53


def make_plan(
    cluster: Cluster, pieces: Sequence[Piece], choices: Choices, holdout: Holdout | None, seed: int
) -> Plan:
    if not (rows := row_count(pieces)):
        raise FraudlangError(f"{pieces[0].file.name} has a header but no rows. Check the export.")
    plan = None
    for size in (SAMPLE_ROWS, 8 * SAMPLE_ROWS):
        share = size / rows
        sample = cluster.spread(pieces).flatMap(partial(_sampled, share=share, seed=seed))
        last = share >= 1 or size > SAMPLE_ROWS
        work = partial(_plan, choices=choices, holdout=holdout, seed=seed, share=share, last=last)
        if plan := cluster.on_one("Choosing features", sample, work):
            break
    assert plan
    return plan


def sound_batches(piece: Piece) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Yield batches as local training reads them: totals emptied, and a faulty row an error."""
    before = piece.rows_before
    with piece.open() as table:
        for batch in table.batches():
            yield before, without_totals(batch)[0]
            before += len(batch)


def _sampled(piece: Piece, share: float, seed: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    for before, batch in sound_batches(piece):
        rows = before + np.arange(len(batch))
        drawn = chances(~rows, seed) < share  # not the draw that thins the training rows
        yield before, batch.append_column("", pa.array(rows)).filter(drawn)


def _plan(
    batches: list[pa.RecordBatch],
    choices: Choices,
    holdout: Holdout | None,
    seed: int,
    share: float,
    last: bool,
) -> Plan | None:
    """Plan from a sample. Give None if it has too few frauds and a larger one can be drawn."""
    table, numbers = _one_table(batches)
    marking = Marking.infer(table, choices)
    marks = marking.read(table, must_match=share >= 1, numbers=numbers)
    usable = marking.usable(marks)
    fraud = marks.verdicts == 1
    if not last and np.count_nonzero(usable & fraud) < _ENOUGH_FRAUDS:
        return None
    sampled = "" if share >= 1 else f" in a sample of {len(numbers):,} rows"
    require_both_classes(fraud[usable], f"The table{sampled}")
    sides = _sides(marking, marks, usable, holdout, seed, share >= 1) if holdout else Sides()
    train = np.flatnonzero(sides.of(marks, usable)[0])
    if holdout:
        require_both_classes(fraud[train], f"With {sides.how} for testing, the training part", 1)
    return Plan(marking, sides, *Labelled(table, choices, marking, marks).design(train))


def _one_table(batches: list[pa.RecordBatch]) -> tuple[pa.Table, Integers]:
    """Join the sample, and give its row numbers. A column of mixed types becomes text."""
    columns = {}
    for name in batches[0].column_names:
        chunks = [batch[name] for batch in batches]
        alike = len({chunk.type for chunk in chunks}) == 1
        columns[name] = pa.chunked_array(chunks if alike else list(map(texts_of, chunks)))
    numbers = columns.pop("").to_numpy()
    return pa.table(columns), numbers


def _sides(
    marking: Marking, marks: Marks, usable: Booleans, holdout: Holdout, seed: int, whole: bool
) -> Sides:
    holdout.check(marking)
    if marks.times is not None:
        end, start, how = holdout.by_time(marking, marks.times[usable])
        return Sides(how, (end, start))
    assert marks.groups is not None
    draws, fraud = chances(marks.groups, seed), marks.verdicts == 1
    # Among many rows, the draws alone give each class its share.
    legitimate, frauds = (
        float(np.quantile(draws[usable & side], holdout.share)) if whole else holdout.share
        for side in (~fraud, fraud)
    )
    return Sides(STRATIFIED, None, (legitimate, frauds), seed)
