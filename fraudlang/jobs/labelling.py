"""Read a table of verdicts, and store them."""

import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.io.reading.columns import (
    as_names,
    find_column,
    first_column,
    listed_columns,
    match_column,
)
from fraudlang.io.reading.event_columns import required_column
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.reading.tables import Records, Table, open_table
from fraudlang.progress import log
from fraudlang.store.connection import Store
from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.matching import Name
from fraudlang.store.sources import all_sources
from fraudlang.store.verdicts import Clash, Stored, Verdict, save_verdicts, unseen_accounts

_USUAL_NAMES = {
    "source": ("source",),
    "key": ("key", "event_key"),
    "account": ("account", "account_id"),
    "reviewer": ("reviewer", "reviewed_by", "analyst"),
    "reason": ("reason",),
    "note": ("note", "notes", "comment"),
    "time": ("given_at", "judged_at", "reviewed_at", "time", "timestamp"),
}
_NAMING = ("source", "id", "key", "account")
_ACCOUNT_LABELS = {"ban": True, "banned": True, "trust": False, "trusted": False}
_WITHDRAWING = ("withdraw", "withdrawn")
_MOST_NAMED = 20


def label(
    store: Store,
    verdicts: Records,
    *,
    source: str | None = None,
    id: str | None = None,
    account: str | None = None,
    label: str | None = None,
    fraud: str | Sequence[str] = (),
    reviewer: str | None = None,
    withdraw: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> Stored:
    """Store a table's verdicts, and report the unknown ids and the clashes."""
    with open_table(verdicts, encoding=encoding, sheet=sheet, header=header) as table:
        columns = _choose_columns(table, id, account, label, withdraw)
        cells: dict[str, list[str]] = {role: [] for role in (*_USUAL_NAMES, "id", "label")}
        for values, problem in table.rows():
            if problem:
                raise FraudlangError(f"Cannot read {table.name}: {problem}. Nothing was stored.")
            for role, column in cells.items():
                column.append(storable(values[columns[role]]) if role in columns else "")
    withdrawn = [withdraw or cell.strip().lower() in _WITHDRAWING for cell in cells["label"]]
    typed = ["" if gone else cell for cell, gone in zip(cells["label"], withdrawn, strict=True)]
    labels = _read_verdicts(typed, cells, as_names(fraud), columns.get("label", ""))
    if not (
        rows := [row for row, meaning in enumerate(labels) if meaning is not None or withdrawn[row]]
    ):
        raise FraudlangError(f"{table.name} holds no verdict.")
    times = _read_times(columns.get("time", ""), cells["time"])
    names = [
        _name(source, *(cells[role][row] for role in _NAMING))._replace(time=times[row])
        for row in rows
    ]
    given = [
        Verdict(
            labels[row],
            cells["reviewer"][row].strip() or reviewer,
            cells["reason"][row].strip() or None,
            cells["note"][row].strip() or None,
            times[row],
        )
        for row in rows
    ]
    if source and "source" in columns:
        _refuse_other_sources(store, set(cells["source"]) - {source})
    stored, clashes = save_verdicts(store, names, given, replace_surrogates(table.name))
    judged = zip(names, given, strict=True)
    _warn_of_unseen(
        store, [n.id for n, verdict in judged if n.is_account and verdict.label is not None]
    )
    _announce(stored, clashes, len(rows))
    return stored


def read_verdict(word: str, is_account: bool) -> bool | None:
    """Read one label as a file's would be read. None withdraws."""
    if (word := word.strip().lower()) in _WITHDRAWING:
        return None
    if is_account and word in _ACCOUNT_LABELS:
        return _ACCOUNT_LABELS[word]
    with suppress(FraudlangError):
        if (meaning := read_labels([word])[0]) is not None:
            return meaning
    usual = "banned, trusted" if is_account else "fraud, legitimate"
    raise FraudlangError(f"the `label` {word[:40]!r} is no verdict. Write {usual} or withdrawn")


def _read_verdicts(
    typed: list[str], cells: dict[str, list[str]], fraud: Sequence[str], column: str
) -> list[bool | None]:
    """Read labels, of which `banned` and `trusted` are for accounts alone."""
    standings = {
        row: _ACCOUNT_LABELS[word]
        for row, cell in enumerate(typed)
        if (word := cell.strip().lower()) in _ACCOUNT_LABELS and cells["account"][row].strip()
    }
    others = ["" if row in standings else cell for row, cell in enumerate(typed)]
    labels = read_labels(typed if fraud else others, fraud, column=column)
    for row, standing in standings.items():
        record = cells["id"][row].strip() or cells["key"][row].strip()
        if record and labels[row] != standing:  # with --fraud, it may be the user's own label
            raise FraudlangError(
                f"{typed[row].strip()!r} is for an account, but its row names the record "
                f"{record[:60]!r} too. Leave the id and key blank to judge the account "
                f"{cells['account'][row][:60]!r}, or write fraud or legitimate to judge the "
                "record. Nothing was stored."
            )
        labels[row] = standing
    return labels


def _warn_of_unseen(store: Store, accounts: list[str]) -> None:
    if not accounts:
        return
    with store.begin() as connection:
        unseen = unseen_accounts(connection, list(dict.fromkeys(accounts)))
    if unseen:
        log.warning(
            "Warning: accounts with no stored event or scored row: %s, such as %s. Their verdicts "
            "are stored, and count for records that are scored with --account.",
            *(f"{len(unseen):,}", ", ".join(repr(name[:40]) for name in unseen[:5])),
        )


def _choose_columns(
    table: Table, id: str | None, account: str | None, label: str | None, withdraw: bool
) -> dict[str, str]:
    """Find the column for each part of a verdict."""
    columns = {"account": required_column(table, "account", account)} if account else {}
    id = find_column(table.columns, "id", id) or match_column(table.columns, "row_id")
    if id or not (account or first_column(table.columns, _USUAL_NAMES["account"])):
        columns["id"] = required_column(table, "id", id)
    if not withdraw:
        columns["label"] = required_column(table, "label", label)
    for role, names in _USUAL_NAMES.items():
        found = (match_column(table.columns, name) for name in names)
        if name := next((name for name in found if name and name not in columns.values()), None):
            columns.setdefault(role, name)
    others = [name for name in table.columns if name not in columns.values()]
    # In an export of records, as opposed to a file of verdicts, that is when the record was made.
    is_plain_time = columns.get("time", "").lower() in ("time", "timestamp")
    is_export = "score" in others or not {"reviewer", "reason", "note"} & columns.keys()
    if others and is_plain_time and is_export:
        others.append(columns.pop("time"))
    if others:
        log.info("Columns that are not stored: %s.", listed_columns(others, 10))
    return columns


def _read_times(column: str, cells: list[str]) -> list[float | None]:
    """Read when verdicts were given, as Unix time. A blank or future time is None."""
    if not any(map(str.strip, cells)):
        return [None] * len(cells)
    form = ColumnFormat.infer(column, cells)
    form = form if form.kind == "number" else ColumnFormat(column, "date", day_first=form.day_first)
    times, unreadable = form.read(cells)
    if form.kind == "number":  # a small one is Excel's count of days
        times = np.fmax(times, ColumnFormat(column, "date").numbers(cells))
    times = np.where(times > 1e11, times / 1000, times)  # Unix time in milliseconds
    if (unreadable := unreadable | (times < 6.3e8)).any():
        raise FraudlangError(
            f"Column {column!r} has {cells[unreadable.argmax()][:40]!r} for the time of a verdict. "
            "Write it as in 2024-12-31 23:59, or rename the column. Nothing was stored."
        )
    # One in the future would make every correction stale until then.
    now = datetime.now(UTC).timestamp()
    return [round(time, 3) if time <= now else None for time in times.tolist()]


def _refuse_other_sources(store: Store, named: set[str]) -> None:
    """Refuse a file whose column `source` names other stored sources than --source.

    A value that names no stored source is let through: the column then means something else.
    """
    with store.begin() as connection:
        if others := sorted(named & set(all_sources(connection))):
            raise FraudlangError(
                f"The file has verdicts on the source {others[0]!r}. Leave out --source, or the "
                "column `source`. Nothing was stored."
            )


def _name(asked: str | None, source: str, id: str, key: str, account: str) -> Name:
    """Name what a row judges: its record, or its account if it has neither an id nor a key."""
    if account.strip() and not (id.strip() or key.strip()):
        return Name(None, account.strip()[:LONGEST_ID], is_account=True)
    return Name(asked or source or None, id, *read_version(key))


def read_version(cell: str) -> tuple[str | None, int | None]:
    """Read a cell as an event's key or a table row's content hash. Anything else is neither."""
    if (row := re.fullmatch(r"row:(-?\d{1,19})", cell)) and abs(int(row[1])) < 2**63:
        return None, int(row[1])
    try:
        return str(uuid.UUID(cell)), None
    except ValueError:
        return None, None


def _announce(stored: Stored, clashes: list[Clash], count: int) -> None:
    if stored.unknown:
        shown = ", ".join(repr(id[:40]) for id in stored.unknown[:5])
        message = f"Ids or keys that name nothing stored: {len(stored.unknown):,}, as for {shown}."
        if len(stored.unknown) == count:
            raise FraudlangError(f"{message} Score the records first, or check their source.")
        log.warning("Warning: %s", message)
    for id, winner, loser, kind, is_account in clashes[:_MOST_NAMED]:
        outcome = {
            "overridden": "{0} overrides {1}",
            "stale": "{1} is stale, and only logged: the later {0} stands",
            "edited": "{0} withdraws {1} on an earlier version",
        }[kind]
        outcome = outcome.format(_describe(winner, is_account), _describe(loser, is_account))
        log.warning("Warning: for %s %r, %s.", "account" if is_account else "id", id[:60], outcome)
    if len(clashes) > _MOST_NAMED:
        log.warning(f"And {len(clashes) - _MOST_NAMED:,} more: see the view verdict_history.")
    log.info("Verdicts: {:,} new, {:,} changed, {:,} as they were.".format(*stored))


def _describe(verdict: Verdict, is_account: bool) -> str:
    bad, good = ("ban", "trust") if is_account else ("fraud", "legitimate")
    what = {True: bad, False: good, None: "withdrawal"}[verdict.label]
    when = f"{datetime.fromtimestamp(verdict.time, UTC):%F %R} UTC" if verdict.time else None
    details = ", ".join(filter(None, (verdict.reviewer and verdict.reviewer[:60], when)))
    return f"{what} ({details})" if details else what
