"""What a table model reads and derives, as plain data that any engine can evaluate.

A feature's `op` is one of these, over its `columns`. All but the last need only the row itself.

| op | value |
|---|---|
| `value` | the number |
| `size`, `negative` | the number without its sign; 1 if it is below 0 |
| `category` | the place of the trimmed, lower-case cell in `categories`, or else their count |
| `hour`, `weekday` | `floor(seconds / 3600) mod 24`; `floor(seconds / 86400 + 3) mod 7` |
| `days_before` | the second column minus the first, in days |
| `roundness` | how many of 1, 10, 100 and 1,000 divide the amount |
| `ratio` | the sum of the sizes of `columns` over that of `over`, a missing cell being 0 |
| a method of `Windows` | an aggregate over the earlier rows of the entity in `columns` |
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.records import with_tuples

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ROUNDNESS = ("no", "to 1", "to 10", "to 100", "to 1000")
OTHER = "a rare or new value"


@dataclass(frozen=True)
class Roles:
    """The columns that are not simply features."""

    label: str
    fraud: tuple[str, ...] = ()  # patterns, where the labels are not the usual ones
    id: str | None = None
    time: str | None = None
    seconds_per_unit: float | None = None  # of `time`; None where its unit is not known
    amount: str | None = None
    weight: str | None = None
    entities: tuple[str, ...] = ()
    label_delay: float = 7  # days
    account: str | None = None
    clock: str | None = None  # the time of day, where `time` has only the date


@dataclass(frozen=True)
class Feature:
    name: str  # as reasons say it
    op: str
    columns: tuple[str, ...]
    over: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    days: float = 0  # the window's length; 0 for a feature of the row alone

    @property
    def words(self) -> tuple[str, ...]:
        """What the values 0, 1, 2... stand for, where they are not simply numbers."""
        if self.op == "category":
            return (*(name or "missing" for name in self.categories), OTHER)
        return {"weekday": WEEKDAYS, "roundness": _ROUNDNESS, "negative": ("plus", "minus")}.get(
            self.op, ()
        )


@dataclass(frozen=True)
class Design:
    roles: Roles
    formats: tuple[ColumnFormat, ...]  # of every column that scoring needs
    features: tuple[Feature, ...]
    optional_formats: tuple[ColumnFormat, ...] = ()  # of columns that only the store needs

    @property
    def horizon(self) -> float:
        """How many days back any feature looks; 0 for a model without history."""
        longest = max(feature.days for feature in self.features)
        return longest and longest + self.roles.label_delay

    def to_json(self) -> dict[str, Any]:
        saved = asdict(self)
        if not self.roles.clock:  # so that older models keep their versions
            del saved["roles"]["clock"]
        return saved

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        return cls(
            Roles(**with_tuples(saved["roles"])),
            tuple(ColumnFormat(**column) for column in saved["formats"]),
            tuple(Feature(**with_tuples(feature)) for feature in saved["features"]),
            tuple(ColumnFormat(**column) for column in saved.get("optional_formats", ())),
        )
