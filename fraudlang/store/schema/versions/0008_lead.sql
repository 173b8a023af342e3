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
