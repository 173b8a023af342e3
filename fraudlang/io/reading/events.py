"""Events from a table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import find_column, listed_columns, match_column, usual_roles
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.reading.memory import check_room
from fraudlang.io.reading.tables import Table
from fraudlang.progress import log


@dataclass(frozen=True, slots=True)
class Event:
    """One row. Where it has no id, `id` is its row number and `has_own_id` is false."""

    id: str
    has_own_id: bool
    description: str
    fields: dict[str, str]  # every other column
    problem: str | None


@dataclass(frozen=True)
class Columns:
    """Which columns of a table hold what."""

    text: tuple[str, ...]
    id: str | None = None
    label: str | None = None
    features: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    fraud: tuple[str, ...] = ()  # the verdicts that meant fraud, if they had to be named

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        roles: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()
        }
        return cls(**roles)

    def description(self, cells: Mapping[str, str]) -> str:
        """The text columns as one text, each a paragraph of its own."""
        return "\n\n".join(cells[name] for name in self.text)

    def announce(self) -> None:
        roles = [f"text: {', '.join(map(repr, self.text))}"]
        roles += [f"label: {self.label!r}"] if self.label else []
        roles += [f"features: {', '.join(map(repr, self.features))}"] if self.features else []
        roles.append(f"id: {self.id!r}" if self.id else "id: the row number")
        log.info("Columns: %s.", "; ".join(roles))


def choose_columns(
    table: Table,
    *,
    text: tuple[str, ...] = (),
    id: str | None = None,
    label: str | None = None,
    labelled: bool = False,
    features: tuple[str, ...] = (),
    group: str | None = None,
    time: str | None = None,
    remembered: Columns | None = None,
) -> Columns:
    """A name that was asked for wins, then one that a model remembers, then the usual names."""

    def recall(name: str | None) -> str | None:
        return name and match_column(table.columns, name)

    if remembered:
        id, label = id or recall(remembered.id), label or recall(remembered.label)
        if not text and (len(remembered.text) > 1 or recall(remembered.text[0])):
            text = remembered.text
        features = remembered.features
        if absent := [name for name in features if not recall(name)]:
            raise FraudlangError(
                f"{table.name} lacks columns that the model was trained with: "
                f"{', '.join(map(repr, absent))}. Add them, blank where a value is missing."
            )
    if not text and len(table.columns) == 1 and not usual_roles(table.columns) - {"text"}:
        text = (table.columns[0],)
    columns = Columns(
        tuple(dict.fromkeys(required_column(table, "text", name) for name in text or (None,))),
        find_column(table.columns, "id", id),
        required_column(table, "label", label) if labelled else None,
        # Under the names that the model knows them by, however this file spells them.
        features
        if remembered
        else tuple({required_column(table, "feature", n): 0 for n in features}),
        group and required_column(table, "group", group),
        time and required_column(table, "time", time),
    )
    for role, names in (("text", columns.text), ("feature", columns.features)):
        if columns.label in names:
            raise FraudlangError(f"Column {columns.label!r} cannot be both --{role} and --label.")
    columns.announce()
    return columns


def read_events(table: Table, columns: Columns) -> Iterator[Event]:
    needed = filter(None, (*columns.features, columns.group, columns.time))
    spelt = {name: match_column(table.columns, name) or name for name in needed}
    unlisted = {columns.id, *columns.text, *spelt.values()}
    for number, (fields, problem) in enumerate(table.rows(), 1):
        own_id = fields[columns.id] if columns.id else ""
        description = columns.description(fields)
        others = {name: value for name, value in fields.items() if name not in unlisted}
        others |= {name: fields[column] for name, column in spelt.items()}
        stand_in = f"row-{number}" if columns.id else str(number)
        yield Event(own_id or stand_in, bool(own_id), description, others, problem)


def read_all_events(table: Table, columns: Columns) -> list[Event]:
    events, held = [], 0
    for event in read_events(table, columns):
        events.append(event)
        held += len(event.description) + sum(map(len, event.fields.values()))
        if len(events) % 64 == 0:
            check_room(table.name, held, table.fraction_read())
    return events


def read_verdicts(
    events: Sequence[Event], columns: Columns, fraud: Sequence[str], remembered: Sequence[str] = ()
) -> list[bool | None]:
    """Patterns that a model remembers are used where this file has values for them."""
    assert columns.label is not None
    if problems := [event.problem for event in events if event.problem]:
        log.warning(
            "Warning: unreadable rows are left out: %s. The first: %s.",
            f"{len(problems):,}",
            problems[0],
        )
    verdicts = ["" if event.problem else event.fields[columns.label] for event in events]
    patterns = list(fraud)
    for pattern in () if fraud else remembered:
        with suppress(FraudlangError):
            read_labels(verdicts, [pattern])
            patterns.append(pattern)
    return read_labels(verdicts, patterns, column=columns.label)


def required_column(table: Table, role: str, requested: str | None) -> str:
    found = find_column(table.columns, role, requested)
    if found is None:
        raise FraudlangError(
            f"Cannot tell which column of {table.name} is the {role}. Name it with --{role}. "
            f"The columns are: {listed_columns(table.columns)}."
            + " For a table with no text, use `fraudlang transactions`."
            * (role == "text")
        )
    return found


def as_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """For options that take one value or several."""
    return (given,) if isinstance(given, str) else tuple(given)
