-- The files of this folder are run in order after every migration. A view is replaced in place, so
-- that users' own views and grants survive: its columns may only be added to, at the end.

-- A count of steps, such as PaySim's, is no time on the calendar.
create or replace function as_time(moment double precision) returns timestamptz
language sql immutable parallel safe as $$
    select case when moment between 6.3e8 and 2.5e11 then to_timestamp(moment) end
$$;

-- Whether two events share half their words. It tells an edit from an id that was used again.
create or replace function same_wording(this uuid, that uuid) returns boolean
language sql stable parallel safe cost 1000 as $$
    select count(*) filter (where in_this and in_that) * 2
        >= greatest(count(*) filter (where in_this), count(*) filter (where in_that), 1)
    from (
        select bool_or(event_key = this) as in_this, bool_or(event_key = that) as in_that
        from fraudlang.event_versions e
        join fraudlang.parses p on p.parse_key = fraudlang.parse_key(text_hash, parser),
            fraudlang.dependencies_of(p, fraudlang.cleaned_text(e)), lower(dependent) word
        where event_key in (this, that) and length(word) > 1 and end_char <= 20000
        group by word
    ) words
$$;

-- Whether two events are one row of a source, whose markup was read in two ways.
create or replace function same_row(this uuid, that uuid) returns boolean
language sql stable parallel safe cost 1000 as $$
    select (a.source, a.event_id, a.description, a.fields)
        = (b.source, b.event_id, b.description, b.fields)
    from fraudlang.event_versions a, fraudlang.event_versions b
    where a.event_key = this and b.event_key = that
$$;

-- Every stored version of the records with an id. `offset 0`, here and below, keeps a step to an
-- index probe: with no statistics on ids, the planner cannot tell how few rows will match.
create or replace function versions_of(id text, in_source text, packed boolean default true)
returns table (
    source text, key uuid, subject uuid, is_text boolean, has_own_id boolean,
    moment double precision, last_run bigint, scored_run bigint
) language sql stable parallel safe as $$
    select source, event_key, subject, true, has_own_id, moment, last_run,
        (select max(last_run) from fraudlang.scores_of_event(source, id, event_key))
    from (select * from fraudlang.event_versions where event_id = id offset 0) e
    where coalesce(source = in_source, true)
    union all
    select source, key, subject, false, has_own_id, moment, last_run, last_run
    from fraudlang.sources o, lateral (
        select * from fraudlang.scores where source_id = o.source_id and record_id = id offset 0
    ) s
    where coalesce(source = in_source, true) and not is_text
    union all
    select source, key, subject, false, has_own_id, moment, last_run, last_run
    from fraudlang.sources o, lateral (
        select key, subject, has_own_id, moment, last_run from fraudlang.packed_scores
        where source_id = o.source_id and id between first_id and last_id and id = any(ids)
            and record_id = id
        offset 0
    ) s
    where coalesce(source = in_source, true) and packed
$$;

-- A table row's key ends in the hash of its cells.
create or replace function content_of(key uuid) returns bigint
language sql immutable parallel safe as $$
    select ('x' || encode(substr(uuid_send(key), 9), 'hex'))::bit(64)::bigint
$$;

create or replace function action_of(flagged boolean, is_blocked boolean) returns text
language sql immutable parallel safe as $$
    select case when is_blocked then 'block' when flagged then 'review' when not flagged then 'pass' end
$$;

-- Whether a record is flagged under a threshold, which a rule or a verdict may overrule.
create or replace function is_flagged(ruling text, risk double precision, threshold double precision)
returns boolean language sql immutable parallel safe as $$
    select coalesce(ruling <> 'pass', risk > threshold)
$$;

create or replace function mark_of(contact text) returns bigint
language sql immutable parallel safe as $$
    select ('x' || encode(substr(sha256(convert_to(contact, 'UTF8')), 1, 8), 'hex'))::bit(64)::bigint
$$;

-- The latest run of each setup. It takes one look-up for each, however many runs there are.
create or replace view distinct_runs as
with recursive latest as (
    (
        select setup, run_id, command, source, model, path, columns from runs
        order by setup desc, run_id desc limit 1
    ) union all
    select next.* from latest, lateral (
        select setup, run_id, command, source, model, path, columns from runs
        where setup < latest.setup order by setup desc, run_id desc limit 1
    ) next
)
select run_id, command, source, model, path, columns from latest;
