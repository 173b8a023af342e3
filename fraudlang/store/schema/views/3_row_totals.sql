-- Shortcuts for the shipped queries on table rows. `row_scores` checks every row for a later one.

-- The flagged ones among `latest_row_scores`. No packed row is.
create or replace view flagged_row_scores as
select own.* from (
    select source_id, id, key, model_id from record_score_history where flagged and not is_text
    offset 0
) f, lateral (
    select source, id as row_id, model, score, bias, contributions, feature_values, key
    from latest_unpacked_scores
    where (source_id, id, key, model_id) = (f.source_id, f.id, f.key, f.model_id) offset 0
) own;

-- The unpacked scores that `row_scores` leaves out. Only an id with several versions can have
-- any, in a source that was scored more than once, and in the key's order those stand together.
create or replace view replaced_rows as
select own.* from (
    select source_id from sources o where case when exists (
        select from runs join models using (model)
        where source = o.source and settings ->> 'kind' <> 'text' offset 1
    ) then exists (
        select from scores where source_id = o.source_id and has_own_id and not is_text offset 0
    ) end
    offset 0
) o, lateral (
    select distinct record_id from (
        select record_id, record_id = lag(record_id) over w and key <> lag(key) over w as is_edit
        from scores where source_id = o.source_id and not is_text
        window w as (order by record_id, key rows current row)
    ) neighbours where is_edit
) edited, lateral (
    select source_id, model_id, score, store_risk, ruling from scores s
    where (source_id, record_id) = (o.source_id, edited.record_id) and has_own_id and not is_text
        and exists (
            select from scores later
            where (later.source_id, later.record_id, later.model_id)
                    = (s.source_id, s.record_id, s.model_id)
                and later.last_run > s.last_run and later.has_own_id
            offset 0
        )
    offset 0
) own;
