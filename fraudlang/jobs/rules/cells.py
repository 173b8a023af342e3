"""Find the cells of stored records, for testing a rule about a column."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, Row

from fraudlang.decisions.rule_cells import as_text
from fraudlang.io.reading.columns import match_column
from fraudlang.models.transactions.kept_rows import CONTENT
from fraudlang.store.row_batches import load_batches
from fraudlang.store.rules import id_columns

_UNKNOWN = "\0"  # a cell that the store lacks. No rule can ask for it, as one can for a blank


class StoredCells:
    """Looks up the cells of stored records: as typed, or else as packed for retraining."""

    def __init__(self, connection: Connection, *, quick: bool = False) -> None:
        self._lacking: Counter[str] = Counter()
        self._lacking_in_rows: set[str] = set()
        self._connection, self._quick = connection, quick
        self._is_id = cache(lambda source, name: match_column(id_columns(connection, source), name))
        self._packed = cache(self._unpack)

    def of(self, records: Sequence[Row], column: str) -> pa.Array:
        """Give each record's cell in one column, as text."""
        name_among = cache(lambda names: match_column(names, column))
        typed = (
            record.fields and record.fields.get(name_among((*record.fields,))) for record in records
        )
        cells = pa.array([cell if isinstance(cell, str) else None for cell in typed], pa.string())
        ids = [record.id if self._is_id(record.source, column) else None for record in records]
        cells = cells.fill_null(pa.array(ids, pa.string()))
        if hasattr(records[0], "content"):
            contents, packed = self._packed(records[0].source, column)
            wanted = np.array([record.content for record in records]).view(np.uint64)
            if len(contents):
                places = contents.searchsorted(wanted).clip(max=len(contents) - 1)
                cells = cells.fill_null(
                    packed.take(pa.array(places, mask=contents[places] != wanted))
                )
            if cells.null_count:
                self._lacking_in_rows.add(column)
        self._lacking[column] += cells.null_count
        return cells.fill_null(_UNKNOWN)

    def gaps(self) -> list[str]:
        """Say how many of the records so far lacked each column."""
        why = (
            " Of a table row that was not flagged, the store has only the columns that its "
            "model reads."
        )
        return [
            f"{count:,} of them have no stored {column!r}, and so cannot be hit."
            + why * (column in self._lacking_in_rows)
            for column, count in (+self._lacking).items()
        ]

    def _unpack(self, source: str, column: str) -> tuple[np.ndarray, pa.Array]:
        """Give a source's cells in one column, after the sorted hashes of their rows."""
        hashes, parts = [np.empty(0, np.uint64)], [pa.array([], pa.string())]
        for batch in load_batches(self._connection, [source], quick=self._quick):
            names = batch.rows.column_names
            name = match_column([name for name in names if not name.startswith(" ")], column)
            if name and CONTENT in names:
                cells = batch.rows[name]
                hashes.append(batch.rows[CONTENT].to_numpy())
                parts.append(as_text(pc.if_else(cells.is_null(nan_is_null=True), None, cells)))
        order = np.argsort(contents := np.concatenate(hashes))
        return contents[order], pa.concat_arrays(parts).take(order)
