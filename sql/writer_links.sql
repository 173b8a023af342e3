-- Events that were linked to a known writer, the strongest first, with the habits behind each.
-- A link is a lead, and no proof of identity.
-- Settings: source (default: all), author (default: all), limit (default: 100 events).
select l.source, l.event_id, l.author, l.likelihood_ratio, h.kind, h.habit, h.example,
    h.known_example, h.known_id, h.writer_share, h.others_share
from (
    select * from fraudlang.author_links l
    where verdict = 'linked' and exists (select from fraudlang.events where event_key = l.event_key)
        and coalesce(source = nullif(current_setting('fraudlang.source', true), ''), true)
        and coalesce(author = nullif(current_setting('fraudlang.author', true), ''), true)
    order by likelihood_ratio desc nulls last, source, event_id
    limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
) l
left join fraudlang.author_habits h using (event_key, known_source)
order by l.likelihood_ratio desc nulls last, l.source, l.event_id, h.rank;
