"""Events from a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fraudlang.errors import FraudlangError
from fraudlang.progress import log
from fraudlang.reading.columns import find_column, match_column
from fraudlang.reading.tables import Table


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

    def announce(self) -> None:
        roles = [f"text: {', '.join(map(repr, self.text))}"]
        roles += [f"label: {self.label!r}"] if self.label else []
        roles.append(f"id: {self.id!r}" if self.id else "id: the row number")
        log.info("Columns: %s.", "; ".join(roles))


def choose_columns(
    table: Table,
    *,
    text: tuple[str, ...] = (),
    id: str | None = None,
    label: str | None = None,
    labelled: bool = False,
    remembered: Columns | None = None,
) -> Columns:
    """A name that was asked for wins, then one that a model remembers, then the usual names."""

    def recall(name: str | None) -> str | None:
        return name and match_column(table.columns, name)

    if remembered:
        id, label = id or recall(remembered.id), label or recall(remembered.label)
        if not text and (len(remembered.text) > 1 or recall(remembered.text[0])):
            text = remembered.text
    if not text and len(table.columns) == 1:
        text = (table.columns[0],)
    columns = Columns(
        tuple(dict.fromkeys(_required(table, "text", name) for name in text or (None,))),
        find_column(table.columns, "id", id),
        _required(table, "label", label) if labelled else None,
    )
    if columns.label in columns.text:
        raise FraudlangError(f"Column {columns.label!r} cannot be both --text and --label.")
    columns.announce()
    return columns


def read_events(table: Table, columns: Columns) -> Iterator[Event]:
    for number, (fields, problem) in enumerate(table.rows(), 1):
        own_id = fields[columns.id] if columns.id else ""
        description = "\n\n".join(fields[name] for name in columns.text)
        others = {
            name: value
            for name, value in fields.items()
            if name != columns.id and name not in columns.text
        }
        stand_in = f"row-{number}" if columns.id else str(number)
        yield Event(own_id or stand_in, bool(own_id), description, others, problem)


def _required(table: Table, role: str, requested: str | None) -> str:
    found = find_column(table.columns, role, requested)
    if found is None:
        raise FraudlangError(
            f"Cannot tell which column of {table.name} is the {role}. Name it with --{role}. "
            f"The columns are: {', '.join(repr(name[:60]) for name in table.columns[:60])}."
        )
    return found


def as_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """For options that take one value or several."""
    return (given,) if isinstance(given, str) else tuple(given)
