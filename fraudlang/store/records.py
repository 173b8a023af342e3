"""Stored records of any kind, each with its latest score and the verdict that stands."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Row

from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID

STANDING_VERDICT = """
    select jsonb_build_object(
        'number', verdict_id, 'label', v.label, 'reviewer', reviewer, 'reason', reason,
        'note', note, 'given_at', given_at
    )
    from standing_verdicts standing join verdicts v using (verdict_id)
    where standing.subject = {subject}
"""
_SUBJECT = "coalesce(s.subject, e.subject)"
_RECORDS = f"""
    select g.source, g.id, g.key::text, {_SUBJECT}::text as subject, m.model, m.threshold,
        coalesce(m.settings ->> 'kind', 'text') as kind,
        coalesce(m.settings ->> 'method' = 'vote', false) as is_vote,
        s.score, coalesce(store_risk, score) as risk, today.flagged, reasons,
        action_of(today.flagged, is_blocked) as action, ruling is not null as is_ruled,
        coalesce(status, 'stored for training or linking') as status,
        coalesce(s.account, e.account) as account, as_time(coalesce(s.moment, e.moment)) as time,
        ({STANDING_VERDICT.format(subject=_SUBJECT)}) as verdict,
        coalesce(
            (select label from standing_verdicts where subject = {_SUBJECT}),
            (select label from file_labels where (subject, source) = (e.subject, g.source))
        ) as label,
        exists (
            select from later_versions(e.event_key) later where later.subject <> e.subject
        ) or exists (
            select from scores later
            where (later.source_id, later.record_id, later.is_text) = (o.source_id, g.id, false)
                and later.last_run > s.last_run and later.key <> s.key and not s.is_text
                and later.has_own_id and s.has_own_id offset 0
        ) as is_edited_since,
        substr(e.description, 1, %(characters)s) as text {{evidence}}
    from unnest(%(sources)s::text[], %(ids)s::text[], %(keys)s::uuid[], %(models)s::text[])
        with ordinality g (source, id, key, model, place)
    join sources o using (source)
    left join lateral (select * from event_versions where event_key = g.key offset 0) e
        on (e.source, e.event_id) = (g.source, g.id)
    left join lateral (
        select * from scores_of(o.source_id, g.id) where key = g.key
            and (g.model is null or model_id = (select model_id from models where model = g.model))
        order by last_run desc limit 1
    ) s on true
    left join models m using (model_id),
    is_flagged(ruling, coalesce(store_risk, score), m.threshold) today (flagged)
    where {_SUBJECT} is not null order by place
"""
# Runs of earlier releases have no header, and then the model's own order is the best there is.
_EVIDENCE = """,
    content_of(g.key) as content, s.has_own_id, bias, feature_values, s.parser, terms,
    coalesce(e.fields, s.fields) as fields, case when not is_text then contributions end
        as contributions,
    (select jsonb_agg(jsonb_build_array(kind, contribution)) from terms_of(account_terms, null))
        as account_terms,
    coalesce(
        (select columns -> 'header' from runs where run_id = coalesce(s.last_run, e.last_run)),
        m.settings #> '{columns,features}',
        (select jsonb_agg(feature order by number) from model_features where model = m.model)
    ) as header
"""
_VERSIONS = """
    select source, %(id)s as id, key::text, subject::text, is_text,
        bool_or(has_own_id) as has_own_id
    from versions_of(%(id)s, %(source)s) group by source, key, subject, is_text
    order by max(coalesce(scored_run, last_run)) desc, max(last_run) desc, key
"""


class Version(NamedTuple):
    """One version of a record. With no `model`, under the one that scored it last."""

    source: str
    id: str
    key: str
    model: str | None = None


def stored_records(
    connection: Connection, versions: Sequence[Version], characters: int, *, evidence: bool = False
) -> Sequence[Row]:
    """Fetch those of the versions that are stored, in order, with so many characters of text."""
    values = {
        "sources": [own.source for own in versions],
        "ids": [own.id for own in versions],
        "keys": [own.key for own in versions],
        "models": [own.model for own in versions],
        "characters": characters,
    }
    return connection.exec_driver_sql(_RECORDS.format(evidence=_EVIDENCE * evidence), values).all()


def versions_with_id(connection: Connection, id: str, source: str | None) -> Sequence[Row]:
    """List the versions of the records with an id, the latest first."""
    values = {"id": storable(id[:LONGEST_ID]), "source": source and storable(source)}
    return connection.exec_driver_sql(_VERSIONS, values).all()
