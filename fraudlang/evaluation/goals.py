"""What a user wants of the threshold, in their own terms."""

import math
from dataclasses import asdict, dataclass
from numbers import Real

from fraudlang.errors import FraudlangError

FLAG_ALL = -1.0  # the one threshold that a score of 0 is above


@dataclass(frozen=True)
class Goal:
    """At most one aim; the two costs count as one. With none, the aim is the best F1."""

    precision: float | None = None
    recall: float | None = None
    review_share: float | None = None
    miss_cost: float | None = None
    false_alarm_cost: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        given = self.given()
        if wrong := [name for name, value in given.items() if not isinstance(value, Real)]:
            raise FraudlangError(f"--{wrong[0].replace('_', '-')} takes a number.")
        flags = {name: f"--{name.replace('_', '-')}" for name in given}
        if (self.miss_cost is None) != (self.false_alarm_cost is None):
            raise FraudlangError("Give --miss-cost and --false-alarm-cost together.")
        if len(given) > (1 if self.miss_cost is None else 2):
            raise FraudlangError(f"Set the threshold one way, not by {', '.join(flags.values())}.")
        for name, value in given.items():
            if name.endswith("cost") and not 0 < value < math.inf:
                raise FraudlangError(f"{flags[name]} takes an amount above 0, not {value:g}.")
            is_lowest = name == "threshold" and value in (0, FLAG_ALL)
            if not name.endswith("cost") and not (0 < value <= 1 or is_lowest):
                raise FraudlangError(
                    f"{flags[name]} takes a share between 0 and 1, such as 0.9, not {value:g}."
                )

    def given(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __str__(self) -> str:
        if self.precision is not None:
            return f"for a precision of {self.precision:g}"
        if self.recall is not None:
            return f"for a recall of {self.recall:g}"
        if self.review_share is not None:
            return f"to review {100 * self.review_share:g}% of rows"
        if self.miss_cost is not None:
            return f"for costs of {self.miss_cost:g} a miss and {self.false_alarm_cost:g} an alarm"
        return "for the best F1" if self.threshold is None else "as a fixed score"


def block_goal(block: float | None, precision: float | None) -> Goal:
    if None not in (block, precision) or any(
        not 0 < own <= 1 for own in (block, precision) if own is not None
    ):
        raise FraudlangError("Give --block or --block-precision, with a share between 0 and 1.")
    return Goal(threshold=block, precision=precision)


def check_base_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise FraudlangError(
            f"--base-rate takes a share between 0 and 1, such as 0.01, not {rate}."
        )
