-- How many transactions or people fall in each band of scores, by source and model.
-- Settings: source (default: all).
select source, model, band / 20.0::double precision as from_score, row_count, flagged
from (
    select source, model, least(floor(score * 20), 19) as band, count(*) as row_count,
        count(*) filter (where flagged) as flagged
    from fraudlang.row_scores
    where score is not null
        and coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
    group by 1, 2, 3
) bands
order by 1, 2, 3;
