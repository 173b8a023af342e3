-- Every feature's value and contribution for one transaction or person.
-- Settings: id (default: the highest flagged row), source (default: all).
with asked as not materialized (
    select source_id, source, current_setting('fraudlang.id', true) as given from fraudlang.sources
    where coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
), chosen as (
    select own.* from asked a, lateral (
        select source, id, key, score, bias, model, contributions, feature_values
        from fraudlang.latest_unpacked_scores
        where source_id = a.source_id and id = given and not is_text
        union all
        select source, id, key, score, bias, model, contributions, feature_values
        from fraudlang.packed_score_history
        where source_id = a.source_id and id = given and given between first_id and last_id
            and is_latest
        offset 0
    ) own
    union all (
        select source, row_id, key, score, bias, model, contributions, feature_values
        from fraudlang.flagged_row_scores join asked using (source)
        where coalesce(current_setting('fraudlang.id', true), '') = ''
        order by score desc limit 1
    )
)
select r.source, r.id as row_id, r.score, why.feature, why.value, why.contribution, r.bias, r.model
from chosen r, fraudlang.reasons_of(r.model, r.contributions, r.feature_values) why
order by r.source, fraudlang.content_of(r.key), abs(why.contribution) desc;
