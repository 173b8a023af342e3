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
