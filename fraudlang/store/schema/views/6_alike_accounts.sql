-- How an account stands, and whether it writes like a known writer or another account.

-- True for a banned account, and false for a trusted one. A fraud confirmed later ends the trust.
create or replace function account_standing(name text) returns boolean
language sql stable parallel safe as $$
    select s.label from fraudlang.verdicts v join fraudlang.standing_verdicts s using (verdict_id)
    where v.account = name and (s.label or not exists (
        select from (
            select subject from fraudlang.event_versions where account = name
            union all select subject from fraudlang.scores where account = name and not is_text
        ) own join fraudlang.standing_verdicts later using (subject)
        where later.label and later.verdict_id > v.verdict_id
    ))
$$;

-- Whether an event is a confirmed fraud or a banned account's, and not a trusted account's.
create or replace function is_known_fraud(key uuid) returns boolean
language sql stable parallel safe as $$
    select exists (
        select from fraudlang.event_history, fraudlang.account_standing(account) standing
        where event_key = key and coalesce(label, standing) and standing is not false
    )
$$;

-- Whether reviewers have spoken for an account: it is trusted, or has a cleared text and no fraud.
create or replace function is_vouched_for(name text) returns boolean
language sql stable parallel safe as $$
    select coalesce(not fraudlang.account_standing(name), (
        select not bool_or(label) from fraudlang.event_history where account = name
    ), false)
$$;

-- A link lasts only while all that it rests on is known fraud.
create or replace view account_links as
select m.account, other_account as known_account, other.source as known_source,
    other.event_id as known_id, likelihood_ratio, writers, cardinality(text_hashes) as texts,
    is_current, e.source, e.event_id, linked_at, habits, m.event_key, other_key as known_key,
    match_id
from style_matches m join event_versions e using (event_key)
join event_versions other on other.event_key = other_key
where hand is null and not is_vouched_for(m.account)
    and not exists (select from unnest(other_keys) own where not is_known_fraud(own));

-- Each pair stands both ways round.
create or replace view hands as
select hand, side.account, side.other_account, account_standing(side.other_account) is true
        as other_is_banned,
    likelihood_ratio, linked_at, side.habits
from style_matches m, lateral (
    values (m.account, m.other_account, m.habits), (m.other_account, m.account, (
        select coalesce(jsonb_agg(habit || jsonb_build_object(
            'example', habit -> 'other_example', 'other_example', habit -> 'example'
        ) order by number), '[]')
        from jsonb_array_elements(m.habits) with ordinality listed (habit, number)
    ))
) side (account, other_account, habits)
where hand is not null
    and account_standing(m.account) is not false and account_standing(m.other_account) is not false;
