"""What each reviewer judged in a period, and which of those verdicts somebody else overturned."""

from typing import Any

from sqlalchemy import Connection

_LISTED = 50
_WORK = """
    with of_people as (
        select source from distinct_runs join models using (model)
        where settings ->> 'kind' = 'enron'
    ), given as (
        select v.verdict_id, subject, v.label, reviewer, v.verdict_id = s.verdict_id as stands,
            s.verdict_id as standing,
            not v.is_text and v.source in (select source from of_people) as is_person,
            -- Each undo takes back one entry, the latest first.
            v.verdict_id <> s.verdict_id and exists (
                select from (
                    select sum(case origin when 'undo' then -1 else 1 end)
                        over (order by verdict_id) as depth
                    from verdicts where subject = v.subject and verdict_id > v.verdict_id
                ) later where depth < 0
            ) as undone
        from verdicts v join standing_verdicts s using (subject)
        where given_at > now() - make_interval(days => %(days)s) and v.label is not null
            and origin not in ('undo', 'training file')
    ), last_words as (
        select distinct on (subject, reviewer) *, not stands and exists (
            select from verdicts now where now.verdict_id = standing
                and now.label is distinct from given.label
                and now.reviewer is distinct from given.reviewer
            offset 0
        ) as overturned
        from given where not undone order by subject, reviewer, verdict_id desc
    )
    select (
        select coalesce(json_agg(own order by judged desc, reviewer), '[]') from (
            select reviewer, count(*) as judged, count(*) filter (where label) as fraud,
                count(*) filter (where overturned) as overturned
            from last_words group by reviewer
        ) own
    ) as reviewers, exists (select from last_words where is_person) as has_people, (
        select coalesce(json_agg(own), '[]') from (
            select v.source, v.record_id as id, v.key, v.account, v.reviewer, v.label,
                now.reviewer as by, now.label as label_now, now.reason, now.given_at,
                case when is_person then 'enron' end as kind
            from (
                select * from last_words where overturned order by standing desc limit %(listed)s
            ) w
            join verdicts v using (verdict_id) join verdicts now on now.verdict_id = standing
            order by standing desc
        ) own
    ) as overturned
"""


def team_work(connection: Connection, days: int) -> dict[str, Any]:
    """Count each reviewer's last verdict on each record, and list the latest overturned ones."""
    return connection.exec_driver_sql(_WORK, {"days": days, "listed": _LISTED}).one()._asdict()
