-- What campaigns are found by, so that an event's text is read only once.
create table event_marks (
    event_key uuid primary key references event_versions on delete cascade,
    sketch bytea,  -- MinHash, as little-endian 16-bit numbers; null where the text is too short
    contacts text not null  -- in their plain form, separated by line breaks
);

create table campaign_members (
    event_key uuid primary key references event_versions on delete cascade,
    campaign bigint not null,
    digest bigint not null  -- of the campaign's ties: only campaigns that change are rewritten
);
create index on campaign_members (campaign);

-- Each pair once. An event is tied to a few others for each reason, not to its whole campaign.
create table campaign_ties (
    event_key uuid not null references event_versions on delete cascade,
    other_key uuid not null references event_versions on delete cascade,
    kind text not null check (kind in ('wording', 'contact')),
    detail text not null
);
create index on campaign_ties (event_key);
create index on campaign_ties (other_key);

create table known_texts (
    event_key uuid primary key references event_versions on delete cascade,
    author text not null
);

-- One row per event and file of known writers. It goes with the writer's nearest known text.
create table attributions (
    event_key uuid references event_versions on delete cascade,
    known_source text references sources on delete cascade,
    known_key uuid references event_versions on delete cascade,
    author text,
    verdict text not null,
    likelihood_ratio double precision check (likelihood_ratio < 'infinity'),  -- which refuses NaN
    runner_up text,
    runner_up_key uuid references event_versions on delete set null,
    runner_up_ratio double precision check (runner_up_ratio < 'infinity'),
    copied_key uuid references event_versions on delete set null,  -- a known text that it copies
    topic_masked boolean not null,
    linked_at timestamptz not null default now(),
    primary key (event_key, known_source)
);
create index on attributions (known_key);
create index on attributions (runner_up_key);
create index on attributions (copied_key) where copied_key is not null;

-- A forgotten text takes its writer's name along, also where that writer came second.
create function drop_runner_up() returns trigger language plpgsql as $$
begin
    new.runner_up := null;
    new.runner_up_ratio := null;
    return new;
end
$$;
create trigger with_its_text before update of runner_up_key on attributions
    for each row when (new.runner_up_key is null) execute function drop_runner_up();

create table attribution_habits (
    event_key uuid,
    known_source text,
    rank bigint,
    kind text not null,
    habit text not null,
    weight double precision not null,
    writer_share double precision,
    others_share double precision,
    example text not null,
    known_key uuid not null references event_versions on delete cascade,
    known_example text not null,
    primary key (event_key, known_source, rank),
    foreign key (event_key, known_source) references attributions on delete cascade
);
create index on attribution_habits (known_key);
