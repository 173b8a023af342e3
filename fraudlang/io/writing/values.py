"""Reduce values to the few types that every output format knows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from fraudlang.io.reading.cells import cell_text

WriteRow = Callable[[Sequence[object]], None]


@dataclass(frozen=True)
class WriteRowOrBatch:
    """A `WriteRow` whose format has a quicker way for a whole Arrow batch."""

    row: WriteRow
    batch: Callable[[Any], None]

    def __call__(self, row: Sequence[object]) -> None:
        self.row(row)


def plain_value(value: Any, kind: type) -> object:
    """Convert a value to its column's type, with NumPy's scalars unwrapped and NaN made None."""
    if hasattr(value, "dtype"):
        value = value.tolist()
    if value is None or (isinstance(value, float | Decimal) and math.isnan(value)):
        return None
    if kind is str or (kind is object and isinstance(value, str)):
        return cell_text(value)
    return value if kind is object else kind(value)
