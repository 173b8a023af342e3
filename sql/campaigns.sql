-- Campaigns, those with the most confirmed fraud first, and what holds each together.
-- Settings: limit (default: 100).
select c.*, coalesce(t.copied_wording, false) as copied_wording, t.contacts
from (
    select campaign, count(*) as events, count(*) filter (where label) as confirmed_fraud,
        count(*) filter (where not label) as confirmed_fine, count(distinct source) as sources,
        min(event_id) as example_id
    from fraudlang.event_campaigns
    group by campaign having count(*) > 1
    order by confirmed_fraud desc, events desc, campaign
    limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100)
) c, lateral (
    select bool_or(kind = 'wording') as copied_wording,
        array_to_string((array_agg(distinct detail) filter (where kind = 'contact'))[:10], '; ')
            as contacts
    from fraudlang.campaign_members m join fraudlang.campaign_ties using (event_key)
    where m.campaign = c.campaign
) t
order by confirmed_fraud desc, events desc, campaign;
