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
