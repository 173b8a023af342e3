-- The decision that was made on each score. `flagged` is "not pass".
alter table scores
    add store_risk double precision check (store_risk between 0 and 1),  -- null if it is the score
    add is_blocked boolean,
    add ruling text,  -- an action that holds whatever the threshold
    add reasons text,
    add account_terms real[],  -- log-odds, in the order of models/accounts.py
    add terms jsonb,  -- the other log-odds that the store added, each with its kind and detail
    add contacts text[];  -- of a table row
drop index scores_is_text_score_idx, scores_queued_in_score_idx;
create index on scores (is_text, coalesce(store_risk, score) desc) where queued_in is not null;
create index on scores (queued_in, coalesce(store_risk, score) desc) where queued_in is not null;
create index on scores (account, is_text, moment, last_run) where account is not null;
create index on scores (key) where terms is not null;
create index on scores (key) where contacts is not null;
create index on event_versions (account, moment) where account is not null;

alter table runs add threshold double precision, add block_threshold double precision;
update runs set threshold = m.threshold from models m where m.model = runs.model;

-- A decision that scoring the record again, with the same model, has replaced.
create table earlier_decisions (
    decision_id bigint generated always as identity primary key,
    run_id bigint not null references runs on delete cascade,
    source_id integer not null,
    record_id text collate "C" not null,
    key uuid not null,
    model_id integer not null,
    score double precision,
    store_risk double precision,
    flagged boolean,
    is_blocked boolean,
    reasons text,
    account_terms real[],
    terms jsonb,
    decided_at timestamptz not null default now()
);
create index on earlier_decisions (source_id, record_id);
create index on earlier_decisions (run_id);

-- A verdict on an account has no record.
alter table verdicts add account text,
    alter source drop not null, alter record_id drop not null, alter key drop not null,
    alter is_text drop not null;
create index on verdicts (account) where account is not null;

-- A mark is the hash of a contact or of a run of three words. Every event is found by a few.
alter table event_marks add marks bigint[];  -- null where the contacts are in an earlier form
create table mark_holders (
    mark bigint,
    event_key uuid,
    primary key (mark, event_key)
);

-- Records with a label, and those of banned accounts, are found by many more.
create table judged_records (
    subject uuid primary key,
    key uuid not null,
    source text not null references sources on delete cascade,
    record_id text not null,
    account text,
    moment double precision,
    stored_at double precision not null,  -- in seconds, as is the next
    known_at double precision,  -- when its verdict was given, if that was before it was stored
    is_text boolean not null default true,
    is_fraud boolean not null,
    by_ban boolean not null,  -- it has no label of its own
    words bytea,  -- a little-endian 32-bit hash of each
    marks bigint[] not null
);
create index on judged_records (account) where account is not null;
create table judged_marks (
    is_fraud boolean,
    mark bigint,
    subject uuid,
    primary key (is_fraud, mark, subject)
);
-- Subjects whose label has changed since they were indexed. Scoring begins with these.
create table unindexed (subject uuid primary key);
insert into unindexed select subject from standing_verdicts union select subject from file_labels;

-- Contacts that the user has kept or ignored.
create table contact_notes (
    mark bigint primary key,
    contact text not null,
    is_kept boolean not null
);

create table rules (
    name text primary key,
    action text not null check (action in ('block', 'review', 'allow')),
    conditions jsonb not null,
    author text,
    added_at timestamptz not null default now(),
    until timestamptz
);

-- What `forget` did, without the data.
create table receipts (
    receipt_id bigint generated always as identity primary key,
    forgotten_at timestamptz not null default now(),
    chosen_by text[] not null,  -- such as {account}
    records bigint not null,
    models text[] not null  -- that were trained on any of them
);

select keep_out_of_statistics(array[]::text[]);
