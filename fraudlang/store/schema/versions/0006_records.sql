alter table sources
    add source_id integer generated always as identity unique,
    add is_named boolean;  -- by the user, and not after a file
update sources set is_named = path is null and source <> 'stdin';
alter table sources alter is_named set not null;

-- A model's folder keeps these. Here they would outlive `forget`.
create function without_training_text(settings jsonb) returns jsonb language sql immutable as $$
    select settings #- '{training,vocabulary}' #- '{training,problems}' #- '{training,notes}'
        #- '{design,features}'
$$;
alter table models
    add model_id integer generated always as identity unique,
    add threshold double precision;
update models set threshold = (settings -> 'decision' -> 'threshold')::double precision,
    settings = without_training_text(settings);
alter table models alter threshold set not null;

alter table runs add columns jsonb;  -- those that the events were read from
update runs set columns = settings -> 'columns' from models where models.model = runs.model;

-- A record's subject is what a verdict is about: its id and its text, whatever its other cells.
-- Sources that are named after files share their subjects. store/identity.py makes new ones.
alter table event_versions
    add subject uuid,
    add cells_hash uuid,  -- the same whichever columns were read as the text
    add account text,
    add moment double precision;  -- in seconds
update event_versions e set subject = encode(substr(sha256(convert_to(concat_ws(
    E'\x1f',
    case when o.is_named then o.source else '' end,
    case when lineage <> event_key or o.source = 'stdin' then event_id else (
        select concat(E'\x1e', string_agg(key || '=' || value, E'\x1e' order by key collate "C"))
        from jsonb_each_text(fields)
    ) end,
    description
), 'UTF8')), 1, 16), 'hex')::uuid
from sources o where o.source = e.source;
alter table event_versions alter subject set not null;
create index on event_versions (subject);

create function pg_temp.row_key(source sources, content bigint) returns uuid language sql as $$
    select encode(
        substr(sha256(convert_to(case when source.is_named then source.source else '' end, 'UTF8')), 1, 8)
            || int8send(content),
        'hex'
    )::uuid
$$;

-- One row per version of a record and model. There are no foreign keys, whose checks would take
-- longer than the load itself: the triggers of views.sql stand in for them.
alter table scores rename to old_scores;
alter index scores_pkey rename to old_scores_pkey;
create table scores (
    last_run bigint not null,
    score double precision constraint score_is_a_share check (score between 0 and 1),  -- not NaN
    bias double precision,
    moment double precision,
    scored_at timestamptz not null default now(),
    source_id integer not null,
    model_id integer not null,
    key uuid not null,  -- of this version: an event_key, or a hash of a row's cells
    subject uuid not null,
    is_text boolean not null,
    has_own_id boolean not null,  -- only then does a later version replace it
    flagged boolean,  -- by the threshold of the time
    record_id text collate "C" not null,
    status text not null,
    contributions real[],  -- of an event's words, or of a row's features
    queued_in text,  -- the source, until the score is found not to wait for review
    account text,
    feature_values double precision[],
    fields jsonb,  -- a flagged row as it was typed
    parser text,
    sentence_scores double precision[]
        constraint sentence_scores_are_shares
        check (0 <= all (sentence_scores) and 1 >= all (sentence_scores)),
    sentence_contributions double precision[],
    column_contributions double precision[],  -- in the order of the model's feature columns
    by_passage boolean,
    constraint score_or_cause check ((score is null) = (status <> 'ok'))
);
alter table scores alter contributions set storage external;

insert into scores
select s.last_run, score, bias, null, scored_at, source_id, model_id, event_key, subject, true,
    e.lineage <> event_key, flagged, event_id, status, contributions,
    case when flagged then source end, null, null, null, s.parser, sentence_scores,
    sentence_contributions, column_contributions, by_passage
from old_scores s join event_versions e using (event_key) join sources using (source)
join models using (model)
union all
select r.last_run, score, bias, h.moment, coalesce(started_at, now()), source_id, model_id, key,
    key, false, has_own_id, flagged, r.row_id, status, contributions,
    case when flagged then o.source end, null, feature_values, fields, null, null, null, null, null
from scored_rows r join row_sets s using (set_id) join sources o using (source)
join models using (model) left join runs on run_id = r.last_run
left join (
    select source, row_id, min(moment) as moment from row_history group by 1, 2
    having min(moment) = max(moment)
) h on (h.source, h.row_id) = (o.source, r.row_id),
pg_temp.row_key(o, content) key;

drop table old_scores, scored_rows, row_sets;
drop function delete_scored_rows, label_of_text;
alter table scores add primary key (source_id, record_id, key, model_id);
create index on scores (key) where is_text;
create index on scores (score desc nulls last) where is_text;
create index on scores (is_text, score desc) where queued_in is not null;
create index on scores (queued_in, score desc) where queued_in is not null;
create index on scores (subject) where queued_in is not null;

