-- Flagged transactions and people with no verdict yet, the highest risk first, with their main reasons.
-- Settings: source (default: all), limit (default: 100).
select source, id as row_id, score, coalesce(reasons, evidence) as reasons, fields, model, key,
    risk, action
from fraudlang.head_of_queue(false)
order by risk desc, source, row_id;
