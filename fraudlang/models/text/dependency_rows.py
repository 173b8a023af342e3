"""Sparse matrices with one row per dependency."""

from typing import NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Floats, Integers
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.scheme import RELATIONS, TAGS
from fraudlang.language.vectors import WordVectors

_LABEL_COUNTS = (len(RELATIONS), len(TAGS), len(TAGS) + 1)


class Rows(NamedTuple):
    """The matrix `choices @ meanings`, in which what many dependencies share stands once."""

    choices: sparse.Matrix
    meanings: sparse.Matrix | Floats

    def times(self, weights: Floats) -> Floats:
        return self.choices @ (self.meanings @ weights)

    def summed(self, sums: sparse.csr_array) -> sparse.csr_array | Floats:
        return sums @ self.choices @ self.meanings


def published_rows(dependencies: Dependencies, vectors: WordVectors) -> Rows:
    """The vectors of dependent and head, the relation, and both POS tags."""
    by_type = sparse.csr_array(vectors.lookup([*dependencies.types, ""]))
    meanings = [by_type, by_type, *map(sparse.eye_array, _LABEL_COUNTS)]
    firsts = np.cumsum([0, *(meaning.shape[0] for meaning in meanings)])
    choices = choosing(np.column_stack(_published_codes(dependencies)) + firsts[:-1], firsts[-1])
    return Rows(choices, sparse.block_diag(meanings, "csr", np.float32))


def published_sums(
    dependencies: Dependencies, vectors: WordVectors, sums: sparse.csr_array
) -> Floats:
    """Give `published_rows(...).summed(sums)`, several times faster."""
    by_type = vectors.lookup([*dependencies.types, ""])
    tables = [by_type, by_type, *(np.eye(count, dtype=np.float32) for count in _LABEL_COUNTS)]
    return np.hstack(
        [
            sparse.csr_array(
                (sums.data, codes[sums.indices], sums.indptr), (sums.shape[0], len(table))
            )
            @ table
            for table, codes in zip(tables, _published_codes(dependencies), strict=True)
        ]
    )


def published_weights(dependencies: Dependencies, vectors: WordVectors, weights: Floats) -> Floats:
    """`published_rows(...).times(weights)`, with no matrix built."""
    by_type = vectors.lookup([*dependencies.types, ""]).astype(np.float64)
    bounds = np.cumsum([by_type.shape[1], by_type.shape[1], *_LABEL_COUNTS[:-1]])
    dependent, head, *labels = np.split(weights, bounds)
    tables = [by_type @ dependent, by_type @ head, *labels]
    pairs = zip(tables, _published_codes(dependencies), strict=True)
    return np.sum([table.take(codes, axis=0) for table, codes in pairs], axis=0)


def choosing(columns: Integers, width: int) -> sparse.csr_array:
    """A matrix with a 1 in each of the given columns of each row."""
    bounds = np.arange(0, columns.size + 1, columns.shape[1])
    ones = np.ones(columns.size, np.float32)
    return sparse.csr_array((ones, columns.ravel(), bounds), shape=(len(columns), width))


def _published_codes(dependencies: Dependencies) -> list[Integers]:
    # The empty word, which no vectors know, is the head of a root.
    heads = dependencies.of_head(dependencies.word_types, root=len(dependencies.types))
    labels = [dependencies.relations, dependencies.tags, dependencies.head_tags]
    return [dependencies.word_types, heads, *labels]
