-- The event's source while its score is flagged and not yet found to be judged or replaced.
alter table scores add queued_in text;
update scores s set queued_in = e.source
from event_versions e
where e.event_key = s.event_key and s.flagged;
create index on scores (score desc nulls last) where queued_in is not null;
create index on scores (queued_in, score desc nulls last) where queued_in is not null;

create index on event_versions (source);
create index on event_versions (lineage) where label is not null;

create or replace view events as
select source, event_id, label, description, fields, stored_at, event_key, lineage, text_hash,
    parser, last_run
from event_versions e
where not exists (
    select from event_versions later where later.lineage = e.lineage and later.last_run > e.last_run
);
