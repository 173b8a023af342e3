-- Flagged events and table rows that have no verdict yet, the highest risk first.
-- Settings: source (default: all), limit (default: 100).
select source, id, score, risk, action, coalesce(reasons, evidence) as reasons, model, account, time, key
from (select * from fraudlang.head_of_queue(true) union all select * from fraudlang.head_of_queue(false)) head
order by risk desc, source, id
limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100);
