create table users (
    name text primary key,
    role text not null check (role in ('app', 'reviewer', 'lead')),
    added_at timestamptz not null default now(),
    revoked_at timestamptz
);

-- Whatever lets a user in, by its hash: their secret, a one-time link or a browser's session.
create table credentials (
    hash bytea primary key,
    name text not null references users on delete cascade,
    kind text not null check (kind in ('secret', 'link', 'session')),
    until timestamptz
);

-- It signs cookies, so that every worker accepts the others'. Alone it lets nobody in.
create table cookie_key (
    is_only boolean primary key default true check (is_only),
    key text not null
);

-- The service begins a run for each batch of requests, so there may be millions.
create index on runs (source, model, command);

-- Search reads events newest first, and goes on where it stopped. New entries are only appended.
create index on event_versions (stored_at, event_key);

-- The members of each wave that the site has listed, so that its address keeps its meaning.
create table listed_waves (
    wave uuid primary key,  -- a hash of its members
    event_keys uuid[] not null,
    found_at timestamptz not null default now()
);

-- A model's latest scores, for the pages that must not read them all.
create index on scores (model_id, last_run);
create index on verdicts (given_at);

-- The latest retraining that was started from the site, for each served model.
create table retrainings (
    name text primary key,
    attempt uuid not null,
    author text not null,
    state text not null
        check (state in ('running', 'live', 'held back', 'unchanged', 'failed', 'stopped')),
    started_at timestamptz not null default now(),
    seen_at timestamptz not null default now(),  -- when it was last known to run
    version text,
    problem text
);

-- The record that each reviewer has open in the queue.
create table claims (
    reviewer text primary key references users on delete cascade,
    subject uuid unique,
    until timestamptz not null,
    turn bigint not null default 0  -- how many records they have finished with
);

create table skips (
    reviewer text references users on delete cascade,
    subject uuid,
    until timestamptz not null,
    primary key (reviewer, subject)
);

-- Records that were handed to the leads.
create table escalations (
    subject uuid primary key,
    source text not null references sources on delete cascade,
    record_id text not null,
    key uuid not null,
    reviewer text not null,
    note text,
    verdict_id bigint,  -- the verdict that stood then
    escalated_at timestamptz not null default now()
);

-- Verdicts that were given on the site, and have not been taken back.
create table undoable (
    verdict_id bigint primary key references verdicts on delete cascade,
    reviewer text not null,
    act bigint not null,  -- shared by the verdicts that were given at once
    before bigint  -- the verdict that stood until then
);
create index on undoable (reviewer, act);

-- One in a hundred passed records may be drawn for a spot check. store/spot_checks.py reads this.
create index on scores (scored_at) include (subject, is_text, source_id)
    where not flagged and mod(uuid_hash(subject), 100) = 0;
-- Those that were drawn.
create table spot_checks (subject uuid primary key);

-- A text in another language keeps its score. Older rows met a stricter check, so none is read.
alter table scores drop constraint score_or_cause, add constraint score_or_cause
    check ((score is not null) = (status = 'ok' or starts_with(status, 'other language: '))) not valid;

-- The rows of a training file that had no label.
create table unlabelled_rows (
    subject uuid,
    run_id bigint references runs on delete cascade,
    primary key (subject, run_id)
);

-- Events that a model asked to have judged. Their verdicts are no random sample.
create table suggestions (
    subject uuid primary key,
    source text not null references sources on delete cascade,
    record_id text not null,
    key uuid not null,
    model text not null,
    place integer  -- in the live queue, until the model asks for others
);
create index on suggestions (place) where place is not null;

select keep_out_of_statistics(array[]::text[]);
