-- However records are deleted, all that was stored about them goes too.

create or replace function is_stored(in_source text, id text, version uuid) returns boolean
language sql stable as $$
    select exists (select from fraudlang.event_versions where event_key = version) or exists (
        select from fraudlang.sources o, fraudlang.scores_of(o.source_id, id)
        where source = in_source and key = version
    )
$$;

-- Take subjects out of the index of judged records. Those that a record outside the source
-- `leaving` still has are indexed again, from that record.
create or replace function unindex(subjects uuid[], leaving text) returns void
language plpgsql set search_path = fraudlang as $$
begin
    if cardinality(subjects) = 0 then
        return;
    end if;
    with gone as (delete from judged_records where subject = any(subjects) returning subject, marks)
    delete from judged_marks m
    using gone, unnest(gone.marks) own (mark), (values (true), (false)) either (is_fraud)
    where (m.is_fraud, m.mark, m.subject) = (either.is_fraud, own.mark, gone.subject);

    insert into unindexed
    select subject from event_versions
    where subject = any(subjects) and source is distinct from leaving
    union
    select subject from scores join sources using (source_id)
    where not is_text and subject in (select unnest(subjects)) and source is distinct from leaving
    on conflict do nothing;
end
$$;

-- Whether a term of a decision is a tie to a record that is gone.
create or replace function is_loose(term jsonb) returns boolean language sql stable as $$
    select term ->> 'key' is not null
        and not fraudlang.is_stored(term ->> 'source', term ->> 'id', (term ->> 'key')::uuid)
$$;

-- Replace what the loose ties among `terms` are named by. Every name is first set aside, the
-- longest first, since that of one record may be a part of another's.
create or replace function without_loose_names(sentence text, terms jsonb) returns text
language plpgsql stable set search_path = fraudlang as $$
declare
    tie record;
    replacements text[] := '{}';
    private_use constant integer := 1048576;
begin
    for tie in
        select term ->> 'named' as named, bool_or(is_loose(term)) as is_gone
        from jsonb_array_elements(terms) term where term ->> 'named' <> ''
        group by 1 order by length(term ->> 'named') desc
    loop
        replacements := replacements
            || case when tie.is_gone then 'a record that was since forgotten' else tie.named end;
        sentence := regexp_replace(sentence, concat(
            case when tie.named ~ '^[A-Za-z0-9]' then '\m' end,
            regexp_replace(tie.named, '[^[:alnum:]]', '\\\&', 'g'),
            case when tie.named ~ '[A-Za-z0-9]$' then '\M' end
        ), chr(private_use + cardinality(replacements)), 'g');
    end loop;
    for number in 1 .. cardinality(replacements) loop
        sentence := replace(sentence, chr(private_use + number), replacements[number]);
    end loop;
    return sentence;
end
$$;

-- A loose tie keeps its contribution, so that the decision still adds up.
create or replace function without_loose_ties(terms jsonb) returns jsonb
language sql stable set search_path = fraudlang as $$
    select jsonb_agg(case when is_loose(term) then
        term - '{key,source,id,named}'::text[] || jsonb_build_object(
            'detail', without_loose_names(term ->> 'detail', jsonb_build_array(term))
        )
    else term end order by number)
    from jsonb_array_elements(terms) with ordinality listed (term, number)
$$;

create or replace function any_is_gone(keys uuid[]) returns boolean language sql stable as $$
    select exists (
        select from unnest(keys) key
        where not exists (select from fraudlang.event_versions where event_key = key offset 0)
    )
$$;

-- A match by style quotes texts of both sides, and goes with any of them.
create or replace function drop_loose_matches() returns void
language sql set search_path = fraudlang as $$
    delete from style_matches m where any_is_gone(other_keys) or exists (
        select from unnest(text_hashes) own where not exists (
            select from event_versions where account = m.account and text_hash = own offset 0
        )
    )
$$;

