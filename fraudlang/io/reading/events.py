"""Choose the columns of a table of events, and read its rows as events."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from weakref import WeakValueDictionary

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import (
    find_column,
    listed_columns,
    match_column,
    subject_columns,
    usual_roles,
)
from fraudlang.io.reading.correspondence.addresses import sender_in
from fraudlang.io.reading.formats import ColumnFormat, account_name
from fraudlang.io.reading.guessing import likely_column
from fraudlang.io.reading.header import is_unnamed
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.reading.memory import check_room
from fraudlang.io.reading.tables import Table
from fraudlang.progress import log
from fraudlang.records import Columns, Event

# By identity: each file has its own format, which all its batches share.
_WARNED_OF: WeakValueDictionary[int, ColumnFormat] = WeakValueDictionary()


def choose_columns(
    table: Table, asked: Columns, remembered: Columns | None = None, *, labelled: bool = False
) -> Columns:
    """Find the columns. A name that was asked for wins, then a remembered one, then usual names."""
    before = remembered or Columns()

    def named(role: str) -> str | None:
        if name := getattr(asked, role):
            return required_column(table, role, name)
        return (name := getattr(before, role)) and match_column(table.columns, name)

    text = asked.text
    if before.reads_subject:
        before = replace(before, text=before.text[-1:])
    if not text and (
        len(before.text) > 1 or any(match_column(table.columns, n) for n in before.text)
    ):
        text = before.text
    if not text and len(table.columns) == 1 and not usual_roles(table.columns) - {"text"}:
        text = (table.columns[0],)
        if not (usual_roles(text) or is_unnamed(text)):
            log.info("The first line, %r, is the header. If it is a text, give --no-header.", *text)
    label = named("label") if labelled else None
    if is_unnamed(table.columns):  # so a remembered name says little
        rows = table.first_rows()
        if not asked.text and len(text) < 2:
            text = as_names(likely_column("text", rows, sure=True) or text)
        if labelled and not asked.label:
            label = likely_column("label", rows, sure=True) or label
    wanted = ["text"] * (not text) + ["label"] * (labelled and not label)
    if lacking := [role for role in wanted if not find_column(table.columns, role)]:
        raise _cannot_tell(table, lacking)
    if absent := [name for name in before.features if not match_column(table.columns, name)]:
        raise FraudlangError(
            f"{table.name} lacks columns that the model was trained with: "
            f"{', '.join(map(repr, absent))}. Add them, blank where a value is missing."
        )
    columns = Columns(
        tuple(dict.fromkeys(required_column(table, "text", name) for name in text or (None,))),
        find_column(table.columns, "id", named("id")),
        required_column(table, "label", label) if labelled else None,
        # Under the names that the model knows them by, however this file spells them.
        before.features or tuple({required_column(table, "feature", n): 0 for n in asked.features}),
        asked.group and named("group"),
        named("time"),
        asked.fraud,
        named("account"),
        reads_subject=not asked.text and (before.reads_subject or text != before.text or not text),
    )
    columns = with_subject(columns, table.columns)
    if not asked.text and (unread := _unread_subject(columns, table.columns)):
        log.warning(
            "Warning: column %r is not read, as before. To read it, give --text %r --text %r.",
            *(unread, unread, columns.text[-1]),
        )
    for role, names in (("text", columns.text), ("feature", columns.features)):
        if columns.label in names:
            raise FraudlangError(f"Column {columns.label!r} cannot be both --{role} and --label.")
    roles = [
        f"{role}: {', '.join(map(repr, as_names(names)))}"
        for role in ("text", "label", "features", "account", "time", "id")
        if (names := getattr(columns, role))
    ]
    log.info("Columns: %s.", "; ".join(roles + ["id: the row number"] * (not columns.id)))
    return columns


def with_subject(columns: Columns, names: Sequence[str]) -> Columns:
    """Put a mail's subject before its body, unless the text columns were named."""
    subject = columns.reads_subject and _unread_subject(columns, names)
    return replace(columns, text=(subject, *columns.text)) if subject else columns


def _unread_subject(columns: Columns, names: Sequence[str]) -> str | None:
    # The text of a mail file has it already, and beside a title it is a topic.
    if len(columns.text) != 1 or {"text", "folder", "sender"} <= set(names):
        return None
    if any(name.lower() == "title" for name in names):
        return None
    used = {columns.id, columns.label, columns.group, columns.account, columns.time}
    used |= {*columns.text, *columns.features}
    return next((name for name in subject_columns(names) if name not in used), None)


