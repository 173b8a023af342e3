"""Find the stored records that verdicts name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Row

from fraudlang.errors import FraudlangError
from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID, account_subject
from fraudlang.store.row_unpacking import unpack_named

_CANDIDATES = """
    select g.number, v.source, v.id, v.key::text, v.subject::text, v.is_text, v.has_own_id,
        v.moment, v.last_run, v.scored_run,
        (select label from file_labels f where (f.subject, f.source) = (v.subject, v.source))
            as file_label,
        count(*) over (partition by g.number) > 1 and exists (
            select from waiting w where (w.subject, w.source) = (v.subject, v.source) offset 0
        ) as waits,
        -- A spreadsheet may have spoilt the id, so it is doubted only if it names another event.
        v.id <> g.id and exists (select from versions_of(g.id, v.source, {packed}) offset 0)
            as has_other_id
    from unnest(%s::text[], %s::text[], %s::uuid[], %s::bigint[], %s::float8[])
        with ordinality given (source, id, key, content, time, number),
    lateral (
        -- A verdict that is stored again means the record that it meant, whoever has the id now.
        select source, id, content, number, coalesce(key, (
            select min(key::text)::uuid from verdicts
            where given.time is not null and record_id = id and given_at = to_timestamp(given.time)
                and coalesce(source = given.source, true)
            having count(distinct key) = 1
        )) as key
        offset 0
    ) g,
    lateral (
        select event_id as id, source, event_key as key, subject, true as is_text,
            has_own_id, moment, last_run, last_run as scored_run
        from event_versions where event_key = g.key
        union all
        select g.id, * from versions_of(g.id, g.source, {packed}) own
        where g.key is null and g.content is null
            or not is_text and (own.key = g.key or content_of(own.key) = g.content)
        offset 0
    ) v
"""


class Name(NamedTuple):
    """How a verdict names its record. A key, or a table row's content, names one version."""

    source: str | None
    id: str
    key: str | None = None
    content: int | None = None
    is_account: bool = False  # and then `id` is its name
    time: float | None = None  # of the verdict


@dataclass
class _Account:
    """An account, in the form of a record."""

    id: str
    subject: str
    source = key = is_text = moment = file_label = None
    has_own_id = False


def find_records(
    connection: Connection, names: Sequence[Name], *, unpack: bool = False
) -> list[list[Any]]:
    """Find what each name stands for: nothing, one record, or the text and the row of one.

    With `unpack`, table rows that have these ids are first moved out of their packs.
    """
    found = _candidates(connection, names, unpack)
    # Other programs keep the apostrophe with which our CSV files guard a cell such as =1.
    if guarded := {
        place: name._replace(source=name.source and _unguarded(name.source), id=_unguarded(name.id))
        for place, name in enumerate(names)
        if not found[place] and "'" in name.id[:1] + (name.source or "")[:1]
    }:
        again = _candidates(connection, [*guarded.values()], unpack)
        for place, rows in zip(guarded, again, strict=True):
            found[place] = rows
    return [
        [_Account(name.id, str(UUID(bytes=account_subject(name.id))))]
        if name.is_account
        else _chosen(rows)
        for name, rows in zip(names, found, strict=True)
    ]


def _unguarded(cell: str) -> str:
    return re.sub("^'(?=[-=+@])", "", cell)


def _candidates(connection: Connection, names: Sequence[Name], unpack: bool) -> list[list[Row]]:
    cells = (
        (n.source and storable(n.source), storable(n.id[:LONGEST_ID]), *n[2:4], n.time)
        for n in names
    )
    found: list[list[Row]] = [[] for _ in names]
    values = tuple(map(list, zip(*cells, strict=True)))
    if unpack:
        unpack_named(connection, *values[:2])
    for row in connection.exec_driver_sql(_CANDIDATES.format(packed=not unpack), values):
        found[row.number - 1].append(row)
    return found


def _chosen(candidates: list[Row]) -> list[Row]:
    """An id names the version that was scored last, unless an earlier one is still waiting."""
    if any(row.has_other_id for row in candidates):
        raise _doubt(
            "The key of the id {} of {} is in a row with another event's id. Correct that row, or "
            "leave its id blank.",
            candidates,
        )
    if len(candidates) < 2:
        return candidates

    def recency(row: Row) -> tuple[int, int]:
        return row.scored_run or 0, row.last_run

    latest: dict[tuple[str, bool], tuple[int, int]] = defaultdict(lambda: (0, 0))
    for row in candidates:
        latest[row.source, row.is_text] = max(latest[row.source, row.is_text], recency(row))
    meant = [
        row
        for row in sorted(candidates, key=recency)
        if row.waits or not row.has_own_id or recency(row) == latest[row.source, row.is_text]
    ]
    subjects = list({row.subject: row for row in meant}.values())
    if len({row.source for row in subjects}) > 1:
        message = "The id {} is in several sources: {}. Add a column `source`, or give --source."
        raise _doubt(message, meant)
    if len({row.is_text for row in subjects}) < len(subjects):
        raise _doubt(
            "The id {} of {} is a row number, or names several records. Add the column `key`, "
            "as `fraudlang sql queue` has it.",
            meant,
        )
    return subjects


def _doubt(message: str, rows: Sequence[Row]) -> FraudlangError:
    sources = ", ".join(map(repr, sorted({row.source for row in rows})[:10]))
    return FraudlangError(f"{message.format(repr(rows[0].id[:60]), sources)} Nothing was stored.")
