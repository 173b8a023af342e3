"""A labelled table, read and ready for learning."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.progress import advance, log
from fraudlang.reading.tables import open_table
from fraudlang.tables.design import Design, Roles
from fraudlang.tables.hashing import hash_cells
from fraudlang.tables.ledger import Ledger
from fraudlang.tables.values import feature_values, read_rows, read_verdicts, require_both_classes
from fraudlang.transactions.choices import Choices, choose_roles
from fraudlang.transactions.history import history_values
from fraudlang.transactions.screening import choose_design, describe_left_out, looks_like_id


class Examples(NamedTuple):
    values: Floats
    fraud: Booleans
    weights: Floats
    times: Floats | None
    groups: Integers | None  # of duplicate rows; with a time, they already share a side

    def take(self, places: Integers | Booleans) -> "Examples":
        return Examples._make(None if column is None else column[places] for column in self)


class Prepared(NamedTuple):
    design: Design
    left_out: dict[str, str]
    values: Floats  # of every row of the table
    ledger: Ledger | None


@dataclass(frozen=True)
class Labelled:
    table: pa.Table
    choices: Choices
    roles: Roles
    left_out: dict[str, str]
    verdicts: Integers
    weights: Floats
    times: Floats | None
    groups: Integers | None

    @classmethod
    def read(cls, file: str | Path, choices: Choices) -> Self:
        advance("Reading")
        with open_table(file, encoding=choices.encoding, sheet=choices.sheet) as opened:
            table = opened.whole()
        roles, left_out = choose_roles(table, choices)
        verdicts = read_verdicts(roles, table[roles.label], training=True)
        weights, times, groups = np.ones(table.num_rows), None, None
        if roles.weight:
            weights = choices.format_of(table, roles.weight).numbers(table[roles.weight])
            if (bad := np.flatnonzero(~(weights > 0) & (verdicts >= 0))).size:
                raise FraudlangError(
                    f"Row {bad[0] + 1:,} has no weight above 0 in column {roles.weight!r}. "
                    "A weight is how many rows this one stands for."
                )
        if roles.time:
            times = choices.format_of(table, roles.time).numbers(table[roles.time])
            times = times * (roles.seconds_per_unit or 1)
        else:
            ids = [name for name in table.column_names if looks_like_id(name)]
            keys = hash_cells(table, [roles.id, roles.label, roles.weight, *ids, *left_out])
            groups = np.unique(keys, return_inverse=True)[1]
        return cls(table, choices, roles, left_out, verdicts, weights, times, groups)

    def usable(self) -> Integers:
        """The rows to learn from or test on. The others still count as history."""
        usable = self.verdicts >= 0
        if not usable.all():
            log.info(
                f"{np.count_nonzero(~usable):,} rows have no verdict, and are not learned from."
            )
        if self.times is not None:
            if timeless := np.count_nonzero(usable & np.isnan(self.times)):
                log.warning(f"Left out {timeless:,} rows without a readable {self.roles.time!r}.")
            start = self.choices.train_from
            usable &= self.times >= (
                -np.inf if start is None else self.moment(start, "--train-from")
            )
        rows = np.flatnonzero(usable)
        require_both_classes(self.verdicts[rows] == 1, "The table")
        return rows

    def moment(self, text: object, option: str) -> float:
        """A time that the user typed, in seconds."""
        if self.roles.time is None:
            raise FraudlangError(f"{option} needs to know when each row happened. Give --time COL.")
        column = self.choices.format_of(self.table, self.roles.time)
        if np.isnan(value := column.numbers([str(text)])[0]):
            example = "2024-12-31" if column.kind == "date" else "400"
            raise FraudlangError(
                f"{option} takes a value of {column.name!r}, such as {example}, not {text!r}."
            )
        return value * (self.roles.seconds_per_unit or 1)

    def prepare(self, train: Integers) -> Prepared:
        """Whatever is learned here is learned from the rows `train`."""
        advance("Deriving features")
        fraud, times = self.verdicts[train] == 1, None if self.times is None else self.times[train]
        design, left_out = choose_design(
            self.table, self.roles, self.choices, self.left_out, train, fraud, times
        )
        if left_out:
            log.info("%s", describe_left_out(left_out))
        rows = read_rows(design, self.table)
        if rows.problems:
            place = min(rows.problems)
            log.warning(
                f"{len(rows.problems):,} rows have a cell that is taken as missing. "
                f"The first is row {place + 1:,}: {rows.problems[place]}."
            )
        ledger = Ledger.of(self.roles, rows, self.verdicts) if design.horizon else None
        history = None if ledger is None else history_values(design, ledger)
        return Prepared(design, left_out, feature_values(design, rows, history, np.float32), ledger)

    def examples(self, values: Floats, rows: Integers) -> Examples:
        whole = Examples(values, self.verdicts == 1, self.weights, self.times, self.groups)
        return whole if len(rows) == len(values) else whole.take(rows)
