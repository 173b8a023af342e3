-- Decisions as they were made, and the accounts behind the records.

-- Of two runs that score a record, the one that began later stands. If the other has decided
-- otherwise, that is kept too, whichever came first: its caller has acted on it.
create or replace function keep_decision() returns trigger
language plpgsql set search_path = fraudlang as $$
declare
    is_late constant boolean := new.last_run < old.last_run;
    other scores := old;
begin
    new.scored_at := now();
    new.first_run := null;
    if is_late then
        other := new;
    end if;
    insert into earlier_decisions (
        run_id, source_id, record_id, key, model_id, score, store_risk, flagged, is_blocked,
        reasons, account_terms, terms, decided_at
    ) values (
        coalesce(other.first_run, other.last_run), other.source_id, other.record_id, other.key,
        other.model_id, other.score, other.store_risk, other.flagged, other.is_blocked,
        other.reasons, other.account_terms, other.terms, other.scored_at
    );
    return new;
end
$$;
create or replace trigger keep_decision before update of last_run on scores for each row when (
    (old.score::real, coalesce(old.store_risk, old.score)::real, old.flagged, old.ruling)
    is distinct from
    (new.score::real, coalesce(new.store_risk, new.score)::real, new.flagged, new.ruling)
) execute function keep_decision();

create or replace function skip_row() returns trigger language plpgsql as 'begin return null; end';
-- Triggers fire in the order of their names.
create or replace trigger skip_late_run before update of last_run on scores for each row
    when (new.last_run < old.last_run) execute function skip_row();

create or replace view decisions as
select o.source, record_id as id, m.model, decided_at, score, coalesce(store_risk, score) as risk,
    action_of(flagged, is_blocked) as action, reasons, r.threshold, r.block_threshold, key,
    account_terms, terms, source_id, first_id, last_id
from (
    select source_id, record_id, key, model_id, coalesce(first_run, last_run) as run_id,
        scored_at as decided_at, score, store_risk, flagged, is_blocked, reasons, account_terms, terms,
        null::text collate "C" as first_id, null::text collate "C" as last_id  -- of a pack
    from scores
    union all
    select source_id, record_id, key, model_id, run_id, decided_at, score, store_risk, flagged,
        is_blocked, reasons, account_terms, terms, null, null
    from earlier_decisions
    union all
    select source_id, record_id, key, model_id, coalesce(first_run, last_run), scored_at, score,
        null::double precision,
        flagged, null::boolean, null::text, null::real[], null::jsonb, first_id, last_id
    from packed_scores
) made join sources o using (source_id) join models m using (model_id) left join runs r using (run_id);

create or replace function terms_of(account_terms real[], terms jsonb)
returns table (kind text, contribution double precision, detail text, other_source text, other_id text)
language sql immutable parallel safe as $$
    select 'account: ' || name, amount, null, null, null
    from unnest(
        array['confirmed frauds', 'cleared records', 'earlier scores', 'other kind', 'ties', 'trusted'],
        account_terms
    ) term (name, amount)
    where amount <> 0
    union all
    select term ->> 'kind', (term -> 'contribution')::double precision, term ->> 'detail',
        term ->> 'source', term ->> 'id'
    from jsonb_array_elements(terms) term
$$;

create or replace view risk_terms as
select source, id, model, term.*, key from record_scores, terms_of(account_terms, terms) term;

-- The contacts of an account's latest records that another account's fraud has too, and no cleared
-- record. An account that had one first may well be the fraud's victim.
create or replace function ties_of_account(name text)
returns table (contact text, since double precision, was_first boolean)
language sql stable parallel safe as $$
    select contact, greatest(used.moment, fraud.moment),
        coalesce(used.moment < fraud.moment, date_part('epoch', used.stored_at) < fraud.stored_at)
    from (
        select contact, min(moment) as moment, min(stored_at) as stored_at from (
            select unnest(string_to_array(contacts, E'\n')) as contact, moment, stored_at
            from (
                select * from fraudlang.event_versions where account = name
                order by moment desc limit 20
            ) e
            union all
            select unnest(contacts), moment, scored_at from (
                select * from fraudlang.scores where account = name and not is_text
                order by moment desc limit 20
            ) s
        ) uses group by contact
    ) used, fraudlang.mark_of(contact) own, lateral (
        select min(moment) as moment, min(stored_at) as stored_at from (
            select subject from fraudlang.judged_marks where is_fraud and mark = own limit 8
        ) holder join fraudlang.judged_records using (subject)
        where account is distinct from name having count(*) > 0
    ) fraud
    where not exists (select from fraudlang.judged_marks where not is_fraud and mark = own offset 0)
        and not exists (select from fraudlang.contact_notes where mark = own and not is_kept)
        and not exists (select from fraudlang.mark_holders where mark = own offset 50)
$$;

create or replace view accounts as
with records as (
    select account, subject, is_text, bool_or(label) as label, bool_or(flagged) as flagged,
        max(risk) as risk
    from (
        -- A ban speaks for itself while it stands, and for nothing once it is withdrawn.
        select account, subject, is_text, label, flagged and not by_ban as flagged,
            case when by_ban then score else risk end as risk
        from latest_unpacked_scores,
            coalesce(terms @> '[{"kind": "banned"}]', false) by_ban
        where account is not null
        union all
        select account, subject, true, label, null, null from event_history where account is not null
        -- An account may have a verdict and no record. No join, so that one is found by index.
        union all
        select account, null, null, null, null, null
        from verdicts join standing_verdicts s using (verdict_id)
        where account is not null and s.label is not null
    ) versions
    group by account, subject, is_text
), counted as (
    select account, count(subject) as records, count(*) filter (where label) as confirmed_fraud,
        count(*) filter (where not label) as cleared,
        count(*) filter (where flagged and label is null) as flagged,
        count(*) filter (where not is_text) as table_rows,
        max(coalesce(label::integer, risk)) as highest, account_standing(account) as is_banned
    from records
    group by account
)
select account,
    coalesce(is_banned::integer, greatest(highest, case when ties > 0 then 0.5 end)) as risk,
    records, confirmed_fraud, ties,
    concat_ws('; ',
        case when is_banned then 'banned' when not is_banned then 'trusted' end,
        nullif(confirmed_fraud, 0) || ' confirmed as fraud', nullif(flagged, 0) || ' flagged',
        nullif(cleared, 0) || ' cleared', 'shares with known fraud: ' || contacts,
        'writes like ' || coalesce('the account ' || known_account, 'confirmed fraud ' || known_id),
        'seems one hand with ' || alike
    ) as reasons,
    flagged, cleared, table_rows, is_banned, known_account as writes_like, hand
from counted left join lateral (
    select known_account, known_id from account_links
    where account = counted.account and is_current order by match_id desc limit 1
) link on true, lateral (
    select min(hand) as hand, array_to_string((array_agg(other order by other))[:5], ', ') as alike
    from style_matches m, unnest(array[m.account, other_account]) other
    where counted.account in (m.account, other_account) and hand is not null
        and other <> counted.account
        and is_banned is not false and account_standing(other) is not false
) paired, lateral (
    select count(*) as ties, array_to_string((array_agg(contact order by contact))[:5], ', ') as contacts
    from ties_of_account(account)
) tied;
