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
)
select later.source, later.event_id, earlier.score as old_score, later.score as new_score,
    earlier.flagged as old_flagged, later.flagged as new_flagged,
    earlier.model as old_model, later.model as new_model
from fraudlang.event_scores earlier join fraudlang.event_scores later using (lineage, description)
where earlier.model = (select model from old_model) and later.model = (select model from new_model)
    and earlier.flagged <> later.flagged
order by abs(later.score - earlier.score) desc, later.source, later.event_id;
