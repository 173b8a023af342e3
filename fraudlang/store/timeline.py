"""The stored events in order of time, each once however many exports hold it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Row

from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.record_times import TIME_OF_SUBJECT, latest_time
from fraudlang.store.sources import check_source, choose_source

_TIMELINE = f"""
    create temporary table timeline on commit drop as
    select subject, time, subject in (select subject from file_labels) as is_training from (
        select subject, {TIME_OF_SUBJECT} as time from event_versions where text_hash is not null
        group by subject having bool_or(coalesce(source = %(source)s, true))
    ) times
"""
# The latest export of each chosen subject. `is_current` is false once an edit has replaced it.
_EVENTS = """
    select subject::text, time, e.*, left(p.text, %(characters)s) as text, s.score, s.flagged
    from ({chosen}) chosen, lateral (
        select event_id as id, source, event_key, text_hash, parser,
            coalesce(label, (select bool_or(label) from file_labels where subject = h.subject))
                as label,
            not exists (
                select from event_versions later where later.lineage = h.lineage
                    and later.last_run > h.last_run and later.subject <> h.subject
            ) as is_current
        from event_history h where subject = chosen.subject and text_hash is not null
        order by source = %(source)s desc, is_current desc, last_run desc, event_key limit 1
    ) e
    left join lateral (
        select text from parses where (text_hash, parser) = (e.text_hash, e.parser) offset 0
    ) p on true
    left join lateral (
        select score, flagged from record_score_history where key = e.event_key and is_text
        order by last_run desc limit 1
    ) s on true
    where p.text is not null
    order by time desc, subject
"""


class Timeline:
    """Lasts for one transaction. Events come with the first `characters` of their cleaned text."""

    def __init__(self, connection: Connection, source: str | None, characters: int) -> None:
        if source is not None:
            check_source(connection, source)
        self._connection, self._settings = connection, {"source": source, "characters": characters}
        connection.exec_driver_sql("set local work_mem = '64MB'; " + _TIMELINE, self._settings)

    def end(self) -> datetime | None:
        """Find the time of the latest event that is not from a training file."""
        return latest_time(self._connection, "(select time from timeline where not is_training) t")

    def after(self, start: datetime, most: int) -> Sequence[Row]:
        """Fetch the latest events after `start`, other than those of training files."""
        return self._events(
            "select * from timeline where time > %(start)s and not is_training "
            "order by time desc, subject limit %(most)s",
            start=start,
            most=most,
        )

    def before(self, start: datetime, near: timedelta, most: int) -> Sequence[Row]:
        """Sample earlier and training events, up to half of them from within `near` of `start`.

        So last week's new template is not lost among years of others.
        Subjects are hashes, so their order is as good as random.
        """
        return self._events(
            """
            select * from timeline where (time <= %(start)s or is_training)
            order by subject in (
                select subject from timeline
                where not is_training and %(start)s - time between '0' and %(near)s
                order by subject limit %(most)s / 2
            ) desc, subject limit %(most)s
            """,
            start=start,
            near=near,
            most=most,
        )

    def latest_and_frauds(self, latest: int, frauds: int) -> Sequence[Row]:
        """Fetch the latest events, and the latest that are confirmed fraud."""
        return self._events(
            """
            (select * from timeline order by time desc, subject limit %(latest)s)
            union (
                select * from timeline where subject in (
                    select subject from standing_verdicts where label
                    union select subject from file_labels where label
                )
                order by time desc, subject limit %(frauds)s
            )
            """,
            latest=latest,
            frauds=frauds,
        )

    def count(self) -> int:
        return self._connection.exec_driver_sql("select count(*) from timeline").scalar_one()

    def _events(self, chosen: str, **values: object) -> Sequence[Row]:
        query = _EVENTS.format(chosen=chosen)
        return self._connection.exec_driver_sql(query, self._settings | values).all()


def event_with_id(connection: Connection, id: str, source: str | None) -> Row:
    """Find the subject and the cleaned text of an id's latest version.

    `source` only settles which is meant, where sources have different events of that id.
    """
    rows = connection.exec_driver_sql(
        """
        select distinct on (source) source, subject::text, coalesce(text, '') as text
        from (select * from event_versions where event_id = %s offset 0) e
        left join parses using (text_hash, parser)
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
        "select left(text, %s) from event_versions join parses using (text_hash, parser) "
        "where event_key = any(%s::uuid[])",
        (characters, [str(event.event_key) for event in events]),
    )
    return list(rows.scalars())
