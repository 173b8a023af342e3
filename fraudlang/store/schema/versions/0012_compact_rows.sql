-- The scores of passed table rows, a few hundred to a pack, with an array entry for each row.
-- views/00_row_packs.sql says which rows may be here. Those stored before stay in `scores`.
create table score_packs (
    pack_id bigint generated always as identity primary key,
    first_run bigint not null,
    last_run bigint not null,
    scored_at timestamptz not null default now(),
    scope_hash bigint not null,  -- the first half of each row's key
    bias double precision not null,
    source_id integer not null references sources (source_id) on delete cascade,
    model_id integer not null,
    row_count integer not null,
    has_own_id boolean not null,
    is_latest boolean not null default true,  -- no other model has scored its rows since
    first_id text collate "C" not null,
    last_id text collate "C" not null,
    ids text[] collate "C" not null,  -- in order, and none twice
    id_hashes bigint[] not null,
    contents bigint[] not null,  -- the second half of each row's key
    scores double precision[] not null,
    moments double precision[],  -- NaN where a row has none
    contributions real[] not null,  -- of the first row's features, then of the second's
    feature_values double precision[] not null
);
-- Compressing them would take longer than scoring.
alter table score_packs
    alter ids set storage external, alter id_hashes set storage external,
    alter contents set storage external, alter scores set storage external,
    alter moments set storage external, alter contributions set storage external,
    alter feature_values set storage external;
create index on score_packs (source_id, last_id, first_id);
create index on score_packs (model_id, last_run);

drop function if exists versions_of(text, text);  -- which gains a parameter

select keep_out_of_statistics(array[]::text[]);
