-- How many events each model scored and flagged on each day.
-- Settings: source (default: all).
select scored_at::date as day, model, count(*) as events, count(score) as scored,
    count(*) filter (where flagged) as flagged, avg(flagged::integer)::float as flag_rate
from fraudlang.event_scores
where coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
group by day, model
order by day desc, model;
