"""The stored events in order of time, each once however many exports hold it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, CursorResult, Row

from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.sources import check_source, choose_source

_TIME = "coalesce(as_time(moment), stored_at)"  # which has an index
_ROWS = f"""
    select event_key, subject, {_TIME} as time,
        subject in (select subject from file_labels) as is_training
    from event_versions own where text_hash is not null and {{in_source}}
"""
# Of a subject's rows, that with its latest own time counts, or else its first arrival.
# Written with `=`, the planner would expect few rows to pass, and so read them all.
_COUNTS = """not exists (
    select from (
        select event_key from event_versions where subject = e.subject and text_hash is not null
        order by as_time(moment) desc nulls last, stored_at, event_key limit 1
    ) first where first.event_key <> e.event_key offset 0
)"""
# `newest` is sorted before it is checked, so that only as many rows are checked as are taken.
_TIMELINE = f"""
    with timeline as not materialized (
        select subject, time, is_training from ({_ROWS}) e where {_COUNTS}
    ), newest as not materialized (
        select subject, time, is_training from (
            select * from ({_ROWS}) own where time > %(since)s order by time desc, subject offset 0
        ) e where {_COUNTS}
    )
"""
_OF_SOURCE = (
    "select subject from event_versions where source = %(source)s and text_hash is not null"
)
_SMALL_SOURCE = 50_000  # events, which are quicker to list than to look for among all others
# The latest export of each chosen subject. `is_current` is false once an edit has replaced it.
_EVENTS = """
    select subject::text, time, e.*, s.score, s.flagged
    from ({chosen}) chosen, lateral (
        select event_id as id, source, event_key, text_hash, parser,
            left(text, %(characters)s) as text,
            coalesce(label, (select bool_or(label) from file_labels where subject = h.subject))
                as label,
            not exists (
                select from later_versions(h.event_key) later where later.subject <> h.subject
            ) as is_current
        from event_history h where subject = chosen.subject and text_hash is not null
        order by source = %(source)s desc, is_current desc, last_run desc, event_key limit 1
    ) e
    left join lateral (
        select score, flagged from record_score_history
        where (source, id, key) = (e.source, e.id, e.event_key)
        order by last_run desc limit 1
    ) s on true
    order by time desc, subject
"""


class Timeline:
    """Fetches events by time, each with the first `characters` of its cleaned text."""

    def __init__(self, connection: Connection, source: str | None, characters: int) -> None:
        if source is not None:
            check_source(connection, source)
        self._connection, self._settings = connection, {"source": source, "characters": characters}
        in_source = "true"
        if source is not None:
            query = f"{_OF_SOURCE} offset {_SMALL_SOURCE} limit 1"
            is_large = connection.exec_driver_sql(query, self._settings).first()
            in_source = f"subject = any(array({_OF_SOURCE}))"
            if is_large:
                in_source = f"exists ({_OF_SOURCE} and subject = own.subject offset 0)"
        self._with = _TIMELINE.format(in_source=in_source)

    def end(self) -> datetime | None:
        """Find the time of the latest event that is not from a training file."""
        return self._run(
            """
            -- A time in the future, such as a mistyped year, must not hide all the other events.
            select coalesce((
                select time from timeline where not is_training and time <= statement_timestamp()
                order by time desc limit 1
            ), (select now() from timeline where not is_training and time > now() limit 1))
            """
        ).scalar()

    def after(self, start: datetime, most: int) -> Sequence[Row]:
        """Fetch the latest events after `start`, other than those of training files."""
        return self._events(
            "select * from newest where not is_training limit %(most)s",
            since=start,
            most=most,
        )

    def before(self, start: datetime, near: timedelta, most: int) -> Sequence[Row]:
        """Sample earlier and training events, up to half of them from within `near` of `start`.

        So last week's new template is not lost among years of others.
        Subjects are hashes, so their order is as good as random.
        """
        return self._events(
            """
            select subject, time from (
                (
                    select subject, time, 1 as turn from timeline
                    where not is_training and time between %(start)s - %(near)s and %(start)s
                    order by subject limit %(most)s / 2
                ) union all (
                    select subject, time, 2 from timeline where time <= %(start)s
                    order by subject limit %(most)s
                ) union all (
                    select subject, time, 2 from timeline where subject = any(array(
                        select subject from file_labels order by subject limit 2 * %(most)s
                    ))
                )
            ) sampled group by subject, time order by min(turn), subject limit %(most)s
            """,
            start=start,
            near=near,
            most=most,
        )

    def has_more_than(self, count: int) -> bool:
        query = "select 1 from newest offset %(count)s limit 1"
        return bool(self._run(query, count=count).scalar())

    def latest_and_frauds(self, latest: int, frauds: int) -> Sequence[Row]:
        """Fetch the latest events, and the latest that are confirmed fraud."""
        return self._events(
            """
            (select * from newest limit %(latest)s)
            union (
                select * from timeline where subject = any(array(
                    select subject from standing_verdicts where label
                    union select subject from file_labels where label
                ))
                order by time desc, subject limit %(frauds)s
            )
            """,
            latest=latest,
            frauds=frauds,
        )

    def _events(self, chosen: str, **values: object) -> Sequence[Row]:
        return self._run(_EVENTS.format(chosen=chosen), **values).all()

    def _run(self, query: str, **values: object) -> CursorResult:
        values = self._settings | {"since": "-infinity"} | values
        return self._connection.exec_driver_sql(self._with + query, values)


def event_with_id(connection: Connection, id: str, source: str | None) -> Row:
    """Find the subject and the cleaned text of an id's latest version.

    `source` only settles which is meant, where sources have different events of that id.
    """
    rows = connection.exec_driver_sql(
        """
        select distinct on (source) source, subject::text, coalesce(cleaned_text(e), '') as text
        from (select * from event_versions where event_id = %s offset 0) e
        order by source, last_run desc, event_key
        """,
        (storable(id[:LONGEST_ID]),),
    ).all()
    if len({row.subject for row in rows}) == 1:
        return rows[0]
    chosen = choose_source(id, {row.source for row in rows}, source)
    return next(row for row in rows if row.source == chosen)


def longer_texts(connection: Connection, events: Sequence[Row], characters: int) -> list[str]:
    """Fetch more of these events' cleaned texts."""
    rows = connection.exec_driver_sql(
        "select left(cleaned_text(e), %s) from event_versions e "
        "where text_hash is not null and event_key = any(%s::uuid[])",
        (characters, [str(event.event_key) for event in events]),
    )
    return list(rows.scalars())