create or replace function drop_loose_parses() returns void
language sql set search_path = fraudlang as $$
    delete from parses p where not exists (
        select from event_versions
        where substr(uuid_send(text_hash), 1, 12) = substr(uuid_send(p.parse_key), 1, 12)
    )
$$;

create or replace function sweep() returns void language sql set search_path = fraudlang as $$
    select drop_loose_parses();

    delete from pending_texts;

    delete from file_labels f
    where not exists (select from event_versions where (subject, source) = (f.subject, f.source));

    -- A verdict moves to another export that holds its record, and otherwise goes.
    with orphans as materialized (
        select verdict_id, other.source, other.record_id, other.key
        from verdicts v left join lateral (
            select source, event_id as record_id, event_key as key from event_versions
            where subject = v.subject
            union all
            select source, v.record_id, key from versions_of(v.record_id, null) where key = v.subject
            limit 1
        ) other on true
        where v.account is null
            and not exists (select from versions_of(v.record_id, v.source) where key = v.key offset 0)
    ), moved as (
        update verdicts v set source = o.source, record_id = o.record_id, key = o.key
        from orphans o where o.verdict_id = v.verdict_id and o.key is not null
    )
    delete from verdicts where verdict_id in (select verdict_id from orphans where key is null);

    select drop_loose_matches();
    delete from learned_writers where any_is_gone(event_keys);

    delete from escalations where not is_stored(source, record_id, key);

    delete from suggestions where not is_stored(source, record_id, key);
    delete from unlabelled_rows u
    where not exists (select from event_versions where subject = u.subject);

    delete from mark_holders h
    where not exists (select from event_versions where event_key = h.event_key);

    select unindex(
        array(select subject from judged_records where not is_stored(source, record_id, key)), null
    );

    delete from earlier_decisions d where not exists (
        select from scores
        where (source_id, record_id, key, model_id) = (d.source_id, d.record_id, d.key, d.model_id)
    );

    update scores
    set terms = without_loose_ties(terms), reasons = without_loose_names(reasons, terms)
    where terms is not null
        and exists (select from jsonb_array_elements(terms) term where is_loose(term));
    update earlier_decisions
    set terms = without_loose_ties(terms), reasons = without_loose_names(reasons, terms)
    where exists (select from jsonb_array_elements(terms) term where is_loose(term));

    -- Its features name categories of the rows that it was trained on.
    delete from model_features f where not exists (select from distinct_runs where model = f.model);
$$;

-- Loads share this lock, and whatever judges or deletes records takes it for itself.
create or replace function lock_records() returns void language sql as $$
    select pg_advisory_xact_lock(hashtext('fraudlang records'))
$$;

create or replace function forget_deleted() returns trigger
language plpgsql set search_path = fraudlang as $$
declare
    versions uuid[];
begin
    if tg_level = 'STATEMENT' and tg_when = 'BEFORE' then
        perform lock_records();
    elsif tg_level = 'STATEMENT' then
        perform sweep();
    elsif tg_table_name = 'sources' then
        -- Now, since the cascade takes these rows before `sweep` can read their marks.
        perform unindex(
            array(select subject from judged_records where source = old.source), old.source
        );
        delete from scores where source_id = old.source_id;
    else
        versions := array(
            select event_key from event_versions e
            where (event_id, source) = (old.event_id, old.source)
                and (lineage_of(e) = old.lineage or same_row(event_key, old.event_key))
        );
        delete from scores s using sources o
        where o.source = old.source and (s.source_id, s.record_id) = (o.source_id, old.event_id)
            and key = any(versions);
        delete from event_versions where event_key = any(versions);
    end if;
    return old;
end
$$;

create or replace trigger take_lock before delete on sources execute function forget_deleted();
create or replace trigger delete_scores before delete on sources
    for each row execute function forget_deleted();
create or replace trigger sweep after delete on sources execute function forget_deleted();

create or replace trigger take_lock before delete on events execute function forget_deleted();
create or replace trigger delete_versions instead of delete on events
    for each row execute function forget_deleted();
create or replace trigger sweep after delete on events execute function forget_deleted();
