-- The sentences behind an event's latest score, the most suspicious first.
-- Settings: event_id (default: the highest-scoring event), source (default: any).
with candidates as not materialized (
    select * from fraudlang.latest_scores
    where coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
        and score is not null
), chosen as (
    select event_key, model, score from candidates
    where event_id = current_setting('fraudlang.event_id', true)
    union all (
        select event_key, model, score from candidates
        where coalesce(current_setting('fraudlang.event_id', true), '') = ''
        order by score desc nulls last
        limit 1
    )
)
select s.source, s.event_id, chosen.score as event_score, s.sentence_number, s.contribution, s.sentence
from chosen join fraudlang.sentence_scores s using (event_key, model)
order by chosen.score desc, s.event_key, s.contribution desc;
