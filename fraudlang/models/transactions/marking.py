"""How a table says each row's verdict, weight and time: settled once, then read in any batch."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.clocks import at_clock
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.models.tables.design import Roles
from fraudlang.models.tables.hashing import hash_cells
from fraudlang.models.tables.verdicts import read_verdicts
from fraudlang.models.transactions.choices import Choices, choose_roles
from fraudlang.models.transactions.screening import looks_like_id
from fraudlang.progress import log
from fraudlang.records import Batch


class Marks(NamedTuple):
    verdicts: Integers
    weights: Floats
    times: Floats | None
    groups: Integers | None  # a key that duplicate rows share; with a time, they share that

    def unusable(self) -> tuple[int, int]:
        """Count the rows with no verdict, and the others with no time."""
        labelled = self.verdicts >= 0
        timeless = 0 if self.times is None else np.count_nonzero(labelled & np.isnan(self.times))
        return int(np.count_nonzero(~labelled)), int(timeless)


@dataclass(frozen=True)
class Marking:
    roles: Roles
    left_out: dict[str, str]
    weight: ColumnFormat | None
    time: ColumnFormat | None
    train_from: float = -np.inf

    @classmethod
    def infer(cls, table: pa.Table, choices: Choices) -> Self:
        roles, left_out = choose_roles(table, choices)
        weight, time = (
            choices.format_of(table, name) if name else None for name in (roles.weight, roles.time)
        )
        marking = cls(roles, left_out, weight, time)
        if choices.train_from is None:
            return marking
        return replace(marking, train_from=marking.moment(choices.train_from, "--train-from"))

    def read(self, batch: Batch, *, must_match: bool, numbers: Integers | None = None) -> Marks:
        """`numbers` are the rows' places in the table, where the batch is not all of it."""
        roles = self.roles
        verdicts = read_verdicts(roles, batch[roles.label], training=must_match)
        weights: Floats = np.ones(batch.num_rows)
        if self.weight:
            weights = self.weight.numbers(batch[roles.weight])
            if (bad := np.flatnonzero(~(weights > 0) & (verdicts >= 0))).size:
                row = bad[0] if numbers is None else numbers[bad[0]]
                raise FraudlangError(
                    f"Row {row + 1:,} has no weight above 0 in column {roles.weight!r}. "
                    "A weight is how many rows this one stands for."
                )
        if self.time:
            times = self.time.numbers(batch[roles.time]) * (roles.seconds_per_unit or 1)
            if roles.clock:
                times = at_clock(
                    times, ColumnFormat(roles.clock, "clock").numbers(batch[roles.clock])
                )
            return Marks(verdicts, weights, times, None)
        ids = filter(looks_like_id, batch.column_names)
        keys = hash_cells(batch, [roles.id, roles.label, roles.weight, *ids, *self.left_out])
        return Marks(verdicts, weights, None, keys)

    def usable(self, marks: Marks) -> Booleans:
        """Tell which rows to learn from or test on. The others still count as history."""
        labelled = marks.verdicts >= 0
        return labelled if marks.times is None else labelled & (marks.times >= self.train_from)

    def announce_unusable(self, unlabelled: int, timeless: int, stand_ins: int = 0) -> None:
        if stand_ins:
            log.info(
                f"{unlabelled:,} rows have no verdict. {stand_ins:,} of them, which the old model "
                "passes, are learned from as legitimate, but for the share that is likely fraud."
            )
        elif unlabelled:
            log.info(f"{unlabelled:,} rows have no verdict, and are not learned from.")
        if timeless:
            log.warning(f"Left out {timeless:,} rows without a readable {self.roles.time!r}.")

    def moment(self, text: object, option: str) -> float:
        """Read a time that the user typed, as seconds."""
        if self.time is None:
            raise FraudlangError(f"{option} needs to know when each row happened. Give --time COL.")
        if np.isnan(value := self.time.numbers([str(text)])[0]):
            example = "2024-12-31" if self.time.kind == "date" else "400"
            raise FraudlangError(
                f"{option} takes a value of {self.time.name!r}, such as {example}, not {text!r}."
            )
        return value * (self.roles.seconds_per_unit or 1)
