-- The (relation, head, dependent) triples most typical of fraud.
-- Counts labelled events. Where there are none it counts flags, and `basis` says so.
-- Settings: source (default: all), min_events (default: 3), limit (default: 50).
with labelled as materialized (
    select label as fraud, 'labels' as basis, text, text_hash, parser from fraudlang.labelled_versions
    where text_hash is not null and event_key not in (select event_key from fraudlang.replaced_events)
        and coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
), verdicts as (
    table labelled
    union all
    select flagged, 'flags', text, text_hash, parser
    from fraudlang.events e join fraudlang.latest_scores using (event_key, source, event_id)
    where not exists (select from labelled) and text_hash is not null
        and coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
), totals as (
    select count(*) filter (where fraud) as frauds, count(*) filter (where not fraud) as others,
        min(basis) as basis
    from verdicts
), triples as (
    select relation, head, dependent,
        count(*) filter (where fraud) as fraud_events,
        count(*) filter (where not fraud) as other_events
    from verdicts v, lateral (
        select distinct relation, lower(head) as head, lower(dependent) as dependent
        from fraudlang.parses p, fraudlang.dependencies_of(p, v.text)
        where parse_key = fraudlang.parse_key(v.text_hash, v.parser) and relation not in ('root', 'punct')
    ) own
    group by relation, head, dependent
)
-- Adding one to each count keeps a triple seen a few times from ranking first.
select relation, head, dependent, fraud_events, other_events,
    ((fraud_events + 1.0) / (frauds + 2) / ((other_events + 1.0) / (others + 2)))::float
        as times_likelier,
    basis
from triples, totals
where fraud_events >= coalesce(nullif(current_setting('fraudlang.min_events', true), '')::integer, 3)
order by times_likelier desc, relation, head, dependent
limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 50);
