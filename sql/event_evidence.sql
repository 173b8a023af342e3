-- The sentences behind an event's latest score, the most suspicious first.
-- Settings: event_id (default: the highest-scoring event), source (default: any).
with candidates as not materialized (
    select * from fraudlang.latest_scores
    where coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
        and score is not null
), unnamed as not materialized (
    select * from candidates where coalesce(current_setting('fraudlang.event_id', true), '') = ''
), chosen as (
    select event_key, model, score from candidates
    where event_id = current_setting('fraudlang.event_id', true)
    union all (
        -- High scores have an index. The others are read only if there is none.
        (select event_key, model, score from unnamed where score > 0.9 order by score desc limit 1)
        union all (select event_key, model, score from unnamed order by score desc limit 1)
        limit 1
    )
)
select s.source, s.event_id, chosen.score as event_score, s.sentence_number, s.contribution, s.sentence
from chosen, lateral (
    select * from fraudlang.sentence_scores
    where (event_key, model) = (chosen.event_key, chosen.model) offset 0
) s
order by chosen.score desc, s.event_key, s.contribution desc;
