-- Runs that read the same columns into the same source with the same model share a setup.
-- The view `distinct_runs` steps from one to the next.
alter table runs add setup uuid generated always as (md5(
    command || E'\n' || source || E'\n' || coalesce(model, '') || E'\n' || coalesce(path, '')
        || E'\n' || coalesce((columns - 'header' - 'formats')::text, '')
)::uuid) stored;
create index on runs (setup, run_id);
create index on runs (source) where command in ('train', 'transactions train');

-- So that `forget` need not unpack each small batch: to find an id, or to drop all its rows.
alter table row_batches add row_count integer, add id_checksums bigint[];

-- The run that made a decision, where later ones have repeated it under other thresholds perhaps.
alter table scores add first_run bigint;

select keep_out_of_statistics(array[]::text[]);
