-- Flagged events that have no verdict yet, the highest score first.
-- Settings: source (default: all), limit (default: 100).
with waiting as not materialized (
    select s.source, event_id, indexed.score, model, event_key, queued_in
    from fraudlang.latest_scores s join fraudlang.scores indexed using (event_key, model)
    where queued_in is not null and not exists (
        select from fraudlang.event_versions e
        where e.lineage = s.lineage and e.label is not null and e.description = s.description
        offset 0  -- one index probe for each event that is asked for
    )
), queue as (
    -- Only one side runs. Apart, each can use the index that suits it.
    (
        select * from waiting where coalesce(current_setting('fraudlang.source', true), '') = ''
        order by score desc nulls last
        limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
    ) union all (
        select * from waiting
        where queued_in = current_setting('fraudlang.source', true)
            and current_setting('fraudlang.source', true) <> ''
        order by score desc nulls last
        limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
    )
)
select queue.source, queue.event_id, queue.score, top.sentence as top_sentence, queue.model,
    queue.event_key
from queue
left join lateral (
    select sentence from fraudlang.sentence_scores s
    where s.event_key = queue.event_key and s.model = queue.model
    order by contribution desc
    limit 1
) top on true
order by queue.score desc, queue.source, queue.event_id;
