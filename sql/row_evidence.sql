-- Every feature's value and contribution for one transaction or person.
-- Settings: id, source (default: all).
select r.source, r.row_id, r.score, why.feature, why.value, why.contribution, r.bias, r.model
from fraudlang.latest_row_scores r,
    fraudlang.reasons_of(r.model, r.contributions, r.feature_values) why
where r.row_id = current_setting('fraudlang.id', true)
    and r.source = coalesce(nullif(current_setting('fraudlang.source', true), ''), r.source)
order by r.source, r.content, abs(why.contribution) desc;