def read_events(table: Table, columns: Columns, rows_before: int = 0) -> Iterator[Event]:
    needed = filter(None, (*columns.features, columns.group, columns.time, columns.account))
    spelt = {name: match_column(table.columns, name) or name for name in needed}
    unlisted = {columns.id, *columns.text, *spelt.values()} - {columns.label}
    is_sender = (columns.account or "").lower() in ("sender", "from")
    read_account = _sender_account if is_sender else account_name
    for number, (cells, problem) in enumerate(table.rows(), rows_before + 1):
        own_id = cells[columns.id] if columns.id else ""
        others = {name: value for name, value in cells.items() if name not in unlisted}
        others |= {name: cells[column] for name, column in spelt.items()}
        yield Event(
            own_id or (f"row-{number}" if columns.id else str(number)),
            bool(own_id),
            "\n\n".join(cells[name] for name in columns.text),  # each a paragraph of its own
            others,
            problem,
            read_account(others[columns.account]) if columns.account else None,
            cells_hash=sha256("\0".join(cells.values()).encode()).digest()[:16],
        )


def _sender_account(cell: str) -> str | None:
    """Name a sender's account by the address alone, or a new display name would lift a ban."""
    return account_name(sender_in(cell) if "@" in cell else cell)


def time_formats(columns: Columns) -> list[ColumnFormat]:
    """List the format to settle for the column of times, if there is one."""
    return [ColumnFormat(columns.time, "date")] if columns.time else []


def with_moments(events: list[Event], formats: Sequence[ColumnFormat]) -> list[Event]:
    """Give events their times, by the `time_formats` of their file. Numbers count as seconds."""
    if not formats:
        return events
    dates = formats[0]
    cells = [event.fields[dates.name] for event in events]
    moments = dates.moments(cells)
    gaps = np.isnan(moments)
    if gaps.any() and (unreadable := gaps & dates.unreadable(cells)).any():
        _warn_of_time(dates, cells[unreadable.argmax()])
    return [
        event if is_gap else replace(event, moment=moment)
        for event, moment, is_gap in zip(events, moments.tolist(), gaps.tolist(), strict=True)
    ]


def _warn_of_time(dates: ColumnFormat, cell: str) -> None:
    if id(dates) not in _WARNED_OF:
        _WARNED_OF[id(dates)] = dates
        log.warning(
            "Warning: column %r has %r, which is no time or could be two. Such records count as "
            "having none. Write times as in 2024-12-31 23:59.",
            *(dates.name, cell[:40]),
        )


def read_all_events(table: Table, columns: Columns) -> list[Event]:
    """Read every event into memory, and stop early if they will not fit."""
    events, held = [], 0
    for event in read_events(table, columns):
        events.append(event)
        held += len(event.description) + sum(map(len, event.fields.values()))
        if len(events) % 64 == 0:
            check_room(table.name, held, table.fraction_read())
    return events


def read_verdicts(
    events: Sequence[Event], columns: Columns, remembered: Sequence[str] = ()
) -> list[bool | None]:
    """Read each event's label.

    The --fraud patterns that a model `remembered` apply where this file has values for them.
    """
    assert columns.label is not None
    if problems := [event.problem for event in events if event.problem]:
        log.warning(
            "Warning: unreadable rows are left out: %s. The first: %s.",
            f"{len(problems):,}",
            problems[0],
        )
    verdicts = ["" if event.problem else event.fields[columns.label] for event in events]
    patterns = list(columns.fraud)
    for pattern in () if patterns else remembered:
        with suppress(FraudlangError):
            read_labels(verdicts, [pattern])
            patterns.append(pattern)
    return read_labels(verdicts, patterns, column=columns.label)


def required_column(table: Table, role: str, requested: str | None) -> str:
    found = find_column(table.columns, role, requested)
    if found is None:
        raise _cannot_tell(table, [role])
    return found


def _cannot_tell(table: Table, roles: Sequence[str]) -> FraudlangError:
    """Build the error that asks for all missing columns at once, with a guess for each."""
    rows = table.first_rows()
    likely = {role: likely_column(role, rows, sure=False) for role in roles}
    options = " ".join(
        f"--{role} {name!r}" if name else f"--{role}" for role, name in likely.items()
    )
    if not all(likely.values()):
        options = " and ".join(f"--{role}" for role in roles)
    message = (
        f"Cannot tell which column of {table.name} is the {' and which the '.join(roles)}. "
        f"Name {'them' if roles[1:] else 'it'} with {options}. "
        f"The columns are: {listed_columns(table.columns)}."
    )
    if is_unnamed(table.columns) and rows:
        message += f" The first row has: {listed_columns(list(rows[0].values()))}."
    elif not usual_roles(table.columns):
        message += " If those are data and not names, give --no-header."
    if "text" in roles and not likely["text"]:
        message += " For a table with no text, use `fraudlang transactions`."
    return FraudlangError(message)


def as_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """Give an option's one value, or its several, as a tuple."""
    return (given,) if isinstance(given, str) else tuple(given)
