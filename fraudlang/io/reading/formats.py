"""How a column is written: settled once, in training, and remembered for scoring."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.errors import FraudlangError

if TYPE_CHECKING:
    import pyarrow as pa

Cells: TypeAlias = "Sequence[str] | pa.Array | pa.ChunkedArray"

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "none", "?", "-")
_SAMPLE = 20_000
_READABLE_SHARE = 0.9  # so that a few typing errors do not turn amounts into categories
_CODE = r"^(0\d+|\d{16,})$"  # a leading zero, or more digits than a float holds


class AmbiguousFormat(FraudlangError):
    """`settled_by` names the argument of `infer` that would settle it, for callers to offer."""

    def __init__(self, message: str, settled_by: str = "") -> None:
        super().__init__(message)
        self.settled_by = settled_by


@dataclass(frozen=True)
class ColumnFormat:
    name: str
    kind: Literal["number", "date", "category"]
    decimal: str = "."  # empty where the numbers are known to be whole
    currency: str = ""
    day_first: bool | None = None  # None where the dates showed no need for an order

    @classmethod
    def infer(
        cls, name: str, values: Cells, *, decimal: str | None = None, day_first: bool | None = None
    ) -> Self:
        """`decimal` and `day_first` are used only where the cells themselves leave it open."""
        import pyarrow as pa

        from fraudlang.io.reading import dates, numbers

        cells = arrow_cells(values)
        if _is_number(cells.type):
            return cls(name, "number")
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            return cls(name, "date")
        sample = filled_texts(cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1)))
        if len(sample := sample.drop_null()) < 100:
            sample = filled_texts(cells).drop_null()[:_SAMPLE]
        if not len(sample) or numbers.matches(sample, _CODE).any():
            return cls(name, "category")
        has_decimals = numbers.matches(sample[:200], r"^-?\d+\.(\d\d?|\d{4,})$").any()
        if has_decimals and numbers.plain_numbers(sample) is not None:
            return cls(name, "number")  # as the slower tests below would find
        if numbers.looks_like_number(sample).mean() >= _READABLE_SHARE:
            return cls._of_numbers(name, sample, decimal)
        if dates.looks_like_date(sample).mean() >= _READABLE_SHARE:
            return cls._of_dates(name, filled_texts(cells).drop_null(), day_first)
        return cls(name, "category")

    @classmethod
    def _of_numbers(cls, name: str, texts: pa.Array, decimal: str | None) -> Self:
        from fraudlang.io.reading import numbers

        if len(currencies := numbers.currencies(texts)) > 1:
            raise AmbiguousFormat(
                f"Column {name!r} mixes currencies: {', '.join(currencies)}. Convert them to one, "
                "or put the currency in a column of its own."
            )
        if not (mark := numbers.decimal_mark(texts) or decimal):
            example = texts.filter(numbers.matches(texts, "[.,]"))[0].as_py()
            raise AmbiguousFormat(
                f"Cannot tell the decimal mark of column {name!r} from values such as {example!r}. "
                "Write its numbers one way, without thousands separators, as in 1234.5.",
                "decimal",
            )
        return cls(name, "number", mark, "".join(currencies))

    @classmethod
    def _of_dates(cls, name: str, texts: pa.Array, day_first: bool | None) -> Self:
        from fraudlang.io.reading import dates

        open_ones = texts.filter(np.isnan(dates.read_dates(texts, None)))
        open_ones = open_ones.filter(dates.looks_like_date(open_ones))
        found = dates.day_comes_first(texts)
        if found is None and day_first is None and len(open_ones):
            raise AmbiguousFormat(
                f"Cannot tell whether the day or the month comes first in column {name!r}, as in "
                f"{open_ones[0].as_py()!r}. Write its dates year first, as in 2024-12-31.",
                "day_first",
            )
        return cls(name, "date", day_first=day_first if found is None else found)

    def numbers(self, values: Cells) -> Floats:
        """Dates are seconds since 1970. NaN where a cell is missing, or is `unreadable`."""
        import pyarrow as pa

        from fraudlang.io.reading import dates, numbers

        cells = arrow_cells(values)
        if self.kind == "date":
            if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
                return dates.seconds_of(cells)
            return self._typed_dates(filled_texts(cells))
        if self.kind == "category":
            raise TypeError(f"column {self.name!r} holds categories, not numbers")
        if pa.types.is_integer(cells.type):
            cells = cells.cast(pa.float64(), safe=False)
        elif not pa.types.is_float64(cells.type) and _is_number(cells.type):
            cells = cells.cast(pa.string())  # so that 0.1 does not become 0.10000000149
        elif not _is_number(cells.type):
            return self._typed_numbers(texts_of(cells))
        return numbers.read_numbers(cells, ".")

    def _typed_dates(self, texts: pa.Array) -> Floats:
        from fraudlang.io.reading import dates

        found = dates.read_dates(texts, self.day_first)
        if np.isnan(found).sum() > texts.null_count:
            # A file that was saved in another locale shows it in cells such as 13/04/2024.
            day_first = dates.day_comes_first(texts.drop_null())
            if day_first not in (None, self.day_first):
                return dates.read_dates(texts, day_first)
        return found

    def _typed_numbers(self, cells: pa.Array) -> Floats:
        from fraudlang.io.reading import numbers

        usual = self.decimal or "."
        if not self.decimal:
            cells = numbers.without_lone_separators(cells)
        # Most files need no trimming, and a cast that fails is slow, so try a few cells first.
        quick = usual == "." and numbers.plain_numbers(cells[:200]) is not None
        if quick and (plain := numbers.plain_numbers(cells)) is not None:
            return plain
        texts = filled_texts(cells)
        found = numbers.read_numbers(texts, usual, self.currency)
        if np.isnan(found).sum() > texts.null_count:
            # A file that was saved in another locale shows it in cells such as 12,50.
            mark = numbers.decimal_mark(texts.drop_null()) or usual
            if mark != usual:
                return numbers.read_numbers(texts, mark, self.currency)
        return found

    def unreadable(self, values: Cells) -> Booleans:
        """The cells that hold something, but not something in this format."""
        return self.read(values)[1] if self.kind != "category" else np.zeros(len(values), bool)

    def read(self, values: Cells) -> tuple[Floats, Booleans]:
        """`numbers` and `unreadable` in one pass."""
        cells = arrow_cells(values)
        numbers = self.numbers(cells)
        unreadable = np.isnan(numbers)
        if unreadable.any():
            gaps = filled_texts(cells.filter(unreadable))
            unreadable[unreadable] = gaps.is_valid().to_numpy(zero_copy_only=False)
        return numbers, unreadable


def arrow_cells(values: Cells) -> pa.Array:
    import pyarrow as pa

    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    elif not isinstance(values, pa.Array):
        values = pa.array(values, pa.string())
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def texts_of(values: Cells) -> pa.Array:
    """The cells as `Table.rows` gives them, whatever type their file gave them."""
    import pyarrow as pa

    from fraudlang.io.reading.parquet import cell_texts

    cells = arrow_cells(values)
    if pa.types.is_integer(cells.type) or pa.types.is_large_string(cells.type):
        cells = cells.cast(pa.string())
    if not pa.types.is_string(cells.type):
        return pa.array(cell_texts(cells), pa.string())
    return cells.fill_null("") if cells.null_count else cells


def filled_texts(cells: pa.Array) -> pa.Array:
    """Trimmed, with null for the usual ways of saying that there is no value."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pc.utf8_trim_whitespace(texts_of(cells))
    return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(_MISSING)), None, texts)


def _is_number(kind: pa.DataType) -> bool:
    import pyarrow as pa

    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
