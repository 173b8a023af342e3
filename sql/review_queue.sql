-- Flagged events that have no verdict yet, the highest risk first.
-- Settings: source (default: all), limit (default: 100).
select source, id as event_id, score, evidence as top_sentence, model, key as event_key, risk,
    action, reasons
from fraudlang.head_of_queue(true)
order by risk desc, source, event_id;
