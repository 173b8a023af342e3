-- Search reads events newest first, and goes on where it stopped. New entries are only appended.
create index on event_versions (stored_at, event_key);

-- The members of each wave that the site has listed, so that its address keeps its meaning.
create table listed_waves (
    wave uuid primary key,  -- a hash of its members
    event_keys uuid[] not null,
    found_at timestamptz not null default now()
);
