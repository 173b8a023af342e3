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
), pair as (
    select model_id, model, threshold from fraudlang.models
    where model in (table old_model union all table new_model)
), differing as materialized (
    -- Ids that one of the two has flagged, and the other has scored without flagging.
    select distinct s.source_id, s.record_id
    from pair one join pair other on other.model_id <> one.model_id, lateral (
        select source_id, record_id from fraudlang.scores
        where model_id = one.model_id and is_text and source_id = any(array(
                select source_id from fraudlang.distinct_runs join fraudlang.sources using (source)
                where model = other.model
            ))
            and fraudlang.is_flagged(ruling, coalesce(store_risk, score), one.threshold)
        offset 0
    ) s
    where exists (
        select from (
            select model_id, ruling, store_risk, score from fraudlang.scores
            where (source_id, record_id) = (s.source_id, s.record_id) offset 0
        ) own
        where model_id = other.model_id
            and not fraudlang.is_flagged(ruling, coalesce(store_risk, score), other.threshold)
        offset 0
    )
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
