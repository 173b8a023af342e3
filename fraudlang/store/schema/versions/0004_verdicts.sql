-- Rows are only ever added. A text event's latest verdict is also in event_versions.label.
create table verdicts (
    verdict_id bigint generated always as identity primary key,
    source text not null references sources on delete cascade,
    event_id text not null,
    event_key uuid references event_versions on delete cascade,  -- of a text event
    content bigint,  -- of a table row
    label boolean not null,
    origin text not null,
    given_at timestamptz not null default now(),
    check ((event_key is null) <> (content is null))
);
create index on verdicts (source, event_id);
create index on verdicts (event_key);

create view verdict_history as
select source, event_id, label, origin, given_at, verdict_id, event_key, content from verdicts;

create view current_verdicts as
select * from verdict_history v
where not exists (
    select from verdicts later
    where later.source = v.source and later.event_id = v.event_id
        and later.verdict_id > v.verdict_id
        and (later.event_key = v.event_key or later.content = v.content)
);

-- The latest labelled version of each event, and any earlier text that an analyst judged.
create view labelled_events as
select distinct on (lineage, text_hash) source, event_id, label, description, fields, event_key
from event_versions e
where label is not null and text_hash is not null and (
    exists (select from verdicts v where v.event_key = e.event_key)
    or not exists (
        select from event_versions later
        where later.lineage = e.lineage and later.last_run > e.last_run and later.label is not null
    )
)
order by lineage, text_hash, last_run desc, event_key;
