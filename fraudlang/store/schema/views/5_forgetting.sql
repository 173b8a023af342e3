-- However records are deleted, all that was stored about them goes too.

create or replace function sweep() returns void language sql set search_path = fraudlang as $$
    delete from parses p where not exists (select from event_versions where text_hash = p.text_hash);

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

    -- Its features name categories of the rows that it was trained on.
    delete from model_features f where not exists (select from runs where model = f.model);
$$;

-- Loads share this lock, and whatever judges or deletes records takes it for itself.
create or replace function lock_records() returns void language sql as $$
    select pg_advisory_xact_lock(hashtext('fraudlang records'))
$$;

create or replace function forget_deleted() returns trigger
language plpgsql set search_path = fraudlang as $$
begin
    if tg_level = 'STATEMENT' and tg_when = 'BEFORE' then
        perform lock_records();
    elsif tg_level = 'STATEMENT' then
        perform sweep();
    elsif tg_table_name = 'sources' then
        delete from scores where source_id = old.source_id;
    else
        delete from scores
        where is_text and key in (select event_key from event_versions where lineage = old.lineage);
        delete from event_versions where lineage = old.lineage;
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
