-- What is stored from each source.
select source, count(*) as events, count(*) filter (where label) as labelled_fraud,
    count(*) filter (where not label) as labelled_legitimate, max(stored_at) as last_stored_at
from fraudlang.events
group by source
order by last_stored_at desc;
