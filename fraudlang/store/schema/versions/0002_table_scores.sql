-- The rows of one source under one model.
create table row_sets (
    set_id bigint generated always as identity primary key,
    source text not null references sources on delete cascade,
    model text not null references models,
    unique (source, model)
);

create table model_features (
    model text references models on delete cascade,
    number integer,  -- the feature's place in the arrays of scored_rows, from 1
    feature text not null,
    words text[],  -- what the values 0, 1, 2... stand for, where they are not simply numbers
    primary key (model, number)
);

-- One row per version of a table row and model. There is no foreign key, whose check would take
-- longer than the load itself: the trigger below stands in for it.
create table scored_rows (
    set_id bigint not null,
    content bigint not null,  -- a hash of the row's cells
    last_run bigint not null,
    bias double precision not null,
    score double precision check (score between 0 and 1),  -- which also refuses NaN
    flagged boolean,
    has_own_id boolean not null,
    row_id text collate "C" not null,
    status text not null,
    contributions real[],
    feature_values double precision[],
    fields jsonb,  -- the row as it was typed, for flagged rows
    primary key (set_id, row_id, content),
    check ((score is null) = (status <> 'ok'))
);
create index on scored_rows (score desc) where flagged;

create function delete_scored_rows() returns trigger language plpgsql as $$
begin
    delete from fraudlang.scored_rows where set_id = old.set_id;
    return null;
end
$$;
create trigger with_its_rows after delete on row_sets
    for each row execute function delete_scored_rows();

-- What a model with entities has seen since it was trained. Entities are held as hashes.
create table row_history (
    fit text collate "C",  -- the model, whatever its threshold
    moment double precision,  -- in seconds
    row_key bigint,
    source text references sources on delete cascade,
    row_id text not null,
    has_own_id boolean not null,
    amount double precision not null,  -- NaN where it is missing
    label smallint not null,  -- 1, 0, or -1 for no verdict
    entities bytea not null,
    last_run bigint not null,
    primary key (fit, moment, row_key, source)
);

create function reasons_of(model text, contributions real[], feature_values double precision[])
returns table (feature text, value text, number double precision, contribution real)
language sql stable parallel safe as $$
    select f.feature,
        coalesce(case when f.words is not null then f.words[cell.number::integer + 1] end,
            cell.number::text),
        case when f.words is null then cell.number end, contributions[f.number]
    from fraudlang.model_features f,
        lateral (select nullif(feature_values[f.number], 'NaN') as number) cell
    where f.model = reasons_of.model and contributions is not null
$$;
