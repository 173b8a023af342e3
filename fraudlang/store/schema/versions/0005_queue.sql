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

create or replace view current_verdicts as
select * from verdict_history v
where not exists (
    select from verdicts later
    where later.source = v.source and later.event_id = v.event_id
        and later.verdict_id > v.verdict_id
        and (later.content = v.content or exists (
            select from event_versions this join event_versions that using (lineage, description)
            where this.event_key = v.event_key and that.event_key = later.event_key
        ))
);

-- Current events, and frauds as they were before an edit, unless the edit was cleared.
create view linkable_events as
select source, event_id, label, event_key, text_hash, last_run
from event_versions e
where not exists (
    select from event_versions later
    where later.lineage = e.lineage and later.last_run > e.last_run
        and (e.label is not true or not later.label or later.description = e.description)
);

create or replace view event_campaigns as
select e.source, e.event_id, e.event_key, m.campaign, e.label
from campaign_members m join linkable_events e using (event_key);

create or replace view linked_events as
select tie.event_key, e.source, e.event_id, tie.other_key, other.source as other_source,
    other.event_id as other_id, tie.kind, tie.detail, other.label as other_label
from (
    select event_key, other_key, kind, detail from campaign_ties
    union all
    select other_key, event_key, kind, detail from campaign_ties
    union all
    select event_key, known_key, 'style', 'writes like ' || author
    from attributions where verdict = 'linked'
    union all
    select known_key, event_key, 'style', 'writes like ' || author
    from attributions where verdict = 'linked'
    union all
    select event_key, copied_key, 'wording', 'copies a known text'
    from attributions a
    where not exists (
        select from campaign_ties t
        where kind = 'wording' and (t.event_key = a.event_key and t.other_key = a.copied_key
            or t.event_key = a.copied_key and t.other_key = a.event_key)
    )
) tie
join event_versions e using (event_key)
join linkable_events other on other.event_key = tie.other_key
where tie.other_key <> tie.event_key;
