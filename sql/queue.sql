-- Flagged events and table rows that have no verdict yet, the highest score first.
-- Settings: source (default: all), limit (default: 100).
select source, id, score, reasons, model, account, time, key
from (select * from fraudlang.head_of_queue(true) union all select * from fraudlang.head_of_queue(false)) head
order by score desc, source, id
limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100);
