-- Events that one model version flags and another does not, the widest gap first.
-- Settings: old and new, each a name from the `models` table (default: the last two that scored).
with recent as (
    select model, max(run_id) as last_run from fraudlang.runs
    where command = 'score' and model is not null
    group by model
), new_model as (
    select coalesce(
        nullif(current_setting('fraudlang.new', true), ''),
        (select model from recent
            where model is distinct from current_setting('fraudlang.old', true)
            order by last_run desc limit 1)
    ) as model
), old_model as (
    select coalesce(
        nullif(current_setting('fraudlang.old', true), ''),
        (select model from recent
            where model <> (select model from new_model)
            order by last_run desc limit 1)
    ) as model
), shared_sources as (
    select source_id from fraudlang.distinct_runs join fraudlang.sources using (source)
    where model in (table old_model union all table new_model)
    group by source_id having count(distinct model) = 2
), decisions as not materialized (
    select source_id, record_id, model = (table new_model) as is_new,
        fraudlang.is_flagged(ruling, coalesce(store_risk, score), threshold) as flagged
    from fraudlang.scores join fraudlang.models using (model_id)
    where is_text and model in ((table old_model), (table new_model))
        and source_id = any(array(table shared_sources))
), differing as materialized (
    -- Ids that one of the two has flagged, and the other has scored without flagging.
    -- This is not a join, which the planner gets wrong for lack of statistics on ids.
    -- `= 1` makes it expect few rows, and so share each scan between parallel workers.
    select distinct source_id, record_id from (
        select record_id, source_id, is_new from decisions where flagged::integer = 1
        intersect
        select record_id, source_id, not is_new from decisions where (not flagged)::integer = 1
    ) ids
)
select later.source, later.event_id, earlier.score as old_score, later.score as new_score,
    earlier.flagged as old_flagged, later.flagged as new_flagged,
    earlier.model as old_model, later.model as new_model
from differing d join fraudlang.sources o using (source_id), lateral (
    select * from fraudlang.event_scores
    where (source, event_id) = (o.source, d.record_id collate "default") and model = (table old_model)
    offset 0
) earlier, lateral (
    select * from fraudlang.event_scores
    where (source, event_id) = (earlier.source, earlier.event_id) and model = (table new_model)
    offset 0
) later
where (earlier.lineage, earlier.description) = (later.lineage, later.description)
    and earlier.flagged <> later.flagged
order by abs(later.score - earlier.score) desc, later.source, later.event_id;
