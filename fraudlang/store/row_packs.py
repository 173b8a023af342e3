"""Put passed table rows into packs, with an array entry for each.

schema/views/00_row_packs.sql says which rows may be packed, and shows them to SQL.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats, Hashes, Integers
from fraudlang.store.copying import Columns, split_arrays
from fraudlang.store.identity import scope_hash
from fraudlang.store.runs import Run

PACK_ROWS = 512  # finding one row reads the ids of its pack, and unpacking it rewrites the pack


class ScoredRows(NamedTuple):
    """What a pack holds of each row of a batch."""

    ids: pa.Array
    id_hashes: Hashes
    contents: Hashes
    scores: Floats
    moments: Floats | None
    contributions: Floats
    feature_values: Floats


def pack_columns(
    run: Run, rows: ScoredRows, places: Integers, has_own_id: bool, bias: float
) -> Columns:
    """Give the columns of `score_packs` for the rows at `places`, which are sorted by id."""
    if not len(places):
        return {}
    bounds = np.append(np.arange(0, len(places), PACK_ROWS), len(places))
    ids = rows.ids.take(places)
    columns: dict[str, object] = {
        "first_run": run.id,
        "last_run": run.id,
        "scope_hash": int.from_bytes(scope_hash(run.scope), signed=True),
        "bias": bias,
        "source_id": run.source_id,
        "model_id": run.model_id,
        "row_count": np.diff(bounds).tolist(),
        "has_own_id": has_own_id,
        "first_id": ids.take(bounds[:-1]).to_pylist(),
        "last_id": ids.take(bounds[1:] - 1).to_pylist(),
        "ids": split_arrays(ids, "text", bounds),
    }
    kinds = "i8", "i8", "f8", "f8", "f4", "f8"
    for name, values, kind in zip(rows._fields[1:], rows[1:], kinds, strict=True):
        if values is not None:
            columns[name] = split_arrays(values.take(places, 0), kind, bounds)
    return columns
