set local work_mem = '128MB';
set local maintenance_work_mem = '256MB';

-- A parser's version in four characters, as store/parses.py makes it.
create function pg_temp.parser_code(version text) returns text language sql immutable strict as $$
    select left(version, 1) || left(encode(sha256(convert_to(version, 'UTF8')), 'base64'), 3)
$$;

-- What the parse of a text by one parser is stored under.
create function parse_key(text_hash uuid, parser text) returns uuid
language sql immutable parallel safe as $$
    select encode(substr(uuid_send(text_hash), 1, 12) || parser::bytea, 'hex')::uuid
$$;

drop function if exists dependencies_of(parses, real[]);
alter table event_versions rename to old_events;
alter table parses rename to old_parses;

-- One row per version of an event. Rows with the same source, id and branch are siblings.
create table event_versions (
    last_run bigint not null,
    stored_at timestamptz not null default now(),
    moment double precision,  -- in seconds
    event_key uuid not null,
    subject uuid not null,
    text_hash uuid,  -- of the cleaned text; null where there is none
    cells_hash uuid,  -- the same whichever columns were read as the text
    -- The low halves of the marks that its copies find it by.
    run_1 integer,
    run_2 integer,
    run_3 integer,
    description text not null,
    has_own_id boolean not null,  -- only then does any later sibling replace it
    is_first boolean check (is_first),  -- null if it may have had a sibling when it was stored
    is_filed boolean not null default false,  -- under today's marks
    source text not null,
    event_id text not null,
    branch bytea not null,  -- empty, unless the id is too long to store or is a row number
    parser text,
    account text,
    contacts text,  -- in their plain form, separated by line breaks; null until it is marked
    sketch bytea,  -- MinHash, a byte for each number; null where the text is too short
    fields jsonb not null,
    cleaned text  -- null where it is the description
);
alter table event_versions alter description set storage external, alter sketch set storage main;

-- The low byte of each 16-bit number. Written out, this is many times quicker than a loop.
do $$
begin
    execute format(
        'create function pg_temp.narrowed(sketch bytea) returns bytea language sql immutable as %L',
        'select ' || (
            select string_agg(format('substr(sketch, %s, 1)', place), ' || ' order by place)
            from generate_series(1, 143, 2) place
        )
    );
end
$$;

create temporary table contact_marks on commit drop as
select event_key, array(
    select ('x' || encode(substr(sha256(convert_to(contact, 'UTF8')), 1, 8), 'hex'))::bit(64)::bigint
    from unnest(string_to_array(contacts, E'\n')) contact
) as of_contacts
from event_marks where contacts <> '' and marks is not null;

create temporary table later_siblings on commit drop as
select event_key, true as is_later from (
    select event_key, row_number() over (
        partition by case when lineage = event_key then subject else lineage end,
            event_id collate "C", source collate "C"
    ) as place
    from old_events
) siblings where place > 1;

-- Only texts that cleaning has changed are read from their parses.
insert into event_versions
select last_run, stored_at, moment, event_key, subject, text_hash, cells_hash,
    runs[1]::bit(32)::integer, runs[2]::bit(32)::integer, runs[3]::bit(32)::integer,
    description, lineage <> event_key, case when is_later is null then true end,
    runs is not null, source, event_id,
    case
        when lineage = event_key then uuid_send(subject)
        when length(event_id) >= 500 then uuid_send(lineage)
        else ''
    end,
    pg_temp.parser_code(parser), account, contacts, pg_temp.narrowed(sketch), fields,
    case when uuid_send(text_hash) <> substr(sha256(convert_to(description, 'UTF8')), 1, 16) then (
        select text from old_parses where text_hash = e.text_hash limit 1
    ) end
from old_events e
left join (
    select event_key, sketch, contacts, case when of_contacts is null then marks
        else array(select unnest(marks) except select unnest(of_contacts)) end as runs
    from event_marks left join contact_marks using (event_key)
) marked using (event_key)
left join later_siblings using (event_key);

-- It now holds contacts alone.
truncate mark_holders;
insert into mark_holders select distinct unnest(of_contacts), event_key from contact_marks;
drop table event_marks;

-- One row per cleaned text and parser. store/parse_packing.py describes the layout.
create table parses (
    parse_key uuid not null,
    words bytea not null,  -- three bytes each
    odd_words jsonb  -- by place, those that do not fit
);
alter table parses alter words set storage external;

