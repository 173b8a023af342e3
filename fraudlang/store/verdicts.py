"""Store analysts' verdicts, and read labelled events back for training."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.events import Event
from fraudlang.progress import log
from fraudlang.store.connection import vacuum
from fraudlang.store.copying import LONGEST_ID, storable
from fraudlang.store.queue import trim_queue


class Verdict(NamedTuple):
    source: str | None
    id: str
    key: str | None  # names one version of a text event, whatever the rest says
    content: int | None  # names one version of the table row with this id
    label: bool


class Stored(NamedTuple):
    new: int
    changed: int
    unchanged: int
    unknown: list[str]  # ids


_VACUUM_FROM = 5_000  # verdicts

# An export guards a cell such as =1 with an apostrophe, so each name is tried without one too.
# `offset 0` keeps each step to an index probe: the planner cannot tell how few rows will match.
_MATCH = """
    create temporary table matched on commit drop as
    with given as (
        select distinct number, label, key, content, name as id, source,
            array[id, regexp_replace(id, '^''(?=[-=+@])', '')] as ids,
            array[source, regexp_replace(source, '^''(?=[-=+@])', '')] as sources
        from unnest(%s::text[], %s::text[], %s::uuid[], %s::bigint[], %s::boolean[])
            with ordinality given (source, id, key, content, label, number),
            unnest(array[id, regexp_replace(id, '^''(?=[-=+@])', '')]) name
    )
    select g.number, g.label, same.source, same.event_id, same.event_key,
        null::bigint as content, same.label as earlier, named.lineage,
        hashtextextended(named.description, 0) as wording,
        same.event_key = named.event_key as is_named,
        -- A spreadsheet may have spoilt the id, so it is doubted only if it names another event.
        case when g.key is not null and not same.event_id = any(g.ids) then (
            select event_id from event_versions
            where event_id = g.id and source = same.source limit 1
        ) end as other_id
    from given g, lateral (
        select event_key, lineage, description from event_versions where event_key = g.key
        union all
        -- An id names the version that the queue shows: the one scored last, or else the latest.
        select event_key, lineage, description from (
            select e.*, rank() over (partition by lineage order by (
                select max(last_run) from scores where event_key = e.event_key
            ) desc nulls last, last_run desc) as age
            from event_versions e where event_id = g.id and g.key is null offset 0
        ) e
        where age = 1 and (g.source is null or source = any(g.sources))
    ) named, lateral (
        select * from event_versions
        where lineage = named.lineage and description = named.description offset 0
    ) same
    union
    select g.number, g.label, s.source, r.row_id, null, r.content, (
        select label from current_verdicts v
        where (v.source, v.event_id, v.content) = (s.source, g.id, r.content)
    ), null, null, true, null
    from given g join row_sets s on g.source is null or s.source = any(g.sources), lateral (
        select row_id, content from scored_rows where set_id = s.set_id and row_id = g.id offset 0
    ) r
    where g.key is null and coalesce(r.content = g.content, exists (
        select from latest_row_scores l
        where (l.set_id, l.row_id, l.content) = (s.set_id, r.row_id, r.content) offset 0
    ));
    analyze matched
"""
_RECORD = """
    insert into verdicts (source, event_id, event_key, label, origin, given_at)
    select source, event_id, event_key, label, 'training file', stored_at from event_versions e
    where label is not null and event_key in (
        select event_key from matched where is_named and number not in (
            select number from matched join verdicts using (event_key)
        )
    );
    insert into verdicts (source, event_id, event_key, content, label, origin)
    select distinct source, event_id, event_key, content, label, %(origin)s
    from matched where is_named and label is distinct from earlier;
    update event_versions e set label = m.label
    from matched m where m.event_key = e.event_key and m.label is distinct from m.earlier
"""


def save_verdicts(store: Engine, verdicts: Sequence[Verdict], origin: str) -> Stored:
    """All or none are stored, apart from those that name nothing."""
    cells = [
        (v.source and storable(v.source), storable(v.id[:LONGEST_ID]), *v[2:]) for v in verdicts
    ]
    with store.begin() as connection:
        connection.exec_driver_sql("lock table verdicts in share row exclusive mode")
        connection.exec_driver_sql(_MATCH, tuple(map(list, zip(*cells, strict=True))))
        _refuse_doubt(connection)
        rows = connection.exec_driver_sql(
            "select number, bool_and(earlier = label) from matched group by 1"
        )
        as_before = {row[0]: row[1] for row in rows}
        connection.exec_driver_sql(_RECORD, {"origin": origin})
        judged = "select uuid_send(lineage) from matched where lineage is not null"
        trim_queue(connection, map(bytes, connection.exec_driver_sql(judged).scalars()))
    if len(as_before) >= _VACUUM_FROM:  # or the next query would step over all that left the queue
        vacuum(store, "scores")
    unknown = [v.id for number, v in enumerate(verdicts, 1) if number not in as_before]
    counts = Counter(as_before.values())
    return Stored(counts[None], counts[False], counts[True], unknown)


def _refuse_doubt(connection: Connection) -> None:
    for query, message in (
        (
            "group by number having count(distinct source) > 1",
            "The id {} is in several sources: {}. Add a column `source`, or give --source.",
        ),
        (
            "group by number having count(distinct (lineage, wording, content)) > 1",
            "The id {} of {} is a row number, or names several rows. Save the verdicts from "
            "`fraudlang report`, which has a `key` for each. For text, `event_key` does too.",
        ),
        (
            "where other_id is not null group by number",
            "The key of the id {} of {} is in a row with another event's id. Correct that row, "
            "or leave its id blank.",
        ),
        (
            "group by source, event_id, event_key, content having count(distinct label) > 1",
            "The file gives the id {} of {} both verdicts. Keep one.",
        ),
    ):
        names = "quote_literal(min(event_id)), string_agg(distinct quote_literal(source), ', ')"
        if found := connection.exec_driver_sql(f"select {names} from matched {query}").first():
            raise FraudlangError(f"{message.format(*found)} Nothing was stored.")


def labelled_events(store: Engine, source: str | None) -> tuple[list[Event], list[bool | None]]:
    with store.connect() as connection:
        rows = connection.exec_driver_sql(
            "select event_id, description, fields, label, source from labelled_events "
            "where source = coalesce(%s, source) order by event_key",
            (source,),
        ).all()
    events = [Event(id, True, description, fields, None) for id, description, fields, *_ in rows]
    if counts := Counter(row.source for row in rows).most_common():
        listed = ", ".join(f"{name!r} ({count:,})" for name, count in counts[:10])
        log.info("Labelled events from: %s.", listed + ", and more" * (len(counts) > 10))
    return events, [row.label for row in rows]


def latest_columns(store: Engine, source: str | None) -> dict[str, Any] | None:
    """The columns of the text model that last ran on labelled events."""
    with store.connect() as connection:
        return connection.exec_driver_sql(
            "select settings -> 'columns' from runs join models using (model) "
            "where settings ->> 'kind' = 'text' and source = coalesce(%s, source) "
            "and source in (select source from event_versions where label is not null) "
            "order by run_id desc limit 1",
            (source,),
        ).scalar()
