-- Ties between events, and to known writers.

-- Current events, and frauds as they were before an edit, unless the edit was cleared.
-- As in `events`, the check is split so that a first version is compared with few others.
create or replace view linkable_events as
select source, event_id, label, event_key, text_hash, last_run
from event_history e
where not exists (
    select from event_versions later
    where (later.event_id, later.source, later.branch) = (e.event_id, e.source, e.branch)
        and later.last_run > e.last_run and later.is_first is null and case
            when not e.has_own_id then same_row(later.event_key, e.event_key)
            else e.label is not true or later.subject = e.subject
                or (select not label from event_history where event_key = later.event_key)
        end
) and (is_first or not exists (
    select from event_versions later
    where (later.event_id, later.source, later.branch) = (e.event_id, e.source, e.branch)
        and later.last_run > e.last_run and case
            when not e.has_own_id then same_row(later.event_key, e.event_key)
            else e.label is not true or later.subject = e.subject
                or (select not label from event_history where event_key = later.event_key)
        end
    offset 0
));

-- The versions that `linkable_events` leaves out, found without reading the others.
create or replace view unlinkable_events as
select event_key from replaced_events r
where not exists (select from linkable_events where event_key = r.event_key offset 0);

create or replace view author_links as
select e.source, e.event_id, a.event_key, a.author, a.verdict, a.likelihood_ratio, a.runner_up,
    a.runner_up_ratio, a.known_source, nearest.event_id as nearest_id, a.topic_masked, a.linked_at
from attributions a
join event_versions e using (event_key)
left join event_versions nearest on nearest.event_key = a.known_key;

create or replace view author_habits as
select e.source, e.event_id, h.event_key, a.author, h.rank, h.kind, h.habit, h.weight, h.example,
    h.known_example, h.writer_share, h.others_share, h.known_source, known.event_id as known_id
from attribution_habits h
join attributions a using (event_key, known_source)
join event_versions e using (event_key)
join event_versions known on known.event_key = h.known_key;

create or replace view event_campaigns as
select e.source, e.event_id, e.event_key, m.campaign, e.label
from campaign_members m join linkable_events e using (event_key);

create or replace view event_contacts as
select e.source, e.event_id, e.event_key, contact, e.label
from event_versions m join events e using (event_key),
unnest(string_to_array(m.contacts, E'\n')) contact;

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
