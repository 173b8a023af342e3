-- Flagged events that have no verdict yet, the highest score first.
-- Settings: source (default: all), limit (default: 100).
select source, id as event_id, score, reasons as top_sentence, model, key as event_key
from fraudlang.head_of_queue(true)
order by score desc, source, event_id;
