-- So that the known writers can be brought up to date by what was indexed since.
alter table judged_records add serial bigint generated always as identity;
create index on judged_records (serial) where is_fraud and is_text;

drop index event_versions_account_moment_idx;
create index on event_versions (account, moment, last_run) where account is not null;

-- What was learned of the known writers, so that only one process need learn it. It is a cache.
create table learned_writers (
    learning_id bigint generated always as identity primary key,
    method text not null,  -- a hash of the code that can read it
    is_stale boolean not null default false,  -- one of its frauds is no longer known as such
    event_keys uuid[] not null  -- of every text in it
);
create table learned_pieces (
    learning_id bigint references learned_writers on delete cascade,
    number integer,
    piece bytea not null,
    primary key (learning_id, number)
);
alter table learned_pieces alter piece set storage external;

-- An account's texts, up to one event, are written like another writer's.
create table style_matches (
    match_id bigint generated always as identity primary key,
    account text not null,
    event_key uuid not null references event_versions on delete cascade,
    other_account text,  -- null for a confirmed fraud that has none
    other_key uuid not null references event_versions on delete cascade,  -- its nearest text
    hand integer,  -- the group that `hands` put both in; null for a link to a known writer
    is_current boolean not null,  -- no later comparison of the account has replaced it
    likelihood_ratio double precision check (likelihood_ratio < 'infinity'),  -- which refuses NaN
    writers integer not null,  -- that were searched
    text_hashes uuid[] not null,  -- of the account's texts
    other_keys uuid[] not null,  -- of the other writer's
    habits jsonb not null,
    linked_at timestamptz not null default now()
);
create index on style_matches (account);
create index on style_matches (event_key);
create index on style_matches (other_key);
create index on style_matches (other_account);

select keep_out_of_statistics(array[]::text[]);
