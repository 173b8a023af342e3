"""Search the packed rows of training files for contacts. A scored row has its own stored."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Integers
from fraudlang.io.reading.formats import arrow_cells, texts_of
from fraudlang.linking.contacts import cell_contacts, contact_columns
from fraudlang.models.transactions.kept_rows import ACCOUNT, ID
from fraudlang.store.row_batches import StoredBatch

_AS_TYPED = " contact "  # before the name of a column that is kept only to be searched


def with_contact_cells(rows: pa.RecordBatch, table: pa.Table) -> pa.RecordBatch:
    """Add the contact columns that the model leaves out or reads as numbers, for `forget`."""
    for name in contact_columns(table.column_names):
        if name not in rows.column_names or not pa.types.is_dictionary(rows[name].type):
            cells = texts_of(arrow_cells(table[name])).dictionary_encode()
            rows = rows.append_column(_AS_TYPED + name, cells)
    return rows


class ContactSearch:
    """For some contacts in their plain form. Case does not count, as categories have lost it."""

    def __init__(self, contacts: Sequence[str]) -> None:
        wanted = {contact.lower() for contact in contacts}
        self._kinds = {contact.split()[0] for contact in contacts}
        self.holds: Callable[[str, str], bool] = lru_cache(2**16)(
            lambda kind, cell: any(own.lower() in wanted for own in cell_contacts(kind, cell))
        )
        self._found: dict[tuple, Integers] = {}

    def columns_among(self, names: Sequence[str]) -> dict[str, str]:
        """Give the kind of each column that could hold one of the contacts."""
        return {
            name: kind
            for name, kind in contact_columns(names).items()
            # A link may lead to a phone number, a handle or a wallet.
            if kind in self._kinds or kind == "link" and self._kinds != {"email"}
        }

    def places_in(self, batch: StoredBatch) -> Integers:
        """Find the rows that hold one. A batch is searched again only if it has changed."""
        key = batch.source, hash(batch.digests.tobytes()), hash(batch.run_ids.tobytes())
        if key not in self._found:
            self._found[key] = self._search(batch)
        return self._found[key]

    def is_category(self, column: str, category: str) -> bool:
        """Tell whether a model's category of this column is one of the contacts."""
        return any(self.holds(kind, category) for kind in self.columns_among([column]).values())

    def _search(self, batch: StoredBatch) -> Integers:
        found, texts = np.zeros(len(batch.rows), bool), _text_columns(batch)
        for name, kind in self.columns_among(list(texts)).items():
            cells = texts[name].cast(pa.string()).fill_null("").dictionary_encode()
            holding = [self.holds(kind, cell) for cell in cells.dictionary.to_pylist()]
            found |= np.array(holding, bool)[cells.indices.to_numpy()]
        return np.flatnonzero(found)

    def unsearchable(self, batch: StoredBatch) -> set[str]:
        """Name the contact columns whose text an earlier fraudlang did not keep."""
        names = [name for name in batch.rows.column_names if not name.startswith(" ")]
        return self.columns_among([*names, *batch.left_out]).keys() - _text_columns(batch).keys()


def _text_columns(batch: StoredBatch) -> dict[str, pa.Array]:
    """The columns that were kept as text, by their names in the file."""
    named = {ID: batch.roles.get("id"), ACCOUNT: batch.roles.get("account")}
    named |= {
        name: name.removeprefix(_AS_TYPED)
        for name in batch.rows.column_names
        if name.startswith(_AS_TYPED)
    }
    return {
        named.get(name) or name: cells
        for name, cells in zip(batch.rows.column_names, batch.rows.columns, strict=True)
        if named.get(name) or pa.types.is_dictionary(cells.type) and not name.startswith(" ")
    }
