"""A labelled table, read and ready for learning."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.tables import Records, open_table
from fraudlang.io.reading.totals import without_totals
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.values import Rows, feature_values, read_rows
from fraudlang.models.tables.verdicts import require_both_classes
from fraudlang.models.transactions.choices import Choices, check_width
from fraudlang.models.transactions.history import history_values
from fraudlang.models.transactions.marking import Marking, Marks
from fraudlang.models.transactions.screening import choose_design, describe_left_out
from fraudlang.progress import advance, log


class Examples(NamedTuple):
    values: Floats
    fraud: Booleans
    weights: Floats
    times: Floats | None
    groups: Integers | None  # of duplicate rows; with a time, they already share a side

    @classmethod
    def of(cls, values: Floats, marks: Marks) -> Examples:
        return cls(values, marks.verdicts == 1, *marks[1:])

    def take(self, places: Integers | Booleans) -> Examples:
        return Examples._make(None if column is None else column[places] for column in self)

    def duplicates(self) -> Integers:
        """Give a key that duplicate rows share, with or without a time."""
        if self.groups is not None:
            return self.groups
        assert self.times is not None
        looks = self.values.astype(float).sum(axis=1) + self.times
        return np.unique(looks, return_inverse=True, equal_nan=False)[1]


class Prepared(NamedTuple):
    design: Design
    left_out: dict[str, str]
    values: Floats  # of every row of the table
    ledger: Ledger | None
    rows: Rows


@dataclass(frozen=True)
class Labelled:
    table: pa.Table
    choices: Choices
    marking: Marking
    marks: Marks

    @classmethod
    def read(cls, file: Records, choices: Choices) -> Self:
        advance("Reading")
        with open_table(
            file, encoding=choices.encoding, sheet=choices.sheet, header=choices.header
        ) as opened:
            check_width(opened.columns[len(as_names(choices.ignore)) :])
            table, totals = without_totals(opened.whole())
        if totals:
            log.info(f"Rows of totals, which count as having no verdict: {totals:,}.")
        return cls.of(table, choices)

    @classmethod
    def of(cls, table: pa.Table, choices: Choices) -> Self:
        marking = Marking.infer(table, choices)
        return cls(table, choices, marking, marking.read(table, must_match=True))

    def usable(self) -> Integers:
        self.marking.announce_unusable(*self.marks.unusable())
        rows = np.flatnonzero(self.marking.usable(self.marks))
        require_both_classes(self.marks.verdicts[rows] == 1, "The table")
        return rows

    def prepare(self, train: Integers, reviewed: Booleans | bool = False) -> Prepared:
        """Choose features by the rows `train` alone, and compute them for every row."""
        advance("Deriving features")
        design, left_out = self.design(train)
        rows = read_rows(design, self.table)
        if rows.problems:
            place = min(rows.problems)
            log.warning("%s", describe_missing(len(rows.problems), place + 1, rows.problems[place]))
        ledger = Ledger.of(design.roles, rows, self.marks.verdicts) if design.horizon else None
        history = None if ledger is None else history_values(design, ledger.with_verdicts(reviewed))
        return Prepared(
            design, left_out, feature_values(design, rows, history, np.float32), ledger, rows
        )

    def design(self, train: Integers) -> tuple[Design, dict[str, str]]:
        verdicts, _, times, _ = self.marks
        fraud, times = verdicts[train] == 1, None if times is None else times[train]
        design, left_out = choose_design(
            self.table, self.marking.roles, self.choices, self.marking.left_out, train, fraud, times
        )
        if left_out:
            log.info("%s", describe_left_out(left_out))
        return design, left_out

    def examples(self, values: Floats, rows: Integers) -> Examples:
        whole = Examples.of(values, self.marks)
        return whole if len(rows) == len(values) else whole.take(rows)


def describe_missing(rows: int, first: int, problem: str) -> str:
    return (
        f"{rows:,} rows have a cell that is taken as missing. "
        f"The first is row {first:,}: {problem}."
    )
