-- Every feature's value and contribution for one transaction or person.
-- Settings: id (default: the highest flagged row), source (default: all).
with candidates as not materialized (
    select * from fraudlang.latest_row_scores
    where coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
), chosen as (
    select * from candidates where row_id = current_setting('fraudlang.id', true)
    union all (
        select * from candidates
        where flagged and coalesce(current_setting('fraudlang.id', true), '') = ''
        order by score desc
        limit 1
    )
)
select r.source, r.row_id, r.score, why.feature, why.value, why.contribution, r.bias, r.model
from chosen r, fraudlang.reasons_of(r.model, r.contributions, r.feature_values) why
order by r.source, r.content, abs(why.contribution) desc;
