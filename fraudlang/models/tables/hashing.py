"""64-bit keys for cells and rows. They are stored, so they must never change."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats, Hashes
from fraudlang.io.reading.formats import arrow_cells, texts_of

_TEXTS_AT_ONCE = 2**14
_BASE = 0x9E3779B97F4A7C15


def hash_texts(texts: pa.Array) -> Hashes:
    """Hash each text, an empty one to 0. No cell may be null."""
    starts = range(0, len(texts), _TEXTS_AT_ONCE)
    parts = [_polynomials(texts.slice(start, _TEXTS_AT_ONCE)) for start in starts]
    return _mix(np.concatenate(parts)) if parts else np.zeros(0, np.uint64)


def hash_numbers(values: Floats) -> Hashes:
    # Adding zero makes -0.0 into 0.0, and NaN has many bit patterns.
    return _mix(np.where(np.isnan(values), np.inf, values.astype(np.float64) + 0.0).view(np.uint64))


def hash_rows(columns: Iterable[Hashes], count: int) -> Hashes:
    keys = np.ones(count, np.uint64)
    for column in columns:
        keys = _mix(keys) + column
    return _mix(keys)


def hash_cells(table: pa.Table | pa.RecordBatch, without: Iterable[str | None] = ()) -> Hashes:
    """Hash each row by its cells as typed, whatever the order of the columns."""
    names = sorted(set(table.column_names) - set(without))
    return hash_rows((_hash_column(arrow_cells(table[name])) for name in names), table.num_rows)


def _hash_column(cells: pa.Array) -> Hashes:
    if pa.types.is_timestamp(cells.type):
        cells = cells.cast(pa.int64())
    if pa.types.is_floating(cells.type):
        return hash_numbers(cells.to_numpy(zero_copy_only=False))
    return hash_texts(texts_of(cells))


def _polynomials(texts: pa.Array) -> Hashes:
    """Read each text's bytes as the coefficients of a polynomial, modulo 2**64."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    letters = np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]
    ends = ends - ends[0]
    powers, inverses = _powers(max(len(letters).bit_length(), 18))
    sums = np.zeros(len(letters) + 1, np.uint64)
    np.cumsum(letters * powers[: len(letters)], out=sums[1:])
    return np.diff(sums[ends]) * inverses[ends[:-1]] + np.diff(ends).astype(np.uint64)


@lru_cache(4)
def _powers(bits: int) -> list[np.ndarray]:
    bases = (_BASE, pow(_BASE, -1, 2**64))
    rising, falling = (np.cumprod(np.full(2**bits, base, np.uint64)) for base in bases)
    return [rising * np.uint64(_BASE), falling]


def _mix(keys: Hashes) -> Hashes:
    """Scramble the bits with the finishing step of SplitMix64."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))
