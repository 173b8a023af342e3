"""The sparse matrix with one row per dependency, and its sums over events."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from fraudlang.arrays import Floats, Hashes, Integers
from fraudlang.text.dependencies import Dependencies
from fraudlang.text.features import Occurrences
from fraudlang.text.parsing.scheme import RELATIONS, TAGS
from fraudlang.text.vectors import WordVectors

# A feature's hash and its row share one integer, so that a single sort builds the matrix.
_ROW_BITS = np.uint64(22)
_ROW_MASK = np.uint64(2**22 - 1)


class LexicalRows:
    """One feature block of a batch of under 2**22 dependencies.

    A *cell* is one feature in one event. `matrix` has a row per dependency and a column per cell,
    so its column sums are the events' feature counts, and a product with it hands each cell's
    weight back to the dependencies that it came from.
    """

    def __init__(self, occurrences: Occurrences, dependencies: Dependencies) -> None:
        packed = occurrences.hashes & ~_ROW_MASK
        packed |= occurrences.rows.view(np.uint64)
        packed.sort()
        rows = (packed & _ROW_MASK).astype(np.int32)
        packed >>= _ROW_BITS
        events = dependencies.events.take(rows)
        new_feature = _changes(packed)
        cell_starts = np.flatnonzero(new_feature | _changes(events))
        bounds = np.append(cell_starts, len(rows)).astype(np.int32)

        self.matrix = sparse.csc_array(
            (np.ones(len(rows), np.float32), rows, bounds),
            shape=(len(dependencies), len(cell_starts)),
        )
        self.counts: Integers = np.diff(bounds)
        self.cell_events: Integers = events.take(cell_starts)
        first_cells = np.flatnonzero(new_feature.take(cell_starts))
        self.features: Hashes = packed.take(cell_starts.take(first_cells))
        self.cells_per_feature: Integers = np.diff(first_cells, append=len(cell_starts))
        self.event_count = len(dependencies.parses)

    def for_cells(self, vocabulary: Hashes, *columns: Floats) -> list[Floats]:
        """Look up each cell's feature in columns beside a sorted vocabulary; 0 if it is absent."""
        places = np.searchsorted(vocabulary, self.features).clip(max=len(vocabulary) - 1)
        known = vocabulary[places] == self.features
        return [np.repeat(column[places] * known, self.cells_per_feature) for column in columns]

    def share_out(self, cell_totals: Floats) -> Floats:
        """Split each cell's total evenly among its occurrences, and sum by dependency."""
        return self.matrix @ (cell_totals / self.counts)

    def event_counts(self) -> tuple[Hashes, sparse.csr_array]:
        """The features, and how often each event has each."""
        bounds = np.append(0, np.cumsum(self.cells_per_feature)).astype(np.int32)
        counts = sparse.csc_array(
            (self.counts.astype(np.float32), self.cell_events, bounds),
            shape=(self.event_count, len(self.features)),
        )
        return self.features, counts.tocsr()


def stack_counts(
    batches: Sequence[tuple[Hashes, sparse.csr_array]],
) -> tuple[Hashes, sparse.csr_array]:
    """Join the `event_counts` of several batches under one sorted list of features."""
    features = np.sort(np.concatenate([own for own, _ in batches]))
    features = features[_changes(features)]
    parts = [
        sparse.csr_array(
            (part.data, np.searchsorted(features, own).astype(np.int32)[part.indices], part.indptr),
            shape=(part.shape[0], len(features)),
        )
        for own, part in batches
    ]
    return features, sparse.vstack(parts, format="csr")


class PublishedRows:
    """The published row: the vectors of dependent and head, the relation, and both POS tags.

    It is kept as the product `choices @ meanings`, in which a word type's vector stands once.
    """

    def __init__(self, dependencies: Dependencies, vectors: WordVectors) -> None:
        # The empty word, which no vectors know, is the head of a root.
        by_type = sparse.csr_array(vectors.lookup([*dependencies.types, ""]))
        parts = (
            (dependencies.word_types, by_type),
            (dependencies.of_head(dependencies.word_types, root=len(dependencies.types)), by_type),
            (dependencies.relations, sparse.eye_array(len(RELATIONS))),
            (dependencies.tags, sparse.eye_array(len(TAGS))),
            (dependencies.head_tags, sparse.eye_array(len(TAGS) + 1)),
        )
        self.meanings = sparse.block_diag([meaning for _, meaning in parts], "csr", np.float32)
        firsts = np.cumsum([0, *(meaning.shape[0] for _, meaning in parts[:-1])])
        columns = (np.column_stack([codes for codes, _ in parts]) + firsts).ravel()
        self.choices = sparse.csr_array(
            (
                np.ones(len(columns), np.float32),
                columns,
                np.arange(0, len(columns) + 1, len(parts)),
            ),
            shape=(len(dependencies), self.meanings.shape[0]),
        )

    def times(self, weights: Floats) -> Floats:
        return self.choices @ (self.meanings @ weights)


def for_liblinear(matrix: sparse.sparray) -> sparse.csr_array:
    """That solver takes 32-bit indexes only."""
    rows = matrix.tocsr()
    rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows)
    return rows


def _changes(values: np.ndarray) -> np.ndarray:
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed
