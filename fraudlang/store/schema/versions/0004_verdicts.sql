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
