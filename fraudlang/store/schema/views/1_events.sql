-- Events and their parses.

create or replace view event_history as
select source, event_id, coalesce(v.label, f.label) as label, description, fields, stored_at,
    event_key, lineage, text_hash, parser, account, as_time(moment) as time, subject, last_run,
    v.label as verdict, f.label as file_label
from event_versions
left join standing_verdicts v using (subject) left join file_labels f using (subject, source);

create or replace view events as
select source, event_id, label, description, fields, stored_at, event_key, lineage, text_hash,
    parser, account, time
from event_history e
where not exists (
    select from event_versions later where later.lineage = e.lineage and later.last_run > e.last_run
) and not exists (
    select from event_versions later
    where later.subject = e.subject and later.last_run > e.last_run
        and same_row(later.event_key, e.event_key)
);

create or replace view dependencies as
select e.source, e.event_id, d.relation, d.head, d.dependent, d.head_pos, d.dependent_pos,
    d.sentence_number, d.word_number, d.start_char, d.end_char, e.label, e.event_key
from events e join parses p using (text_hash, parser), dependencies_of(p, null) d
where not starts_with(p.parser, 'words');  -- which `link --known` stores, and which has no grammar

-- Each text with a verdict, and each that a training file labelled unless a later label replaced it.
create or replace view labelled_events as
select distinct on (source, event_id, subject, case when lineage = event_key then fields end)
    source, event_id, label, description, fields, event_key, subject, verdict
from event_history e
where label is not null and text_hash is not null and (verdict is not null or not exists (
    select from event_history later join sources o using (source)
    where later.lineage = e.lineage and later.last_run > e.last_run and later.subject <> e.subject
        and (later.file_label is not null or later.verdict is not null
            and (o.is_named or same_wording(e.event_key, later.event_key)))
    offset 0
))
order by source, event_id, subject, case when lineage = event_key then fields end,
    last_run desc, event_key;
