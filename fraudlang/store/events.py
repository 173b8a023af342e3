"""Look up stored events, and keep the labels that training files give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from fraudlang.store.copying import storable, upsert
from fraudlang.store.identity import LONGEST_ID, EventIdentity
from fraudlang.store.queue import trim_subjects
from fraudlang.store.runs import Run
from fraudlang.store.sources import choose_source
from fraudlang.store.suggestions import IS_MODELS_OWN, Scope, save_unlabelled
from fraudlang.store.unindexed import reindex

# Of the versions that share a subject, the one that was read with the model's own text columns.
_LABELLED = f"""
    with labelled as materialized (
        select distinct on (subject) subject, e.label, file_label is null as is_chosen
        from event_history e left join file_labels f using (subject, source)
        join sources o using (source)
        where source = any(%(sources)s) and e.label is not null and text_hash is not null and case
            when %(runs)s::bigint[] is null
                then event_key in (
                    select event_key from labelled_events where source = any(%(sources)s)
                )
            when verdict is not null then f.runs && %(runs)s::bigint[] or {IS_MODELS_OWN}
            else f.runs && %(runs)s::bigint[] and not exists (
                select from later_versions(e.event_key) later
                join standing_verdicts v using (subject)
                where later.subject <> e.subject and v.label is not null
                    and (o.is_named or same_wording(e.event_key, later.event_key))
                offset 0
            )
        end
        order by subject, file_label is null, last_run desc
    ), versions as (
        select e.*, l.label, is_chosen, columns, rank() over (
            partition by subject
            order by columns -> 'text' is not distinct from to_jsonb(%(text)s) desc, last_run desc
        ) as place
        from labelled l join event_versions e using (subject) left join runs on run_id = last_run
        where e.source = any(%(sources)s)
    )
    select distinct on (subject, event_id) source, event_id, description, fields, columns, label,
        moment, event_key::text as key, seen.*, not is_chosen as is_filed,
        exists (select from suggestions where subject = v.subject) as was_suggested,
        exists (select from unlabelled_rows where subject = v.subject) as was_unlabelled
    from versions v left join lateral (
        select case when is_chosen then score end as score, is_chosen and flagged as flagged, status
        from event_versions e, scores_of_event(source, event_id, event_key)
        where e.subject = v.subject order by scored_at, score limit 1
    ) seen on true
    where place = 1 order by subject, event_id, event_key
"""


def save_file_labels(
    connection: Connection,
    run: Run,
    identities: Sequence[EventIdentity],
    labels: Sequence[bool | None],
) -> None:
    pairs = list(zip(identities, labels, strict=True))
    save_unlabelled(connection, run, [own for own, label in pairs if label is None])
    given = {own.subject: label for own, label in pairs if label is not None}
    columns: dict[str, Any] = {
        "subject": [*given],
        "source": run.source,
        "label": [*given.values()],
    }
    columns["runs"] = np.full((len(given), 1), run.id)
    update = "label = excluded.label, runs = stored.runs || excluded.runs"
    upsert(connection, "file_labels", columns, "subject, source", update)
    reindex(connection, given)
    trim_subjects(connection, [subject.hex() for subject in given])


def find_events(connection: Connection, id: str, source: str | None, model: str) -> Sequence[Row]:
    """Find the current events with this id, as the model read them. A file may hold an id twice."""
    rows = connection.exec_driver_sql(
        """
        select * from (
            select e.source, description, e.fields, columns, stored_at, rank() over (
                partition by e.source, branch
                order by current.last_run desc, s.last_run desc nulls last, e.last_run desc
            ) as place
            from (select * from event_versions where event_id = %(id)s offset 0) e
            left join lateral (
                select last_run from scores_of_event(source, event_id, event_key)
                join models using (model_id) where model = %(model)s
            ) s on true
            left join runs on run_id = coalesce(s.last_run, e.last_run), lateral (
                select max(last_run) as last_run from event_versions
                where subject = e.subject and source = e.source
            ) current
        ) versions
        where place = 1 order by stored_at, description
        """,
        {"id": storable(id[:LONGEST_ID]), "model": model},
    ).all()
    chosen = choose_source(id, {row.source for row in rows}, source)
    return [row for row in rows if row.source == chosen]


def labelled_events(connection: Connection, scope: Scope, text: Sequence[str]) -> Sequence[Row]:
    """Fetch each labelled event once. One that a reviewer chose has the score that they saw."""
    return connection.exec_driver_sql(_LABELLED, scope._asdict() | {"text": list(text)}).all()


def unjudged_scores(connection: Connection, sources: list[str]) -> Sequence[Row]:
    """Fetch the score and the flag of each scored event that has no label."""
    return connection.exec_driver_sql(
        "select distinct on (subject) score, flagged_then as flagged from record_score_history "
        "where is_text and source = any(%s) and label is null and score is not null "
        "order by subject, last_run desc",
        (sources,),
    ).all()


def labelled_sources(connection: Connection) -> dict[str, dict[str, Any] | None]:
    """Find the sources with labelled events, each with the settings of its last text model."""
    rows = connection.exec_driver_sql(
        """
        select source, (
            select settings from distinct_runs r join models using (model)
            where r.source = l.source and settings ->> 'kind' = 'text'
            order by run_id desc limit 1
        )
        from (select distinct source from labelled_events) l order by 1
        """
    )
    return dict(map(tuple, rows))
