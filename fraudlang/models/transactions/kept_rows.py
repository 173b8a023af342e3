"""Transactions as the store keeps them for retraining, and the training table that they make."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats, Hashes, Integers
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.verdict_bias import Review
from fraudlang.io.reading.formats import ColumnFormat, texts_of
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.hashing import hash_cells, hash_numbers, hash_rows, hash_texts
from fraudlang.models.tables.ledger import repeat_numbers
from fraudlang.models.tables.values import Rows
from fraudlang.progress import log

# Beside the design's columns. A user's column never starts with a space.
ID, OWN_ID, LABEL = " id", " own id", " label"
ACCOUNT = " account"  # only where the rows have one
CONTENT, SCORE, FLAGGED = " content", " score", " flagged"  # only of rows that were scored


class Recalled(NamedTuple):
    table: pa.Table
    review: Review
    known: Booleans  # whether the row had its label when the old model was trained


def kept_rows(design: Design, rows: Rows, facts: Mapping[str, Any]) -> pa.RecordBatch:
    """Give the cells that a design reads, as numbers and categories, with `facts` on each row."""
    roles = design.roles
    dates = {form.name for form in design.formats if form.kind == "date"}
    exact = {roles.time, roles.amount, *dates}  # the others are learned from in single precision
    numbers = {
        name: values if name in exact else values.clip(-1e38, 1e38).astype(np.float32)
        for name, values in rows.numbers.items()
    }
    return pa.record_batch({**facts, **numbers, **rows.categories})


def recall(
    design: Design,
    trained_at: float,
    batches: Iterable[tuple[pa.RecordBatch, Integers, Floats, Mapping[int, tuple[bool, float]]]],
    files_are_known: bool = False,
) -> Recalled:
    """Make a training table in which each transaction stands once, with the best label it has.

    A batch comes with each row's run and the time of that, and by content the verdicts that may
    be on its rows, each with its own time.
    """
    parts, lacking = [], 0
    for batch, runs, stored_at, verdicts in batches:
        if {form.name for form in design.formats} <= set(batch.column_names):
            parts.append(_with_verdicts(design, batch, runs, stored_at, verdicts))
        else:
            lacking += len(batch)
    if lacking:
        log.warning(f"Warning: left out {lacking:,} stored rows that lack a column of the model.")
    if not any(
        part[" in a file"].to_numpy().any() or part[" judged"].to_numpy().any() for part in parts
    ):
        raise FraudlangError(
            "The store holds no labelled rows of this model. Train it from a file once more, and "
            "score again any judged files that an earlier fraudlang scored."
        )
    whole = pa.concat_tables(parts)
    labels, judged = whole[LABEL].to_numpy(), whole[" judged"].to_numpy()
    # Of the copies of one row, a judged one counts, or else a labelled one, or else the latest.
    order = np.lexsort((-whole[" run"].to_numpy(), labels < 0, ~judged))
    _, firsts, copies = np.unique(_identities(design, whole)[order], True, True)
    in_a_file = np.bincount(copies, whole[" in a file"].to_numpy()[order]) > 0
    since = np.full(len(firsts), np.inf)
    alike = labels[order] == labels[order][firsts][copies]
    np.minimum.at(since, copies[alike], whole[" since"].to_numpy()[order][alike])
    chosen = whole.take(order[firsts])
    labels, scores, flagged = (chosen[name].to_numpy() for name in (LABEL, SCORE, FLAGGED))
    by_reviewer, unjudged = (labels >= 0) & ~in_a_file, (labels < 0) & ~np.isnan(scores)
    review = Review(
        np.where(by_reviewer, scores, np.nan),
        flagged & by_reviewer,
        scores[unjudged],
        flagged[unjudged],
    )
    cells = {
        form.name: _typed(design, form, chosen[form.name])
        for form in (*design.formats, *design.optional_formats)
    }
    table = pa.table(cells | {design.roles.label: pa.array(labels, mask=labels < 0)})
    return Recalled(
        table, review, (labels >= 0) & ((since <= trained_at) | in_a_file & files_are_known)
    )


def _with_verdicts(
    design: Design,
    batch: pa.RecordBatch,
    runs: Integers,
    stored_at: Floats,
    verdicts: Mapping[int, tuple[bool, float]],
) -> pa.Table:
    count, present = len(batch), batch.column_names
    labels, since = batch[LABEL].to_numpy().copy(), stored_at.copy()
    in_a_file, judged = labels >= 0, np.zeros(count, bool)
    if CONTENT in present:
        contents = batch[CONTENT].to_numpy()
        judged = np.isin(contents, np.fromiter(verdicts, np.uint64, len(verdicts)))
        for row in np.flatnonzero(judged):
            labels[row], since[row] = verdicts[int(contents[row])]
    kinds = {SCORE: (pa.float64(), np.nan), FLAGGED: (pa.bool_(), False)} | {
        form.name: (pa.string(), "") if form.kind == "category" else (pa.float64(), np.nan)
        for form in (*design.formats, *design.optional_formats)
    }
    columns = {
        name: batch[name].cast(kind) if name in present else pa.repeat(absent, count)
        for name, (kind, absent) in kinds.items()
    }
    facts = {
        " judged": judged,
        " in a file": in_a_file,
        " since": since,
        " run": runs,
    }
    return pa.table(
        {ID: pc.if_else(batch[OWN_ID], batch[ID], ""), LABEL: labels, **columns, **facts}
    )


def _identities(design: Design, whole: pa.Table) -> Hashes:
    """Give a key that the copies of a row share: its id and time, or else its cells."""
    count, time = len(whole), design.roles.time
    cells = whole.select([form.name for form in (*design.formats, *design.optional_formats)])
    ids = hash_texts(texts_of(whole[ID]))
    looks = hash_cells(cells, [design.roles.weight])
    if time in cells.column_names:
        moments = cells[time].to_numpy()
        looks = np.where((ids != 0) & ~np.isnan(moments), hash_numbers(moments), looks)
    looks = hash_rows([ids, looks], count)
    # Rows of one file that look alike are still so many transactions.
    runs: Integers = whole[" run"].to_numpy()
    return hash_rows(
        [looks, repeat_numbers(hash_rows([looks, runs.view(np.uint64)], count))], count
    )


def _typed(design: Design, form: ColumnFormat, cells: pa.ChunkedArray) -> pa.Array:
    if form.kind == "category":
        return cells
    numbers = cells.to_numpy()
    if form.name == design.roles.time:
        numbers = numbers / (design.roles.seconds_per_unit or 1)
    typed = pa.array(numbers, from_pandas=True)
    if form.kind == "clock":
        return pc.round(typed).cast(pa.int32(), safe=False).cast(pa.time32("s"))
    if form.kind == "date":
        return pc.round(pc.multiply(typed, 1e6)).cast(pa.int64(), safe=False).cast("timestamp[us]")
    return typed
