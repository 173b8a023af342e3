"""What each row of a table is called."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Integers
from fraudlang.io.reading.formats import texts_of
from fraudlang.records import Batch


class Ids(NamedTuple):
    texts: pa.Array
    own: Booleans  # false where a row number stands in

    def take(self, places: Integers) -> Ids:
        return Ids(self.texts.take(places), self.own[places])


def row_ids(batch: Batch, column: str | None, rows_before: int = 0) -> Ids:
    numbers = pa.array(np.arange(batch.num_rows) + rows_before + 1).cast(pa.string())
    if column is None:
        return Ids(numbers, np.zeros(batch.num_rows, bool))
    typed = texts_of(batch[column])
    own = pc.not_equal(typed, "")
    texts = pc.if_else(own, typed, pc.binary_join_element_wise("row-", numbers, ""))
    return Ids(texts, own.to_numpy(zero_copy_only=False))
