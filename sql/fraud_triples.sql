-- The (relation, head, dependent) triples most typical of fraud.
-- Counts labelled events. Where there are none it counts flags, and `basis` says so.
-- It reads at most `max_events` frauds and as many others: beyond that, a fixed random sample.
-- Settings: source (default: all), min_events (default: 3), max_events (default: 2500),
-- limit (default: 50).
with asked as not materialized (
    select coalesce(current_setting('fraudlang.source', true), '') as only_source,
        coalesce(nullif(current_setting('fraudlang.max_events', true), '')::integer, 2500) as most
), labelled as materialized (
    -- Subjects and keys are hashes, so their order is as good as random.
    select fraud, event_key from asked, (values (true), (false)) kinds (fraud), lateral (
        select event_key from (
            select subject from fraudlang.standing_verdicts where label = fraud
            union
            select subject from fraudlang.file_labels
            where label = fraud and (only_source = '' or source = only_source)
            order by subject offset 0
        ) given, lateral (select * from fraudlang.event_history where subject = given.subject offset 0) e
        where label = fraud and text_hash is not null and (only_source = '' or source = only_source)
            and event_key not in (select event_key from fraudlang.replaced_events)
        limit most
    ) sample
), flags as not materialized (
    select event_key, flagged
    from fraudlang.events e join fraudlang.latest_scores using (event_key, source, event_id)
    where text_hash is not null
), scored as not materialized (
    select key, source_id, fraudlang.is_flagged(ruling, coalesce(store_risk, score), threshold) as flagged
    from fraudlang.scores join fraudlang.models using (model_id) where is_text
), verdicts as materialized (
    select *, 'labels' as basis from labelled
    union all (
        select true, event_key, 'flags' from (
            select distinct key from scored join fraudlang.sources using (source_id), asked
            where flagged and (only_source = '' or source = only_source) order by key offset 0
        ) s, lateral (select * from flags where event_key = s.key offset 0) e
        where flagged and not exists (select from labelled)
        limit (select most from asked)
    ) union all (
        select false, event_key, 'flags' from fraudlang.event_versions v, asked
        where (only_source = '' or source = only_source) and not exists (select from labelled)
            and (select bool_or(not flagged) from flags where event_key = v.event_key)
        order by event_key
        limit coalesce(nullif(current_setting('fraudlang.max_events', true), '')::integer, 2500)
    )
), totals as (
    select count(*) filter (where fraud) as frauds, count(*) filter (where not fraud) as others,
        min(basis) as basis
    from verdicts
), triples as (
    select relation, head, dependent, sum(in_fraud)::bigint as fraud_events,
        sum(in_others)::bigint as other_events
    from (
        -- Postgres can give each of these to a parallel worker.
        select relation, head, dependent, events as in_fraud, 0::bigint as in_others
        from fraudlang.triples_of(array(select event_key from verdicts where fraud))
        union all
        select relation, head, dependent, 0::bigint, events
        from fraudlang.triples_of(array(select event_key from verdicts where not fraud))
    ) counted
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
