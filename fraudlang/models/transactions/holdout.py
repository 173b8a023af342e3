"""Which rows `compare` tests on."""

from dataclasses import dataclass

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.errors import FraudlangError
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.marking import Marking

STRATIFIED = "a stratified sample that keeps duplicates together"


@dataclass(frozen=True)
class Holdout:
    share: float
    start: str | float | None
    gap: float | None  # in days

    def __post_init__(self) -> None:
        if not 0 < self.share <= 0.5:
            raise FraudlangError(
                f"--test-share takes a share above 0 and up to 0.5, not {self.share:g}."
            )

    def check(self, marking: Marking) -> None:
        if self.start is not None:
            marking.moment(self.start, "--test-from")
        if self.gap and not (self.gap > 0 and marking.roles.seconds_per_unit):
            raise FraudlangError(
                "--gap takes days from 0 up, and needs a --time with a known unit."
            )

    def by_time(self, marking: Marking, times: Floats) -> tuple[float, float, str]:
        """Training ends before the first moment, testing starts at the second; and in words."""
        roles = marking.roles
        how = f"the latest by {roles.time!r}"
        if self.start is None:
            later = times[times > np.quantile(times, 1 - self.share, method="lower")]
            if not len(later):
                raise untestable(how)
            first = float(later.min())
        else:
            first = marking.moment(self.start, "--test-from")
        # Verdicts that are too recent for the history would be too recent to train on.
        gap = roles.label_delay * bool(roles.entities) if self.gap is None else self.gap
        return first - gap * DAY, first, how + f", after a --gap of {gap:g} days" * bool(gap)


def untestable(how: str) -> FraudlangError:
    return FraudlangError(
        f"Cannot test on {how}: that leaves one class to train on, or no row to test. "
        "Give another --test-share or --test-from."
    )


def describe_split(train: tuple[int, int], test: tuple[int, int], how: str) -> str:
    """Put a split in words. Each part is a count of legitimate rows and one of frauds."""
    return (
        f"Trained on {sum(train):,} rows with {train[1]:,} frauds. "
        f"Tested on {sum(test):,} with {test[1]:,}: {how}."
    )
