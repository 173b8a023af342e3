create table sources (
    source text primary key,
    path text  -- of the file that the source was named after
);

create table models (
    model text primary key,
    settings jsonb not null,
    first_used_at timestamptz not null default now()
);

create table runs (
    run_id bigint generated always as identity primary key,
    command text not null,
    source text not null references sources on delete cascade,
    model text references models,
    started_at timestamptz not null default now(),
    finished_at timestamptz,  -- null for a run that failed, was killed or is still going
    row_count bigint,
    parsed_count bigint
);

-- One row per cleaned text and parser, with an array entry per word. Positions count from 0.
create table parses (
    text_hash uuid,
    parser text,
    text text not null,
    words text not null,  -- separated by tabs
    starts integer[] not null,
    ends integer[] not null,
    heads integer[] not null,  -- -1 for a root
    relations smallint[] not null,
    tags smallint[] not null,
    sentence_starts integer[] not null,
    primary key (text_hash, parser)
);

-- An encoder's vector for each sentence of a parse, end to end, as little-endian 16-bit floats.
create table sentence_vectors (
    text_hash uuid,
    parser text,
    encoder text,
    vectors bytea not null,
    primary key (text_hash, parser, encoder),
    foreign key (text_hash, parser) references parses on delete cascade
);

-- One row per version of an event. The versions of one event share a lineage.
create table event_versions (
    event_key uuid primary key,
    lineage uuid not null,
    source text not null references sources on delete cascade,
    event_id text not null,
    description text not null,
    fields jsonb not null,
    label boolean,
    text_hash uuid,
    parser text,
    last_run bigint not null,
    stored_at timestamptz not null default now()
);
create index on event_versions (event_id, source);
create index on event_versions (lineage);
create index on event_versions (text_hash);

create table scores (
    event_key uuid references event_versions on delete cascade,
    model text references models,
    lineage uuid not null,
    parser text not null,
    status text not null,
    score double precision check (score between 0 and 1),  -- which also refuses NaN
    flagged boolean,
    bias double precision,
    sentence_scores double precision[] check (0 <= all (sentence_scores) and 1 >= all (sentence_scores)),
    sentence_contributions double precision[],
    contributions real[],
    column_contributions double precision[],  -- in the order of the model's feature columns
    by_passage boolean,
    last_run bigint not null,
    scored_at timestamptz not null default now(),
    primary key (event_key, model),
    check ((score is null) = (status <> 'ok'))
);
create index on scores (lineage);
create index on scores (score desc nulls last);

-- Compressing these takes longer than making them.
alter table parses
    alter text set storage external,
    alter words set storage external,
    alter starts set storage external,
    alter ends set storage external,
    alter heads set storage external,
    alter relations set storage external,
    alter tags set storage external;
alter table event_versions alter description set storage external;
alter table sentence_vectors alter vectors set storage external;
alter table scores alter contributions set storage external;

create function tag_name(code integer) returns text language sql immutable parallel safe as $$
    select ('{
        ADJ, ADP, ADV, AUX, CCONJ, DET, INTJ, NOUN, NUM, PART, PRON, PROPN, PUNCT, SCONJ, SYM,
        VERB, X
    }'::text[])[code + 1]
$$;

create function relation_name(code integer) returns text language sql immutable parallel safe as $$
    select ('{
        root, acl, advcl, advmod, amod, appos, aux, case, cc, ccomp, clf, compound, conj, cop,
        csubj, dep, det, discourse, dislocated, expl, fixed, flat, goeswith, iobj, list, mark,
        nmod, nsubj, nummod, obj, obl, orphan, parataxis, punct, reparandum, vocative, xcomp,
        acl:relcl, advcl:relcl, aux:pass, cc:preconj, compound:prt, csubj:outer, csubj:pass,
        det:predet, nmod:poss, nmod:unmarked, nsubj:outer, nsubj:pass, obl:agent, obl:unmarked
    }'::text[])[code + 1]
$$;

-- `offset 0` makes each array load once, rather than once per word.
create function dependencies_of(parse parses, contributions real[])
returns table (
    sentence_number integer, word_number integer, relation text, head text, dependent text,
    head_pos text, dependent_pos text, start_char integer, end_char integer, contribution real
) language sql immutable parallel safe as $$
    select width_bucket(word.number::integer - 1, whole.sentence_starts), word.number::integer,
        fraudlang.relation_name(word.relation), whole.words ->> nullif(word.head, -1),
        whole.words ->> (word.number::integer - 1),
        fraudlang.tag_name(whole.tags[word.head + 1]), fraudlang.tag_name(whole.tags[word.number]),
        word.start_char, word.end_char, word.contribution
    from (
        select to_jsonb(string_to_array(parse.words, E'\t')) as words, parse.tags[:] as tags,
            parse.sentence_starts[:] as sentence_starts
        offset 0
    ) whole,
    unnest(parse.relations, parse.heads, parse.starts, parse.ends, contributions)
        with ordinality word (relation, head, start_char, end_char, contribution, number)
$$;
