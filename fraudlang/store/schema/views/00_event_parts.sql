-- What belongs to a stored version of an event.

-- An event's text as it was parsed, or null if it has none.
create or replace function cleaned_text(e event_versions) returns text
language sql immutable parallel safe as $$
    select case when e.text_hash is not null then coalesce(e.cleaned, e.description) end
$$;

-- An event's scores, one for each model.
create or replace function scores_of_event(in_source text, id text, version uuid) returns setof scores
language sql stable parallel safe as $$
    select * from fraudlang.scores
    where source_id = (select source_id from fraudlang.sources where source = in_source)
        and record_id = id and key = version
    offset 0
$$;

-- The versions that have replaced one of an event with its own id.
create or replace function later_versions(version uuid) returns setof event_versions
language sql stable parallel safe as $$
    select later.* from fraudlang.event_versions e, lateral (
        select * from fraudlang.event_versions
        where (event_id, source, branch) = (e.event_id, e.source, e.branch) offset 0
    ) later
    where e.event_key = version and e.has_own_id and later.last_run > e.last_run
    offset 0
$$;

-- A name that the versions of one event share.
create or replace function lineage_of(e event_versions) returns uuid
language sql immutable parallel safe as $$
    select case when not e.has_own_id then e.event_key
        else md5(e.source || E'\n' || encode(e.branch, 'hex') || E'\n' || e.event_id)::uuid end
$$;
