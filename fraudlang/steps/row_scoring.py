"""Score and store one stretch of transactions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats
from fraudlang.io.reading.columns import find_column, match_column
from fraudlang.io.reading.records import Marked
from fraudlang.models.tables.ids import row_ids
from fraudlang.models.tables.values import read_rows
from fraudlang.models.transactions.choices import usual_id
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.steps.delivery import Delivery


class Stretch(NamedTuple):
    marked: Marked
    rows_before: int
    history: Floats | None


def score_stretch(
    model: TransactionModel, id_column: str | None, to: Delivery, stretch: Stretch
) -> pa.RecordBatch:
    batch, problems = stretch.marked
    scores = model.score_rows(read_rows(model.design, batch, problems), stretch.history)
    return to.keep(batch, row_ids(batch, id_column, stretch.rows_before), scores)


def choose_id(model: TransactionModel, columns: Sequence[str], asked: str | None) -> str | None:
    if asked:
        return find_column(columns, "id", asked)
    remembered = model.design.roles.id
    return (remembered and match_column(columns, remembered)) or usual_id(columns)


def stretches(
    batches: Iterator[Marked], history: Floats | None, rows_before: int = 0
) -> Iterator[Stretch]:
    # Once a block this large has been freed, glibc keeps memory for the next batch, rather than
    # handing it back and faulting it in again, which took a quarter of the time.
    np.empty(30 * 2**20, np.uint8)
    done = 0
    for marked in batches:
        end = done + marked.batch.num_rows
        yield Stretch(marked, rows_before + done, None if history is None else history[done:end])
        done = end
