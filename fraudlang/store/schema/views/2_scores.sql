-- Scores and their evidence: first of every record, then as events and as table rows show them.

create or replace view record_score_history as
select o.source, record_id as id, model, score,
    is_flagged(ruling, coalesce(store_risk, score), m.threshold) as flagged,
    s.flagged as flagged_then, status, coalesce(v.label, f.label) as label, account,
    as_time(moment) as time, scored_at, key, is_text, bias,
    coalesce(contributions, unpack_floats(word_contributions, 4)::real[]) as contributions,
    feature_values, fields, parser,
    coalesce(sentence_scores, implied_scores(bias, sentence_contributions)) as sentence_scores,
    unpack_floats(sentence_contributions, 8) as sentence_contributions, column_contributions,
    by_passage, subject,
    source_id, model_id, has_own_id, last_run, coalesce(store_risk, score) as risk,
    action_of(s.flagged, is_blocked) as action, reasons, account_terms, terms, contacts
from scores s join sources o using (source_id) join models m using (model_id)
left join standing_verdicts v using (subject) left join file_labels f using (subject, source);

-- A row number names another record tomorrow, so only one with its own id is ever replaced.
create or replace view record_scores as
select * from record_score_history s
where not exists (
    select from scores later
    where (later.source_id, later.record_id, later.model_id) = (s.source_id, s.id, s.model_id)
        and later.last_run > s.last_run and (
            later.has_own_id and s.has_own_id
            or s.is_text and later.subject = s.subject and same_row(later.key, s.key)
        )
    offset 0
);

create or replace view latest_unpacked_scores as
select * from record_score_history s
where not exists (
    select from scores later
    where (later.source_id, later.record_id, later.is_text) = (s.source_id, s.id, s.is_text)
        and later.last_run > s.last_run and (
            later.key = s.key or later.has_own_id and s.has_own_id
            or s.is_text and later.subject = s.subject and same_row(later.key, s.key)
        )
    offset 0
);

-- Packed rows are never replaced, and so need none of those checks.
create or replace view packed_score_history as
select o.source, record_id as id, model, score, false as flagged, false as flagged_then, status,
    v.label, null::text as account, as_time(moment) as time, scored_at, key, is_text, bias,
    contributions, feature_values, source_id, model_id, has_own_id, last_run, subject,
    null::jsonb as fields, score as risk, 'pass' as action, null::text as reasons, content,
    is_latest, first_id, last_id
from packed_scores join sources o using (source_id) join models m using (model_id)
left join standing_verdicts v using (subject);

create or replace view latest_record_scores as
select * from latest_unpacked_scores
union all
select source, id, model, score, flagged, flagged_then, status, label, account, time, scored_at, key,
    is_text, bias, contributions, feature_values, fields, null, null, null, null, null, subject,
    source_id, model_id, has_own_id, last_run, risk, action, reasons, null, null, null
from packed_score_history where is_latest;

create or replace view score_history as
select e.source, e.event_id, model, score, flagged_then as flagged,
    status, bias, label, scored_at, by_passage, description, e.fields, event_key,
    lineage_of(e) as lineage, s.last_run, s.account, s.time,
    risk, action, reasons
from record_score_history s join event_versions e on e.event_key = s.key and s.is_text;

create or replace view event_scores as
select e.source, e.event_id, model, score, flagged, status, bias, label, scored_at, by_passage,
    description, e.fields, event_key, lineage_of(e) as lineage, s.last_run, s.account, s.time,
    risk, action, reasons
from record_scores s join event_versions e on e.event_key = s.key and s.is_text;

create or replace view latest_scores as
select e.source, e.event_id, model, score, flagged, status, bias, label, scored_at, by_passage,
    description, e.fields, event_key, lineage_of(e) as lineage, s.last_run, s.account, s.time,
    risk, action, reasons
from latest_unpacked_scores s join event_versions e on e.event_key = s.key and s.is_text;

create or replace view sentence_scores as
select e.source, e.event_id, s.model, place.sentence, evidence.scores[sentence_number] as score,
    evidence.amounts[sentence_number] as contribution, sentence_number, place.start_char,
    place.end_char, e.event_key
from record_scores s join event_versions e on e.event_key = s.key and s.is_text
join parses p on p.parse_key = parse_key(e.text_hash, s.parser),
lateral (select s.sentence_scores as scores, s.sentence_contributions as amounts offset 0) evidence,
sentences_of(p, cleaned_text(e)) place;

create or replace view column_scores as
select e.source, e.event_id, s.model, feature.name as feature, e.fields ->> feature.name as value,
    s.column_contributions[feature.number] as contribution, e.event_key
from record_scores s join event_versions e on e.event_key = s.key and s.is_text
join models m using (model),
jsonb_array_elements_text(m.settings -> 'columns' -> 'features')
    with ordinality feature (name, number)
where s.score is not null;

create or replace view dependency_scores as
select e.source, e.event_id, s.model, d.relation, d.head, d.dependent, d.head_pos, d.dependent_pos,
    amounts[word_number] as contribution, d.sentence_number, d.word_number, d.start_char,
    d.end_char, e.event_key
from record_scores s join event_versions e on e.event_key = s.key and s.is_text
join parses p on p.parse_key = parse_key(e.text_hash, s.parser),
lateral (select s.contributions as amounts offset 0) evidence, dependencies_of(p, cleaned_text(e)) d;

create or replace view packed_row_scores as
select source, id as row_id, model, score, flagged, status, bias, fields, scored_at,
    contributions, feature_values, source_id::bigint, content, has_own_id,
    last_run, label, account, time, key, risk, action, reasons
from packed_score_history;

create or replace view row_score_history as
select source, id as row_id, model, score, flagged_then as flagged,
    status, bias, fields, scored_at,
    contributions, feature_values, source_id::bigint, content_of(key) as content, has_own_id,
    last_run, label, account, time, key, risk, action, reasons
from record_score_history where not is_text
union all select * from packed_row_scores;

create or replace view row_scores as
select source, id as row_id, model, score, flagged, status, bias, fields, scored_at,
    contributions, feature_values, source_id::bigint, content_of(key) as content, has_own_id,
    last_run, label, account, time, key, risk, action, reasons
from record_scores where not is_text
union all select * from packed_row_scores;

create or replace view latest_row_scores as
select source, id as row_id, model, score, flagged, status, bias, fields, scored_at,
    contributions, feature_values, source_id::bigint, content_of(key) as content, has_own_id,
    last_run, label, account, time, key, risk, action, reasons
from latest_record_scores where not is_text;

create or replace view row_reasons as
select r.source, r.row_id, r.model, why.feature, why.value, why.number, why.contribution,
    r.source_id, r.content
from row_scores r, reasons_of(r.model, r.contributions, r.feature_values) why;
