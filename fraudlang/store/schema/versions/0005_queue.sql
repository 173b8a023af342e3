-- The event's source while its score is flagged and not yet found to be judged or replaced.
alter table scores add queued_in text;
update scores s set queued_in = e.source
from event_versions e
where e.event_key = s.event_key and s.flagged;
create index on scores (score desc nulls last) where queued_in is not null;
create index on scores (queued_in, score desc nulls last) where queued_in is not null;

create index on event_versions (source);
create index on event_versions (lineage) where label is not null;

alter table runs add path text;  -- of the file that was read

-- The label that all of an event's versions with one description share. An analyst's comes first.
create function label_of_text(lineage uuid, description text) returns boolean
language sql stable as $$
    select coalesce(verdict.label, e.label)
    from fraudlang.event_versions e left join lateral (
        select label, verdict_id from fraudlang.verdicts where event_key = e.event_key offset 0
    ) verdict on true
    where e.lineage = label_of_text.lineage and e.description = label_of_text.description
        and e.label is not null
    order by verdict.verdict_id desc nulls last, e.last_run desc, e.label
    limit 1
$$;

update event_versions set label = label_of_text(lineage, description)
where label is null and lineage in (select lineage from event_versions where label is not null);
