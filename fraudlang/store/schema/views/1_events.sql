-- Events and their parses.

create or replace view event_history as
select source, event_id, coalesce(v.label, f.label) as label, description, fields, stored_at,
    event_key, lineage_of(e) as lineage, text_hash, parser, account, as_time(moment) as time,
    subject, last_run, v.label as verdict, f.label as file_label, branch, has_own_id,
    cleaned_text(e) as text, is_first
from event_versions e
left join standing_verdicts v using (subject) left join file_labels f using (subject, source);

-- The check is split so that a first version, as nearly all are, is compared with few others.
create or replace view events as
select source, event_id, label, description, fields, stored_at, event_key, lineage, text_hash,
    parser, account, time, text
from event_history e
where not exists (
    select from event_versions later
    where (later.event_id, later.source, later.branch) = (e.event_id, e.source, e.branch)
        and later.last_run > e.last_run and (e.has_own_id or same_row(later.event_key, e.event_key))
        and later.is_first is null
) and (is_first or not exists (
    select from event_versions later
    where (later.event_id, later.source, later.branch) = (e.event_id, e.source, e.branch)
        and later.last_run > e.last_run and (e.has_own_id or same_row(later.event_key, e.event_key))
    offset 0
));

-- The next three let a query count or rank a large store without reading `events` whole.

-- The versions that `events` leaves out. Only ids that recur are read.
create or replace view replaced_events as
select event_key, source, event_id
from (select distinct event_id, source, branch from event_versions where is_first is null) recurring,
lateral (
    select event_key, has_own_id, last_run < max(last_run) over () as is_earlier from event_versions
    where (event_id, source, branch) = (recurring.event_id, recurring.source, recurring.branch)
) e
where is_earlier
    and (has_own_id or not exists (select from events where event_key = e.event_key offset 0));

create or replace view event_counts as
select source, sum(versions)::bigint as events from (
    select source, count(*) as versions from event_versions group by source
    union all select source, -count(*) from replaced_events group by source
) parts group by source;

-- The versions that have a label, found from the labels.
create or replace view labelled_versions as
select e.* from (
    select subject from standing_verdicts where label is not null
    union select subject from file_labels
) given, lateral (select * from event_history where subject = given.subject offset 0) e
where label is not null;

create or replace view dependencies as
select e.source, e.event_id, d.relation, d.head, d.dependent, d.head_pos, d.dependent_pos,
    d.sentence_number, d.word_number, d.start_char, d.end_char, e.label, e.event_key
from events e join parses p on p.parse_key = parse_key(text_hash, parser), dependencies_of(p, text) d
where not starts_with(parser, 'w');  -- words alone, which `link --known` stores

-- How many of these events hold each triple, in lower case. A parallel worker can call a function,
-- but cannot run the lateral subqueries that it would be inlined as, which `strict` prevents.
create or replace function triples_of(versions uuid[])
returns table (relation text, head text, dependent text, events bigint)
language sql stable strict parallel safe cost 10000000 as $$
    select relation, head, dependent, count(*) from unnest(versions) version, lateral (
        select distinct relation, lower(head) as head, lower(dependent) as dependent
        from (
            select text_hash, parser, fraudlang.cleaned_text(e) as text from fraudlang.event_versions e
            where event_key = version offset 0
        ) e, lateral (
            select p from fraudlang.parses p where parse_key = fraudlang.parse_key(text_hash, parser)
            offset 0
        ) own, fraudlang.dependencies_of(p, text)
        where relation not in ('root', 'punct')
    ) triples
    group by 1, 2, 3
$$;

-- Each text with a verdict, and each that a training file labelled unless a later label replaced it.
create or replace view labelled_events as
select distinct on (source, event_id, subject, case when not has_own_id then fields end)
    source, event_id, label, description, fields, event_key, subject, verdict
from event_history e
where label is not null and text_hash is not null and (verdict is not null or not exists (
    select from event_history later join sources o using (source)
    where (later.event_id, later.source, later.branch) = (e.event_id, e.source, e.branch)
        and later.last_run > e.last_run and later.subject <> e.subject and e.has_own_id
        and (later.file_label is not null or later.verdict is not null
            and (o.is_named or same_wording(e.event_key, later.event_key)))
    offset 0
))
order by source, event_id, subject, case when not has_own_id then fields end,
    last_run desc, event_key;
