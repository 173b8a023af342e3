-- How many transactions or people fall in each band of scores, by source and model.
-- Settings: source (default: all).
with asked as not materialized (
    select source_id, source from fraudlang.sources
    where coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
), bands as (
    select source_id, model_id, floor(score * 20) as band, count(*) as row_count,
        count(*) filter (where fraudlang.is_flagged(ruling, coalesce(store_risk, score), threshold))
            as flagged
    from fraudlang.scores join asked using (source_id) join fraudlang.models using (model_id)
    where score is not null and not is_text
    group by 1, 2, 3
    union all
    select source_id, model_id, floor(score * 20), -1,
        -fraudlang.is_flagged(ruling, coalesce(store_risk, score), threshold)::integer
    from fraudlang.replaced_rows join fraudlang.models using (model_id) where score is not null
    union all
    select source_id, model_id, band, in_band, 0
    from fraudlang.score_packs join asked using (source_id), lateral (
        select floor(score * 20), count(*) from (select unnest(scores) as score) own group by 1
    ) counted (band, in_band)
)
select source, model, least(band, 19) / 20.0::double precision as from_score,
    sum(row_count)::bigint as row_count, sum(flagged)::bigint as flagged
from bands join asked using (source_id) join fraudlang.models using (model_id)
group by 1, 2, 3 having sum(row_count) > 0
order by 1, 2, 3;
