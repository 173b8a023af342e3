"""Choose the columns of a table of events, and read its rows as events."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from weakref import WeakValueDictionary

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import (
    match_column,
)
from fraudlang.io.reading.correspondence.addresses import sender_in
from fraudlang.io.reading.formats import ColumnFormat, account_name
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.reading.memory import check_room
from fraudlang.io.reading.tables import Table
from fraudlang.progress import log
from fraudlang.records import Columns, Event

# By identity: each file has its own format, which all its batches share.
_WARNED_OF: WeakValueDictionary[int, ColumnFormat] = WeakValueDictionary()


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
