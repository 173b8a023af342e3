-- The features that raise the scores of flagged transactions or people most, by model.
-- Settings: source (default: all).
select r.model, why.feature, avg(why.contribution) as mean_contribution, count(*) as flagged
from fraudlang.flagged_row_scores r,
    fraudlang.reasons_of(r.model, r.contributions, r.feature_values) why
where coalesce(r.source = nullif(current_setting('fraudlang.source', true), ''), true)
group by 1, 2
order by 1, 3 desc;
