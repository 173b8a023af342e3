"""One record's whole story: its versions, and the decisions and verdicts on each."""

from typing import Any

from sqlalchemy import Connection

from fraudlang.evaluation.calibration import log_odds
from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.sources import choose_source
from fraudlang.store.style_matches import link_of

_VERSIONS = """
    select source, %(id)s as id, key::text, v.subject::text, is_text,
        coalesce(e.account, s.account) as account, as_time(v.moment) as time, description,
        coalesce(e.fields, s.fields) as fields
    from (
        select source, key, subject, is_text, moment, max(last_run) as last_run
        from versions_of(%(id)s, null) group by 1, 2, 3, 4, 5
    ) v
    left join lateral (
        select account, description, fields from event_versions where event_key = v.key offset 0
    ) e on true
    left join lateral (
        select account, fields from scores join sources using (source_id)
        where (source, record_id, key) = (v.source, %(id)s, v.key)
        order by fields is null limit 1
    ) s on true
    order by v.last_run
"""
_DECISIONS = """
    select decided_at, model, score, risk, action, reasons, threshold, block_threshold, (
        select coalesce(jsonb_agg(to_jsonb(term)), '[]') from terms_of(account_terms, terms) term
    ) as terms
    from decisions where (source, id, key) = (%(source)s, %(id)s, %(key)s::uuid)
        and (first_id is null or %(id)s between first_id and last_id)
    order by decided_at
"""
_EVIDENCE = """
    with own as materialized (
        select s.*, model
        from sources o, scores_of(o.source_id, %(id)s) s join models using (model_id)
        where (source, key, model) = (%(source)s, %(key)s::uuid, %(model)s)
            and abs(score - %(score)s) <= 1e-6 * least(score, 1 - score) + 1e-15
    )
    select 'bias' as kind, null as detail, bias as contribution from own where bias is not null
    union all
    select 'sentence', sentence, amounts[sentence_number]
    from own join event_versions e on event_key = key
    join parses p on p.parse_key = parse_key(e.text_hash, own.parser),
    unpack_floats(sentence_contributions, 8) amounts, sentences_of(p, cleaned_text(e))
    where amounts is not null
    union all
    select 'column', name, column_contributions[number]
    from own join models using (model),
    jsonb_array_elements_text(settings #> '{columns,features}')
        with ordinality own_column (name, number)
    where score is not null
    union all
    select 'column', format('%%s is %%s', feature, coalesce(
        trim_scale(round(number::numeric, case when abs(number) < 1 then 6 else 2 end))::text,
        value, 'missing'
    )), contribution
    from own, reasons_of(model, contributions, feature_values) where not is_text
"""
_VERDICTS = """
    select label, reviewer, reason, note, given_at, account, verdict_id in (
        select verdict_id from standing_verdicts
    ) as stands
    from verdicts where subject = %(subject)s::uuid or account = %(account)s order by verdict_id
"""


def find_case(connection: Connection, id: str, source: str | None) -> list[dict[str, Any]]:
    """Fetch every version of a record, the oldest first."""

    def rows(query: str, values: dict[str, Any]) -> list[dict[str, Any]]:
        return list(map(dict, connection.exec_driver_sql(query, values).mappings()))

    versions = rows(_VERSIONS, {"id": storable(id[:LONGEST_ID])})
    chosen = choose_source(id, {own["source"] for own in versions}, source)
    versions = [own for own in versions if own["source"] == chosen]
    for own in versions:
        values = {name: own[name] for name in ("source", "id", "key", "account")}
        own["verdicts"] = rows(_VERDICTS, values | {"subject": own.pop("subject")})
        own["link"] = link_of(connection, "event_key", own["key"])
        own["decisions"] = rows(_DECISIONS, values)
        for decision in own["decisions"]:
            made = {name: decision[name] for name in ("model", "score")}
            decision["evidence"] = rows(_EVIDENCE, values | made) or _whole(decision["score"])
    return versions


def _whole(score: float | None) -> list[dict[str, Any]]:
    """Only a model's latest score has its parts stored, and they must not explain another."""
    if score is None:
        return []
    detail = "The model's score, whose parts were replaced when the record was scored again"
    return [{"kind": "score", "detail": detail, "contribution": float(log_odds(score))}]
