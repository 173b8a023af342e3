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

create view author_links as
select e.source, e.event_id, a.event_key, a.author, a.verdict, a.likelihood_ratio, a.runner_up,
    a.runner_up_ratio, a.known_source, nearest.event_id as nearest_id, a.topic_masked, a.linked_at
from attributions a
join event_versions e using (event_key)
left join event_versions nearest on nearest.event_key = a.known_key;

create view author_habits as
select e.source, e.event_id, h.event_key, a.author, h.rank, h.kind, h.habit, h.weight, h.example,
    h.known_example, h.writer_share, h.others_share, h.known_source, known.event_id as known_id
from attribution_habits h
join attributions a using (event_key, known_source)
join event_versions e using (event_key)
join event_versions known on known.event_key = h.known_key;

create view event_campaigns as
select e.source, e.event_id, e.event_key, m.campaign, e.label
from campaign_members m join events e using (event_key);

create view event_contacts as
select e.source, e.event_id, e.event_key, contact, e.label
from event_marks m join events e using (event_key),
unnest(string_to_array(m.contacts, E'\n')) contact;

create view linked_events as
select tie.event_key, e.source, e.event_id, tie.other_key, other.source as other_source,
    other.event_id as other_id, tie.kind, tie.detail, other.label as other_label
from (
    select event_key, other_key, kind, detail from campaign_ties
    union all
    select other_key, event_key, kind, detail from campaign_ties
    union all
    select event_key, known_key, 'style', 'writes like ' || author
    from attributions where verdict = 'linked'
    union all
    select known_key, event_key, 'style', 'writes like ' || author
    from attributions where verdict = 'linked'
    union all
    select event_key, copied_key, 'wording', 'copies a known text'
    from attributions a
    where not exists (
        select from campaign_ties t
        where kind = 'wording' and (t.event_key = a.event_key and t.other_key = a.copied_key
            or t.event_key = a.copied_key and t.other_key = a.event_key)
    )
) tie
join event_versions e using (event_key)
join events other on other.event_key = tie.other_key
where tie.other_key <> tie.event_key;
