-- Verdicts, and the queue of records that wait for one.

-- The join keeps the log from being changed through the view.
create or replace view verdict_history as
select source, record_id as event_id, label, origin, given_at, verdict_id,
    case when is_text then key end as event_key,
    case when not is_text then content_of(key) end as content,
    reviewer, reason, note, stored_at, overrides, key, account
from verdicts left join sources using (source);

create or replace view current_verdicts as
select * from verdict_history
where verdict_id in (select verdict_id from standing_verdicts where label is not null);

-- Scores of records with no verdict, unless they were scored again or edited since. In a source that
-- is named after a file, an id that comes back with other contents may well be another record.
create or replace view unsettled as
select queued_in as source, record_id as id, score, coalesce(store_risk, score) as risk,
    case when is_blocked then 'block' else 'review' end as action, reasons,
    (select model from models where model_id = s.model_id) as model, account,
    as_time(moment) as time, key, is_text, subject, source_id, model_id, last_run
from scores s
where not exists (
        select from standing_verdicts where subject = s.subject and label is not null offset 0
    )
    and not exists (
        select from file_labels where subject = s.subject and source = s.queued_in offset 0
    )
    and not exists (
        select from scores later
        where (later.source_id, later.record_id, later.is_text) = (s.source_id, s.record_id, s.is_text)
            and later.last_run > s.last_run
            and case
                when later.subject = s.subject then true
                when not (later.has_own_id and s.has_own_id) then false
                when (select is_named from sources where source_id = s.source_id) then true
                when s.is_text then same_wording(s.key, later.key)
                else later.moment = s.moment
                    or (select settings ->> 'kind' = 'enron' from models where model_id = s.model_id)
            end
        offset 0
    );

create or replace view waiting as select * from unsettled where source is not null;

-- A record that several exports hold stands once.
create or replace view queue as
select * from waiting w
where not exists (
    select from waiting later where later.subject = w.subject and later.last_run > w.last_run offset 0
);

-- The highest risks of the queue, of events or of table rows, each with what weighs most against it.
create or replace function head_of_queue(of_texts boolean)
returns table (
    source text, id text, score double precision, evidence text, model text, account text,
    "time" timestamptz, key uuid, fields jsonb, risk double precision, action text, reasons text
) language sql stable as $$
    with head as (
        -- Only one side runs. Apart, each can use the index that suits it.
        (
            select * from fraudlang.queue
            where is_text = of_texts and coalesce(current_setting('fraudlang.source', true), '') = ''
            order by risk desc
            limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
        ) union all (
            select * from fraudlang.waiting
            where is_text = of_texts and source = nullif(current_setting('fraudlang.source', true), '')
            order by risk desc
            limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
        )
    )
    select h.source, h.id, h.score, case when h.is_text then (
        select sentence from fraudlang.event_versions e
        join fraudlang.parses p on p.parse_key = fraudlang.parse_key(e.text_hash, s.parser),
        fraudlang.unpack_floats(s.sentence_contributions, 8) amounts,
        fraudlang.sentences_of(p, fraudlang.cleaned_text(e))
        where e.event_key = h.key order by amounts[sentence_number] desc, sentence_number limit 1
    ) else (
        select string_agg(
            format('%s is %s (+%s)', feature, shown, round(contribution::numeric, 2)),
            '; ' order by contribution desc
        )
        from (
            select feature, contribution,
                coalesce(trim_scale(round(number::numeric, 4))::text, value, 'missing') as shown
            from fraudlang.reasons_of(h.model, s.contributions, s.feature_values)
            where contribution >= 0.005 order by contribution desc limit 3
        ) largest
    ) end, h.model, h.account, h.time, h.key, s.fields, h.risk, h.action, h.reasons
    from head h, lateral (
        select * from fraudlang.scores
        where (source_id, record_id, key, model_id) = (h.source_id, h.id, h.key, h.model_id) offset 0
    ) s
$$;