insert into parses
select parse_key(text_hash, pg_temp.parser_code(parser)), packed.*
from old_parses p, lateral (
    select string_agg(substr(int4send(
            case when is_odd then 0 else (size << 19) | (gap << 17) | (step + 32) end
                | (is_start::integer << 16) | ((relation * 17 + tag) << 6)
        ), 2), '' order by number),
        jsonb_object_agg(number - 1, jsonb_build_array(gap, size, step, word)) filter (where is_odd)
    from (
        select number, word, relation, tag, gap, size, step,
            number - 1 = sentence_starts[width_bucket(number::integer - 1, sentence_starts)]
                as is_start,
            case when gap between 0 and 3 and size between 1 and 31 and abs(step) < 32 then
                word is distinct from case when pieces is null then substr(text, start + 1, size)
                    else substr(pieces ->> (start / 1000), start % 1000 + 1, size) end
            else true end as is_odd
        from (
            -- Pieces overlap by a word. They spare each word a pass over a long text.
            select p.text || '' as text, p.sentence_starts[:] as sentence_starts,
                case when octet_length(p.text) > 2000 then (
                    select jsonb_agg(substr(p.text, place, 1031) order by place)
                    from generate_series(1, length(p.text), 1000) place
                ) end as pieces
            offset 0
        ) whole, lateral (
            select *, start - before as gap, finish - start as size,
                case when head < 0 then 0 else head - number::integer + 1 end as step
            from unnest(
                string_to_array(p.words, E'\t'), p.starts, p.ends, 0 || p.ends, p.heads,
                p.relations::integer[], p.tags::integer[]
            ) with ordinality own (word, start, finish, before, head, relation, tag, number)
            where start is not null
        ) own
        offset 0
    ) words
) packed;

alter table sentence_vectors drop constraint sentence_vectors_text_hash_parser_fkey,
    drop constraint sentence_vectors_pkey,
    alter text_hash type uuid using parse_key(text_hash, pg_temp.parser_code(parser));
alter table sentence_vectors drop parser;
alter table sentence_vectors rename text_hash to parse_key;
drop table old_parses;
alter table parses add primary key (parse_key);
alter table sentence_vectors add primary key (parse_key, encoder),
    add foreign key (parse_key) references parses on delete cascade;

do $$
declare
    statements text[] := array(
        select format('alter table %s add constraint %I %s', conrelid::regclass, conname,
            replace(pg_get_constraintdef(oid), 'old_events', 'event_versions'))
        from pg_constraint where confrelid = 'old_events'::regclass
    );
    statement text;
begin
    for statement in
        select format('alter table %s drop constraint %I', conrelid::regclass, conname)
        from pg_constraint where confrelid = 'old_events'::regclass
    loop
        execute statement;
    end loop;
    drop table old_events;
    alter table event_versions add primary key (event_key),
        add foreign key (source) references sources on delete cascade;
    foreach statement in array statements loop
        execute statement;
    end loop;
end
$$;
-- Siblings have one first at most, so the few ids that recur are found without reading the others.
create unique index on event_versions (event_id, source, branch, is_first);
create index on event_versions (source) where is_first is null;
create index on event_versions (source);
create index on event_versions (subject);
create index on event_versions (stored_at);
create index on event_versions ((
    coalesce(case when moment between 6.3e8 and 2.5e11 then to_timestamp(moment) end, stored_at)
));  -- an event's time, with `as_time` written out
create index on event_versions (account, moment, last_run) where account is not null;
create index on event_versions (run_1) where run_1 is not null;
create index on event_versions (run_2) where run_2 is not null;
create index on event_versions (run_3) where run_3 is not null;
create index on event_versions (source) where not is_filed and text_hash is not null;

-- A run with accounts scores every event before it stores any, and leaves their texts here meanwhile.
create table pending_texts (
    text_hash uuid,
    run_id bigint references runs on delete cascade,
    text text not null,
    primary key (text_hash, run_id)
);

-- An event's evidence is packed as big-endian floats: 8 bytes a sentence, and 4 a word.
create function pg_temp.packed(numbers double precision[]) returns bytea
language sql immutable strict as $$
    select coalesce(string_agg(float8send(number), ''), '') from unnest(numbers) number
$$;
create function pg_temp.packed(numbers real[]) returns bytea language sql immutable strict as $$
    select coalesce(string_agg(float4send(number), ''), '') from unnest(numbers) number
$$;
-- A sentence's score is left out where it follows from the bias and its contribution.
create function pg_temp.unless_implied(scores double precision[], bias double precision,
    contributions double precision[]
) returns double precision[] language sql immutable strict as $$
    select scores where exists (
        select from unnest(scores, contributions) own (score, amount)
        where abs(bias + amount) > 600
            or abs(score * (1 + exp(-greatest(-600, least(600, bias + amount)))) - 1) > 1e-12
    )
$$;

-- Only the highest scores are listed by score.
drop index scores_score_idx;
alter table scores add word_contributions bytea;
alter table scores
    alter word_contributions type bytea
        using case when is_text then pg_temp.packed(contributions) end,
    alter contributions type real[] using case when not is_text then contributions end,
    alter sentence_scores type double precision[]
        using pg_temp.unless_implied(sentence_scores, bias, sentence_contributions),
    alter sentence_contributions type bytea using pg_temp.packed(sentence_contributions),
    alter parser type text using pg_temp.parser_code(parser);
alter table scores
    alter contributions set storage external, alter word_contributions set storage external;
create index on scores (score desc) where is_text and score > 0.9;
create index on scores (greatest(score, store_risk) desc)
    where account is not null and greatest(score, store_risk) > 0.5;

create index on scores (source_id) where not is_text;  -- to count table rows among many events

drop function pg_temp.parser_code, pg_temp.narrowed, pg_temp.unless_implied,
    pg_temp.packed(real[]), pg_temp.packed(double precision[]);
select keep_out_of_statistics(array[]::text[]);
analyze parses;
