-- Events with no verdict that are tied to confirmed fraud, direct ties first.
-- Kinds: contact, wording, style (writes like a known writer who has a confirmed fraud) and
-- campaign (tied only by way of other events). A tie is a lead, and no proof of identity.
-- Settings: source (default: all), limit (default: 100).
with labelled as materialized (
    select event_key, source, event_id, label from fraudlang.labelled_versions
), fraud as materialized (
    select event_key, source, event_id from labelled
    where label and event_key not in (select event_key from fraudlang.unlinkable_events)
), ties as (
    select tie.* from fraud, lateral (
        select event_key, other_source, other_id, kind, detail from fraudlang.linked_events
        where other_key = fraud.event_key and kind <> 'style' offset 0
    ) tie
    union all
    select a.event_key, writer.source, writer.event_id, 'style', 'writes like ' || a.author
    from fraudlang.author_links a
    join (
        select source, author, min(event_id) as event_id
        from fraud join fraudlang.known_texts using (event_key) group by 1, 2
    ) writer on writer.source = a.known_source and writer.author = a.author
    where a.verdict = 'linked'
), members as materialized (
    select m.event_key, one.source, one.event_id, campaign
    from (
        select distinct on (campaign) campaign, source, event_id
        from fraud, lateral (
            select campaign from fraudlang.campaign_members where event_key = fraud.event_key offset 0
        ) own
        order by 1, 2, 3
    ) one, lateral (
        select event_key from fraudlang.campaign_members where campaign = one.campaign offset 0
    ) m
), indirect as (
    select event_key, source, event_id, 'campaign', 'campaign ' || campaign from members
    where event_key in (
        select event_key from members except select event_key from ties where kind <> 'style'
    )
)
select e.source, e.event_id, t.kind, t.detail, t.other_source as fraud_source,
    t.other_id as fraud_id
from (
    select distinct on (event_key, kind) * from (table ties union all table indirect) every
    order by event_key, kind, other_source, other_id, detail
) t, lateral (
    select source, event_id from fraudlang.event_versions where event_key = t.event_key offset 0
) e
where t.event_key in (
        select event_key from ties union select event_key from members
        except select event_key from labelled
        except select event_key from fraudlang.replaced_events
    )
    and coalesce(e.source = nullif(current_setting('fraudlang.source', true), ''), true)
order by array_position(array['contact', 'wording', 'style', 'campaign'], t.kind), 1, 2
limit coalesce(nullif(current_setting('fraudlang.limit', true), '')::integer, 100);
