-- Flagged transactions and people with no verdict yet, the highest score first, with their main reasons.
-- Settings: source (default: all), limit (default: 100).
select source, row_id, score, why.reasons, fields, model
from (
    select * from fraudlang.latest_row_scores r
    where flagged
        and not exists (
            select from fraudlang.verdicts v
            where v.source = r.source and v.event_id = r.row_id and v.content = r.content
        )
        and coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
    order by score desc
    limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
) queue,
lateral (
    select string_agg(
        format('%s is %s (+%s)', feature, shown, round(contribution::numeric, 2)),
        '; ' order by contribution desc
    ) as reasons
    from (
        select feature, contribution,
            coalesce(trim_scale(round(number::numeric, 4))::text, value, 'missing') as shown
        from fraudlang.reasons_of(queue.model, queue.contributions, queue.feature_values)
        where contribution >= 0.005
        order by contribution desc
        limit 3
    ) largest
) why
order by score desc, source, row_id;
