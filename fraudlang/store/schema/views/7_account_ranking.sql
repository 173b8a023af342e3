-- The first rows of `accounts` by risk, found without ranking every account.
--
-- No account's risk exceeds its highest score, unless it has a fraud or a ban (1) or a tie (0.5). So
-- after those, accounts are taken by their highest scores until no other can reach the list.

create or replace function accounts_with_fraud() returns setof text language sql stable as $$
    select unnest(account || array(
        select account from fraudlang.scores_of_event(source, event_id, event_key)
    ))
    from fraudlang.labelled_versions where label
    union
    select unnest(v.account || array(
        select s.account from fraudlang.sources o, lateral (
            select * from fraudlang.scores
            where (source_id, record_id) = (o.source_id, v.record_id) offset 0
        ) s
        where s.subject = v.subject
    ))
    from fraudlang.standing_verdicts standing join fraudlang.verdicts v using (verdict_id)
    where standing.label
$$;

create or replace function accounts_with_frauds_contact() returns setof text language sql stable as $$
    select distinct account from (
        select account, unnest(string_to_array(contacts, E'\n')) as contact
        from fraudlang.event_versions where account is not null and contacts <> ''
        union all
        select account, unnest(contacts) from fraudlang.scores where contacts is not null
    ) used
    where fraudlang.mark_of(contact) in (select mark from fraudlang.judged_marks where is_fraud)
$$;

create or replace function riskiest_accounts(wanted integer) returns setof accounts
language plpgsql stable set search_path = fraudlang set plan_cache_mode = force_custom_plan as $$
declare
    ranked accounts[] := '{}';
    seen text[] := '{}';
    names text[] := array(select accounts_with_fraud());
    above double precision := 0.5;  -- scores over this are in an index
    taken bigint := 2 * wanted::bigint + 1;
    found bigint;
    bound double precision;  -- on the risk of every account that is not among `names` or `seen`
begin
    loop
        select names || array_agg(account), count(*), min(highest) into names, found, bound from (
            select account, greatest(score, store_risk) as highest from scores
            where account is not null and greatest(score, store_risk) > above
            order by greatest(score, store_risk) desc limit taken
        ) top;
        bound := case when found < taken then above else bound end;
        names := array(select unnest(names) except select unnest(seen));
        seen := seen || names;
        ranked := array(
            select own from (
                select * from unnest(ranked)
                union all
                select a.* from unnest(names) name,
                    lateral (select * from accounts where account = name offset 0) a
            ) own
            order by risk desc nulls last, confirmed_fraud desc, ties desc, flagged desc, account
            limit wanted
        );
        if wanted = 0 or (ranked[wanted]).risk > bound then
            return query select * from unnest(ranked);
            return;
        elsif found = taken then
            taken := 4 * taken;
        elsif above > 0 then
            above := 0;
            names := array(select accounts_with_frauds_contact());
        else  -- the list reaches accounts that have no score
            return query select * from accounts
            order by risk desc nulls last, confirmed_fraud desc, ties desc, flagged desc, account
            limit wanted;
            return;
        end if;
    end loop;
end
$$;
