-- Flagged transactions and people with no verdict yet, the highest score first, with their main reasons.
-- Settings: source (default: all), limit (default: 100).
select source, id as row_id, score, reasons, fields, model, key
from fraudlang.head_of_queue(false)
order by score desc, source, row_id;
