-- How many events each model scored and flagged on each day.
-- Settings: source (default: all).
with chosen as not materialized (
    select s.*, fraudlang.is_flagged(ruling, coalesce(store_risk, score), threshold) as is_flagged
    from fraudlang.scores s join fraudlang.models using (model_id)
    where is_text and coalesce(source_id = (
        select coalesce(max(source_id), -1) from fraudlang.sources
        where source = current_setting('fraudlang.source', true)
        having current_setting('fraudlang.source', true) <> ''
    ), true)
), counted as (
    -- All scores, less the few that an edit has replaced.
    select scored_at::date as day, model_id, count(*) as events, count(score) as scored,
        count(is_flagged) as decided, count(*) filter (where is_flagged) as flagged
    from chosen group by 1, 2
    union all
    select scored_at::date, model_id, -count(*), -count(score), -count(is_flagged),
        -count(*) filter (where is_flagged)
    from (select distinct source, event_id from fraudlang.event_versions where is_first is null) r
    join fraudlang.sources o using (source), lateral (
        select * from chosen where (source_id, record_id) = (o.source_id, r.event_id) offset 0
    ) s
    where not exists (
        select from fraudlang.record_scores
        where (source_id, id, key, model_id) = (s.source_id, s.record_id, s.key, s.model_id) offset 0
    )
    group by 1, 2
)
select day, model, sum(events)::bigint as events, sum(scored)::bigint as scored,
    sum(flagged)::bigint as flagged, (sum(flagged) / nullif(sum(decided), 0))::float as flag_rate
from counted join fraudlang.models using (model_id)
group by day, model having sum(events) > 0
order by day desc, model;
