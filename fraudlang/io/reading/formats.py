"""Infer how a column writes its numbers or dates, and read cells in that format.

A model remembers the formats of its training file, for scoring.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.errors import FraudlangError

if TYPE_CHECKING:
    import pyarrow as pa

type Cells = "Sequence[str] | pa.Array | pa.ChunkedArray"

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "none", "?", "-")
_LONGEST_ACCOUNT = 500
_SAMPLE = 20_000
_READABLE_SHARE = 0.9  # so that a few typing errors do not turn amounts into categories
_CODE = r"^(0\d+|\d{16,})$"  # a leading zero, or more digits than a float holds


class AmbiguousFormat(FraudlangError):
    """A column that can be read two ways. `settled_by` is the argument of `infer` to give."""

    def __init__(self, message: str, settled_by: str = "") -> None:
        super().__init__(message)
        self.settled_by = settled_by


@dataclass(frozen=True)
class ColumnFormat:
    name: str
    kind: Literal["number", "date", "category", "clock"]  # a clock is a time of day, never inferred
    decimal: str = "."  # empty where the numbers are known to be whole
    currency: str = ""
    day_first: bool | None = None  # None where the dates showed no need for an order

    @property
    def can_vary(self) -> bool:
        """Whether another file's decimal mark or day order would change what a cell means."""
        return self.kind == "date" or (self.kind == "number" and bool(self.decimal))

    @classmethod
    def infer(
        cls, name: str, values: Cells, *, decimal: str | None = None, day_first: bool | None = None
    ) -> Self:
        """Find a column's kind from a sample of its cells, and its format from all of them.

        `decimal` and `day_first` are used only where the cells themselves leave it open.
        """
        from fraudlang.io.reading import dates, numbers

        cells = arrow_cells(values)
        if holds_numbers(cells):
            some = filled_texts(cells[:: len(cells) // 200 + 1]).drop_null()
            return cls(name, "date" if dates.are_dates_in_digits(name, some) else "number")
        if holds_dates(cells):
            return cls(name, "date")
        # At random, since every tenth row may be unlike the nine between.
        rows = np.random.default_rng(0).choice(len(cells), min(len(cells), _SAMPLE), replace=False)
        sample = filled_texts(cells.take(np.sort(rows)))
        if len(sample := sample.drop_null()) < 100:
            sample = filled_texts(cells).drop_null()[:_SAMPLE]
        if not len(sample) or numbers.matches(sample, _CODE).any():
            return cls(name, "category")
        if dates.are_dates_in_digits(name, sample):
            return cls(name, "date")
        has_decimals = numbers.matches(sample[:200], r"^-?\d+\.(\d\d?|\d{4,})$").any()
        if has_decimals and all(
            numbers.plain_numbers(filled_texts(part)) is not None for part in (sample, cells)
        ):
            return cls(name, "number")  # as the slower tests below would find
        if numbers.looks_like_number(sample).mean() >= _READABLE_SHARE:
            return cls._of_numbers(name, filled_texts(cells).drop_null(), decimal)
        if dates.looks_like_date(sample, name).mean() >= _READABLE_SHARE:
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

        if day_first is None and dates.may_have_year_first(texts):
            raise AmbiguousFormat(
                f"Cannot tell whether the day or the year comes first in column {name!r}, as in "
                f"{texts[0].as_py()!r}. Write its years in full, as in 2024-12-31."
            )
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
        """Read each cell, whatever the others hold. Dates are seconds since 1970.

        The result is NaN where a cell is missing or `unreadable`. For a file that may come from
        another locale, take the format from `Table.settle` first.
        """
        import pyarrow as pa

        from fraudlang.io.reading import clocks, dates, numbers

        cells = arrow_cells(values)
        if self.kind == "clock":
            return clocks.read_clocks(filled_texts(cells))
        if self.kind == "date":
            if holds_dates(cells):
                return dates.seconds_of(cells)
            return dates.read_dates(filled_texts(cells), self.day_first)
        if self.kind == "category":
            raise TypeError(f"column {self.name!r} holds categories, not numbers")
        if not holds_numbers(cells):
            return self._numbers_from_texts(texts_of(cells))
        if pa.types.is_integer(cells.type):
            cells = cells.cast(pa.float64(), safe=False)
        elif not pa.types.is_float64(cells.type):
            cells = cells.cast(pa.string())  # so that 0.1 does not become 0.10000000149
        return numbers.read_numbers(cells, ".")

    def moments(self, values: Cells) -> Floats:
        """Read times, among which numbers count as seconds, unless they are plainly dates."""
        from fraudlang.io.reading.dates import is_named_as_date

        dates, numbers = self.numbers(values), ColumnFormat(self.name, "number").numbers(values)
        is_count = (numbers < 1e5) & (not is_named_as_date(self.name))
        return np.where(np.isnan(dates) | is_count, numbers, dates)

    def _numbers_from_texts(self, texts: pa.Array) -> Floats:
        from fraudlang.io.reading import numbers

        if not self.decimal:
            # With those gone, no cell can be read both ways.
            texts = numbers.without_lone_separators(filled_texts(texts))
            return np.fmax(*(numbers.read_numbers(texts, mark, self.currency) for mark in ".,"))
        # Most files need no trimming, and a cast that fails is slow, so try a few cells first.
        quick = self.decimal == "." and numbers.plain_numbers(texts[:200]) is not None
        if quick and (plain := numbers.plain_numbers(texts)) is not None:
            return plain
        return numbers.read_numbers(filled_texts(texts), self.decimal, self.currency)

    def unreadable(self, values: Cells) -> Booleans:
        """Mark the cells that hold something, but not something in this format."""
        return self.read(values)[1] if self.kind != "category" else np.zeros(len(values), bool)

    def read(self, values: Cells) -> tuple[Floats, Booleans]:
        """Give `numbers` and `unreadable` in one pass."""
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
    """Convert cells of any type to text, as `Table.rows` gives them."""
    import pyarrow as pa

    from fraudlang.io.reading.frames import cell_texts

    cells = arrow_cells(values)
    if pa.types.is_integer(cells.type) or pa.types.is_large_string(cells.type):
        cells = cells.cast(pa.string())
    if not pa.types.is_string(cells.type):
        return pa.array(cell_texts(cells), pa.string())
    return cells.fill_null("") if cells.null_count else cells


def account_name(cell: str) -> str | None:
    """Trim an account's name. "N/A" and the like give None, so that they are not one account."""
    name = cell.strip().replace("\0", "")[:_LONGEST_ACCOUNT]
    return None if name.lower() in _MISSING else name


def account_names(cells: Cells) -> pa.Array:
    import pyarrow as pa

    typed = texts_of(cells).dictionary_encode()
    return pa.array(map(account_name, typed.dictionary.to_pylist()), pa.string()).take(
        typed.indices
    )


def filled_texts(cells: pa.Array) -> pa.Array:
    """Trim the cells, and turn the usual ways of writing "no value" into null."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pc.utf8_trim_whitespace(texts_of(cells))
    return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(_MISSING)), None, texts)


def holds_numbers(cells: pa.Array) -> bool:
    import pyarrow as pa

    kind = cells.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def holds_dates(cells: pa.Array) -> bool:
    import pyarrow as pa

    return pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)
