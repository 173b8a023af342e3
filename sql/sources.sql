-- What is stored from each source: text events, and scores of transactions or people.
select source, coalesce(events, 0) as events, coalesce(labelled_fraud, 0) as labelled_fraud,
    coalesce(labelled_legitimate, 0) as labelled_legitimate,
    coalesce(table_scores, 0) as table_scores,
    (select max(started_at) from fraudlang.runs where source = s.source) as last_stored_at
from fraudlang.sources s
left join fraudlang.event_counts using (source)
left join (
    select source, count(*) filter (where label) as labelled_fraud,
        count(*) filter (where not label) as labelled_legitimate
    from fraudlang.labelled_versions
    where event_key not in (select event_key from fraudlang.replaced_events) group by source
) labels using (source)
left join (
    select source_id, sum(count)::bigint as table_scores from (
        select source_id, count(*) from fraudlang.scores where not is_text group by source_id
        union all select source_id, -1 from fraudlang.replaced_rows
        union all select source_id, row_count from fraudlang.score_packs
    ) parts group by source_id
) tables using (source_id)
order by last_stored_at desc;
