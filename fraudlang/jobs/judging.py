"""Store the verdicts that come from the site and the API, and undo them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from fraudlang.errors import FraudlangError
from fraudlang.store import claims
from fraudlang.store.connection import Store
from fraudlang.store.judged import catch_up
from fraudlang.store.matching import Name
from fraudlang.store.verdict_log import SITE, UNDO, save_act, standing_entries, take_act
from fraudlang.store.verdicts import Verdict, add_verdicts, lock_and_find

Entry = dict[str, Any]  # of the log: number, label, reviewer, reason, note, given_at


class UnknownRecord(FraudlangError):
    """A record that was never stored, or has been forgotten."""


class Conflict(FraudlangError):
    """Somebody else decided first. `conflicts` has each such record, with its `verdict`."""

    def __init__(self, conflicts: list[dict[str, Any]]) -> None:
        super().__init__("Somebody else decided first, so nothing was stored.")
        self.conflicts = conflicts


class Undone(NamedTuple):
    restored: list[Name]
    kept: list[tuple[Name, str | None]]  # with who has judged each since


def judge(
    store: Store, names: Sequence[Name], seen: Sequence[int | None], verdict: Verdict
) -> list[Entry | None]:
    """Give one verdict on records or accounts, as one act that `undo` takes back.

    `seen` has the number of the verdict that the reviewer saw on each. If another stands by now,
    nothing is stored and `Conflict` is raised. Sending the same again changes nothing. It returns
    the entry that stands for each.
    """
    reviewer = str(verdict.reviewer)
    with store.begin() as connection:
        found = _find_all(connection, names)
        subjects = [row.subject for rows in found for row in rows]
        before = standing_entries(connection, subjects)
        if conflicts := [
            {"source": row.source, "id": row.id, "key": row.key, "verdict": before[row.subject]}
            for rows, number in zip(found, seen, strict=True)
            for row in rows
            if is_unseen(entry := before.get(row.subject), number) and not _is_retry(entry, verdict)
        ]:
            raise Conflict(conflicts)
        add_verdicts(connection, names, found, [verdict] * len(names), SITE)
        after = standing_entries(connection, subjects)
        if added := {
            entry["number"]: before.get(subject, {}).get("number")
            for subject, entry in after.items()
            if entry != before.get(subject)
        }:
            save_act(connection, reviewer, added)
        claims.release(connection, reviewer, subjects)
    return [after.get(rows[0].subject) for rows in found]


def undo(store: Store, reviewer: str, act: int) -> Undone:
    """Restore what stood before an act, wherever nobody has judged since. A retry does nothing."""
    with store.begin() as connection:
        connection.exec_driver_sql("select lock_records()")
        rows = take_act(connection, reviewer, act)
        if undone := [row for row in rows if row.stands]:
            names = list(map(_name_of, undone))
            earlier = [
                Verdict(None, reviewer, "undone")
                if row.label is None
                else Verdict(row.label, row.reviewer, row.reason, row.note)
                for row in undone
            ]
            add_verdicts(connection, names, lock_and_find(connection, names), earlier, UNDO)
        # Claim the record again, before the queue hands it to a colleague.
        if len(rows) == len(undone) == 1 and undone[0].key:
            claims.lock_claims(connection)
            claims.claim(connection, reviewer, undone[0].subject)
    kept = [(_name_of(row), row.last_reviewer) for row in rows if not row.stands]
    return Undone(list(map(_name_of, undone)), kept)


def accept(
    store: Store, names: Sequence[Name], verdicts: Sequence[Verdict]
) -> list[tuple[str, Row]]:
    """Store all of a caller's verdicts or none. Return each one's outcome and record."""
    with store.begin() as connection:
        found = _find_all(connection, names)
        outcomes, _ = add_verdicts(connection, names, found, verdicts, "api")
    return [(outcome, rows[0]) for outcome, rows in zip(outcomes, found, strict=True)]


def index_verdicts(store: Store) -> None:
    """Update the index of verdicts that ties are read from. Scoring waits only if it is behind."""
    with store.begin() as connection:
        if connection.exec_driver_sql("select exists (select from unindexed)").scalar():
            connection.exec_driver_sql("select lock_records()")
            catch_up(connection)


def is_unseen(entry: Entry | None, seen: int | None) -> bool:
    """Whether a verdict stands, and is not the one that the reviewer saw."""
    return entry is not None and entry["label"] is not None and entry["number"] != seen


def refuse_unknown(names: Sequence[Name], found: Sequence[Sequence[Row]]) -> None:
    for name, rows in zip(names, found, strict=True):
        if not rows:
            place = f" in the source {name.source[:60]!r}" if name.source else ""
            version = " and that key" if name.key or name.content else ""
            raise UnknownRecord(
                f"No record has the id {name.id[:60]!r}{version}{place}. Nothing was stored."
            )


def _find_all(connection: Connection, names: Sequence[Name]) -> list[list[Row]]:
    refuse_unknown(names, found := lock_and_find(connection, names))
    return found


def _is_retry(entry: Entry | None, verdict: Verdict) -> bool:
    sent = verdict.reviewer, verdict.label
    return entry is not None and (entry["reviewer"], entry["label"]) == sent


def _name_of(row: Row) -> Name:
    return (
        Name(row.source, row.id, row.key) if row.key else Name(None, row.account, is_account=True)
    )