-- The log of verdicts, which is only ever added to. A null label withdraws the one before.
alter table verdicts rename event_id to record_id;
alter table verdicts rename event_key to key;
alter table verdicts
    drop constraint verdicts_source_fkey,
    drop constraint verdicts_event_key_fkey,
    drop constraint verdicts_check,
    alter label drop not null,
    add subject uuid,
    add is_text boolean,
    add moment double precision,  -- of the record
    add reviewer text,
    add reason text,
    add note text,
    add stored_at timestamptz not null default now(),
    add overrides bigint;  -- the contrary verdict that stood until this one
update verdicts v set stored_at = given_at, is_text = content is null,
    key = coalesce(key, pg_temp.row_key(o, content)),
    subject = coalesce(
        (select subject from event_versions where event_key = v.key), pg_temp.row_key(o, content)
    )
from sources o where o.source = v.source;
update verdicts v set moment = s.moment
from scores s join sources o using (source_id)
where (o.source, s.record_id, s.key) = (v.source, v.record_id, v.key) and s.moment is not null;
alter table verdicts
    drop content, alter key set not null, alter subject set not null, alter is_text set not null;
drop function pg_temp.row_key;
drop index verdicts_source_event_id_idx, verdicts_event_key_idx;
create index on verdicts (record_id);
create index on verdicts (subject);
create index on verdicts (moment) where not is_text;

-- For each subject, the entry of the log that counts.
create table standing_verdicts (
    subject uuid primary key,
    verdict_id bigint not null unique references verdicts on delete cascade,
    label boolean
);
insert into standing_verdicts
select distinct on (subject) subject, verdict_id, label from verdicts
order by subject, origin = 'training file', verdict_id desc;

-- What training files say of events. A verdict outranks it.
create table file_labels (
    subject uuid,
    source text references sources on delete cascade,
    label boolean not null,
    runs bigint[] not null default '{}',  -- that trained on it
    primary key (subject, source)
);
insert into file_labels
select distinct on (subject, e.source) subject, e.source, coalesce(v.label, e.label)
from event_versions e left join (
    select subject, source, label from verdicts where origin = 'training file'
) v using (subject, source)
where e.label is not null and (
    v.label is not null
    or not exists (select from verdicts own where (own.subject, own.source) = (e.subject, e.source))
)
order by subject, e.source, last_run desc, event_key;
alter table event_versions drop label;

-- The cells of transactions, for retraining: a batch at a time, in Arrow's stream format.
create table row_batches (
    source text,
    digest bigint,  -- so that the same batch is stored once
    run_id bigint not null references runs on delete cascade,
    cells bytea not null,
    primary key (source, digest)
);
create index on row_batches (run_id);
alter table row_batches alter cells set storage external;

alter table row_history rename fit to history;

-- Logical replication deletes nothing from a table that has no key.
alter table campaign_ties add tie_id bigint generated always as identity primary key;

-- Postgres keeps samples of each column for its planner, which no delete reaches. So it gets none
-- of the columns that hold users' data. Restating a column's type drops those that it has.
create function keep_out_of_statistics(sampled_before text[]) returns void language plpgsql as $$
declare
    held record;
begin
    for held in
        select relname, attname, format_type(atttypid, atttypmod) as type, collname
        from pg_attribute join pg_class c on c.oid = attrelid
        left join pg_collation l on l.oid = attcollation
        where relnamespace = 'fraudlang'::regnamespace and relkind = 'r' and not attisdropped
            and format_type(atttypid, null) ~ '^(text|jsonb|bytea)|\[\]$'
            and attname not in (
                'source', 'known_source', 'queued_in', 'model', 'parser', 'encoder', 'history',
                'command', 'kind', 'verdict', 'version_num'
            )
    loop
        if held.relname = any(sampled_before) then
            execute format(
                'alter table %I alter %I type %s%s', held.relname, held.attname, held.type,
                coalesce(' collate ' || quote_ident(held.collname), '')
            );
        end if;
        execute format('alter table %I alter %I set statistics 0', held.relname, held.attname);
    end loop;
end
$$;
-- Not `models` or `runs`, on which users' own views may rest.
select keep_out_of_statistics('{
    sources, parses, sentence_vectors, event_versions, model_features, row_history, event_marks,
    campaign_ties, known_texts, attributions, attribution_habits, verdicts
}');

alter view if exists row_score_history rename set_id to source_id;
alter view if exists row_scores rename set_id to source_id;
alter view if exists latest_row_scores rename set_id to source_id;
alter view if exists row_reasons rename set_id to source_id;
