-- Campaigns, those with the most confirmed fraud first, and what holds each together.
-- Settings: limit (default: 100).
with left_out as materialized (
    select event_key from fraudlang.unlinkable_events
), changes as (
    select event_key, -1 as change, null as label from left_out
    union all
    select event_key, 0, label from fraudlang.labelled_versions
    where event_key not in (select event_key from left_out)
), changed as (
    select campaign, sum(change) as change, count(*) filter (where label) as frauds,
        count(*) filter (where not label) as fine
    from changes own, lateral (
        select campaign from fraudlang.campaign_members where event_key = own.event_key offset 0
    ) m
    group by campaign
), listed as (
    -- All members, less the few that an edit has replaced.
    select campaign, members + coalesce(change, 0) as events, coalesce(frauds, 0) as confirmed_fraud,
        coalesce(fine, 0) as confirmed_fine
    from (
        select campaign, count(*) as members
        from (select campaign from fraudlang.campaign_members order by campaign) by_index
        group by campaign
    ) sizes
    -- A full join is never a nested loop, however few changes the planner expects.
    full join changed using (campaign)
    where coalesce(members, 0) + coalesce(change, 0) > 1
    order by confirmed_fraud desc, events desc, campaign
    limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
)
select c.*, e.sources, e.example_id, coalesce(t.copied_wording, false) as copied_wording, t.contacts
from listed c, lateral (
    select count(distinct source) as sources, min(event_id) as example_id
    from fraudlang.campaign_members m, lateral (
        select source, event_id from fraudlang.event_versions where event_key = m.event_key offset 0
    ) own
    where m.campaign = c.campaign and event_key not in (select event_key from left_out)
) e, lateral (
    select bool_or(kind = 'wording') as copied_wording,
        array_to_string((array_agg(distinct detail) filter (where kind = 'contact'))[:10], '; ')
            as contacts
    from (
        select distinct kind, case when kind = 'contact' then detail end as detail
        from fraudlang.campaign_members m, lateral (
            select kind, detail from fraudlang.campaign_ties where event_key = m.event_key offset 0
        ) own
        where m.campaign = c.campaign
    ) kinds
) t
order by confirmed_fraud desc, events desc, campaign;
